import { tickLabel } from "../../model/axis";
import { type Store, useStore } from "../../ui/store";
import type { Scene } from "./scene";
import type { Viewport } from "./useViewport";

const LABEL_PX = 90;

interface Props {
  scene: Scene;
  viewport: Viewport;
  pointerPx: Store<number | undefined>;
}

/** A hairline at the pointer, with its time on the axis. */
export function TimeCursor({ scene, viewport, pointerPx }: Props) {
  const px = useStore(pointerPx);
  if (px === undefined || px > viewport.widthPx || !scene.spans.timed) return null;
  const time = viewport.timeAtPx(px);
  const label = tickLabel(time - scene.zero, Math.max(1, viewport.timeAtPx(px + 1) - time));
  return (
    <div className="time-cursor" style={{ translate: Math.round(px) }} aria-hidden>
      <span className="number" style={px + LABEL_PX > viewport.widthPx ? { right: 0 } : undefined}>
        {label}
      </span>
    </div>
  );
}
