import { type PointerEvent, useMemo } from "react";
import type { Finding } from "../../api/types";
import { Shape } from "../../model/spans";
import type { NodeIndex } from "../../model/tree";
import { isError } from "../../model/walk";
import { useExplorer } from "../../trace/context";
import { useFindings } from "../../trace/findings";
import { Canvas } from "../../ui/Canvas";
import { drag } from "../../ui/drag";
import { colorOf } from "../../ui/theme";
import { fillOf } from "./paint";
import type { Scene } from "./scene";
import { INSET_PX, type Viewport } from "./useViewport";

const HEIGHT_PX = 38;
const BINS = 1000;
const DEPTHS = 4;
const [MARKS, ERRORS, HITS] = [DEPTHS, DEPTHS + 1, DEPTHS + 2];
const HANDLE_PX = 6;

interface Piece {
  lane: number;
  /** Places on the axis. */
  from: number;
  to: number;
  node: NodeIndex;
}

/** The whole trace as at most one piece for each lane and bin, so that drawing it costs the same at any size. */
function summarise({ tree, spans, axis }: Scene, passes: Uint8Array | null, hits: Uint8Array | null): Piece[] {
  const binsPerPlace = (BINS - 1) / Math.max(axis.placeOf(spans.extent), 1);
  const longest = new Int32Array((HITS + 1) * BINS).fill(-1);
  const [scopeCode, markCode] = [tree.codeOf("scope"), tree.codeOf("mark")];
  const note = (lane: number, bin: number, node: NodeIndex) => {
    const rival = longest[lane * BINS + bin];
    if (rival < 0 || spans.to[node] > spans.to[rival]) longest[lane * BINS + bin] = node;
  };
  for (let node = 0; node < spans.shape.length; node++) {
    if (!spans.shape[node] || (passes && !passes[node])) continue;
    const bin = Math.floor(axis.placeOf(spans.from[node]) * binsPerPlace);
    const kind = tree.codes.kind[node];
    if (hits?.[node]) note(HITS, bin, node);
    if (isError(tree, node)) note(ERRORS, bin, node);
    if (kind === markCode) note(MARKS, bin, node);
    if (kind === scopeCode && spans.shape[node] !== Shape.within)
      note(Math.min(tree.depth[node], DEPTHS - 1), bin, node);
  }
  const pieces: Piece[] = [];
  longest.forEach((node, slot) => {
    if (node < 0) return;
    pieces.push({
      lane: Math.floor(slot / BINS),
      from: axis.placeOf(spans.from[node]),
      to: axis.placeOf(spans.to[node]),
      node,
    });
  });
  return pieces;
}

/** The whole trace, with the part in view. Dragging outside that part chooses another, and inside it moves it. */
export function Minimap({ scene, viewport }: { scene: Scene; viewport: Viewport }) {
  const { passes, search, selected } = useExplorer();
  const { spans, axis, tree } = scene;
  const findings = useFindings().all;
  const pieces = useMemo(() => summarise(scene, passes, search.hits), [spans, axis, passes, search.hits]);
  const { widthPx, whole, places, isZoomed } = viewport;
  const placesPerPx = whole / Math.max(1, widthPx - 2 * INSET_PX);
  const pxOf = (place: number) => Math.round(INSET_PX + Math.min(place, whole) / placesPerPx);
  const [leftPx, rightPx] = places.map(pxOf);

  function drawPieces(context: CanvasRenderingContext2D) {
    for (const { lane, from, to, node } of pieces) {
      const x = pxOf(from);
      context.fillStyle = lane === HITS ? colorOf("--accent") : fillOf(tree, node);
      if (lane < DEPTHS) context.fillRect(x, 8 + lane * 5, Math.max(1, pxOf(to) - x), 4);
      else if (lane === HITS) context.fillRect(x - 1, 0, 3, 6);
      else context.fillRect(x - 1, lane === MARKS ? 30 : 27, 2, lane === MARKS ? 5 : 8);
    }
  }

  const handleAt = (px: number) => {
    if (!isZoomed) return null;
    if (px > leftPx + HANDLE_PX / 2 && px < rightPx - HANDLE_PX / 2) return "middle";
    if (rightPx - leftPx < 2 * HANDLE_PX) return Math.abs(px - leftPx) < 2 * HANDLE_PX ? "middle" : null;
    return Math.abs(px - leftPx) <= HANDLE_PX ? "left" : Math.abs(px - rightPx) <= HANDLE_PX ? "right" : null;
  };

  function onPointerDown(press: PointerEvent) {
    const handle = handleAt(press.nativeEvent.offsetX);
    const pressed = (press.nativeEvent.offsetX - INSET_PX) * placesPerPx;
    const [from, to] = places;
    const move = (byPx: number) => {
      const by = byPx * placesPerPx;
      if (handle === "middle") return viewport.show([from + by, to + by]);
      const [fixed, moving] = handle === "left" ? [to, from] : handle === "right" ? [from, to] : [pressed, pressed];
      viewport.show([Math.max(0, Math.min(fixed, moving + by)), Math.min(whole, Math.max(fixed, moving + by))]);
    };
    drag(press, move, (dragged) => {
      if (!dragged && !handle) viewport.show([pressed - (to - from) / 2, pressed + (to - from) / 2]);
    });
  }

  function showCursor({ currentTarget, nativeEvent }: PointerEvent<HTMLElement>) {
    const handle = handleAt(nativeEvent.offsetX);
    currentTarget.style.cursor = handle === "middle" ? "grab" : handle ? "ew-resize" : "";
  }

  // Scrolling and zooming leave the picture as it is, and move only what lies over it.
  const picture = useMemo(
    () => <Canvas width={widthPx} height={HEIGHT_PX} draw={drawPieces} />,
    [pieces, widthPx, whole],
  );
  // One sign for each few pixels: that of the costliest finding there.
  const flagged = new Map<number, Finding>();
  for (const finding of findings) {
    const node = tree.indexOfKey(finding.nodes[0]);
    if (!spans.shape[node] || (passes && !passes[node])) continue;
    const left = 2 * Math.round(pxOf(axis.placeOf(spans.from[node])) / 2);
    if (!flagged.has(left)) flagged.set(left, finding);
  }
  const selectedAt = spans.from[selected];
  return (
    <div
      className="minimap"
      aria-hidden
      onPointerDown={onPointerDown}
      onPointerMove={showCursor}
      onDoubleClick={() => viewport.show(null)}
    >
      {picture}
      {[...flagged].map(([left, { kind }]) => (
        <div key={left} className="minimap-finding" data-finding={kind} style={{ left }} />
      ))}
      {selectedAt >= 0 && <div className="minimap-selected" style={{ left: pxOf(axis.placeOf(selectedAt)) }} />}
      {isZoomed && <div className="minimap-window" style={{ left: leftPx, width: Math.max(2, rightPx - leftPx) }} />}
    </div>
  );
}
