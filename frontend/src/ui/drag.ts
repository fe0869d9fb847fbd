import type { PointerEvent as ReactPointerEvent } from "react";

const SLACK_PX = 4;

/** Follow a press until it is let go. `move` hears how far it has gone sideways, once that is more than a shaky click. */
export function drag(press: ReactPointerEvent, move: (byPx: number) => void, end?: (dragged: boolean) => void): void {
  if (press.button !== 0 || !press.isPrimary) return;
  const over = new AbortController();
  const { signal } = over;
  let dragged = false;
  const onMove = ({ clientX }: PointerEvent) => {
    dragged ||= Math.abs(clientX - press.clientX) > SLACK_PX;
    if (dragged) move(clientX - press.clientX);
  };
  const onEnd = () => {
    over.abort();
    end?.(dragged);
  };
  addEventListener("pointermove", onMove, { signal });
  addEventListener("pointerup", onEnd, { signal });
  // A second finger makes it a pinch.
  addEventListener("pointerdown", ({ isPrimary }) => isPrimary || over.abort(), { signal });
  addEventListener("pointercancel", onEnd, { signal });
}
