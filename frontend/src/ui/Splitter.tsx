import "./Splitter.css";
import type { CSSProperties } from "react";
import { drag } from "./drag";

const KEY_STEP_PX = 24;

interface Props {
  name: string;
  /** The width of the pane that it sizes, and the bounds of that. */
  px: number;
  least: number;
  most: number;
  /** The side of the splitter that the pane is on. */
  side: "left" | "right";
  onChange(px: number): void;
  style?: CSSProperties;
}

/** The edge between two panes, moved by dragging or by the arrow keys. */
export function Splitter({ name, px, least, most, side, onChange, style }: Props) {
  const moveBy = (byPx: number) =>
    onChange(Math.round(Math.max(least, Math.min(most, side === "left" ? px + byPx : px - byPx))));
  return (
    <hr
      className="splitter"
      style={style}
      tabIndex={0}
      aria-label={name}
      aria-orientation="vertical"
      aria-valuenow={px}
      aria-valuemin={least}
      aria-valuemax={most}
      onPointerDown={(event) => {
        event.preventDefault();
        drag(event, moveBy);
      }}
      onKeyDown={(event) => {
        const byPx = { ArrowLeft: -KEY_STEP_PX, ArrowRight: KEY_STEP_PX }[event.key];
        if (!byPx) return;
        event.preventDefault();
        moveBy(byPx);
      }}
    />
  );
}
