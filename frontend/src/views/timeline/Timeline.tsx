import "./Timeline.css";
import {
  ArrowDown,
  ChevronsDownUp,
  ChevronsUpDown,
  FoldHorizontal,
  Maximize,
  Route,
  SearchX,
  ZoomIn,
  ZoomOut,
} from "lucide-react";
import { type CSSProperties, useMemo, useRef, useState } from "react";
import { NO_FILTERS } from "../../model/filters";
import { formatCount, plural } from "../../model/format";
import { ALL_OPEN, type Folding, withRow } from "../../model/rows";
import { useExplorer } from "../../trace/context";
import { usePresent } from "../../trace/usePresent";
import { Button } from "../../ui/Button";
import { Splitter } from "../../ui/Splitter";
import { Empty } from "../../ui/States";
import { remembered, Store, useStore } from "../../ui/store";
import { useVirtualRows } from "../../ui/useVirtualRows";
import { useWidth } from "../../ui/useWidth";
import { Minimap } from "./Minimap";
import { MinorLinesButton } from "./MinorLines";
import { RowList } from "./RowList";
import { Ruler } from "./Ruler";
import { ROW_PX, useScene } from "./scene";
import { TimeCursor } from "./TimeCursor";
import { useCursor } from "./useCursor";
import { useFollow } from "./useFollow";
import { type Controls, foldedToTop, toggleGaps, togglePath, useTimelineCommands } from "./useTimelineCommands";
import { useViewport } from "./useViewport";

const TICK_MS = 100;
const NARROWEST_NAMES_PX = 160;
const namesWidth = remembered("names-width", Math.round(Math.max(290, Math.min(innerWidth * 0.36, 720))));

/** The tree and the timeline as one list. The folding is kept outside, so that it outlasts a visit to another tab. */
export function Timeline({ folds }: { folds: Store<Folding> }) {
  const [folding, setFolding] = [useStore(folds), folds.set];
  const { setFilters } = useExplorer();
  const scene = useScene(folding);
  const { tree, rows, spans } = scene;
  const scroller = useRef<HTMLDivElement>(null);
  const [pointerPx] = useState(() => new Store<number | undefined>(undefined));

  const widthPx = useWidth(scroller);
  const widestNamesPx = Math.max(NARROWEST_NAMES_PX, Math.round(widthPx * 0.68));
  const namesPx = Math.min(useStore(namesWidth), widestNamesPx);
  const present = usePresent(TICK_MS) - spans.first;
  const end = Math.max(present || 0, spans.extent);
  const viewport = useViewport(scene, end, Math.max(0, widthPx - namesPx), () => follow.pause());

  const view = useVirtualRows(scroller, rows.count, ROW_PX, () => follow.pause());
  // In this order, so that scrolling to a new selection has the last word over keeping the list still.
  const follow = useFollow(scene, view, viewport);
  const cursor = useCursor(scene, folding, setFolding, view, viewport);
  const controls: Controls = {
    scene,
    viewport,
    cursor,
    follow,
    folding,
    setFolding,
    pointerPx,
    firstInView: view.first,
    rowsInView: Math.floor(view.viewportPx / ROW_PX),
    fold: (row, open) => setFolding(withRow(folding, tree, rows, row, open)),
    fitRow(row) {
      const [node, run] = [rows.node[row], rows.runs.get(row)];
      viewport.fit([spans.from[node], spans.to[run?.at(-1) ?? node]]);
    },
  };
  useTimelineCommands(controls);

  return (
    <div className="timeline" style={{ "--names": `${namesPx}px` } as CSSProperties}>
      <div className="timeline-head">
        <Tools controls={controls} />
        <Minimap scene={scene} viewport={viewport} />
        <RowCount controls={controls} />
        <Ruler viewport={viewport} scene={scene} />
      </div>
      <RowList controls={controls} scroller={scroller} view={view} namesPx={namesPx} />
      <TimeCursor scene={scene} viewport={viewport} pointerPx={pointerPx} />
      {rows.count === 0 && (
        <Empty icon={SearchX} title="No node passes the filters">
          <Button onClick={() => setFilters(NO_FILTERS)}>Clear the filters</Button>
        </Empty>
      )}
      {rows.count > 0 && (
        <Splitter
          name="Width of the names"
          side="left"
          px={namesPx}
          least={NARROWEST_NAMES_PX}
          most={widestNamesPx}
          onChange={namesWidth.set}
        />
      )}
      {follow.unseen > 0 && (
        <Button variant="primary" className="unseen" icon={ArrowDown} onClick={follow.resume}>
          {formatCount(follow.unseen)} new
        </Button>
      )}
    </div>
  );
}

function Tools({ controls: { scene, viewport, setFolding } }: { controls: Controls }) {
  const tool = { variant: "quiet", small: true } as const;
  const untimed = !scene.spans.timed;
  return (
    <div className="timeline-tools">
      <Button {...tool} icon={ChevronsDownUp} label="Fold everything" onClick={() => setFolding(foldedToTop(scene))} />
      <Button {...tool} icon={ChevronsUpDown} label="Unfold everything" onClick={() => setFolding(ALL_OPEN)} />
      <span className="spacer" />
      <Button
        {...tool}
        icon={Route}
        label="Critical path"
        aria-pressed={scene.path !== null}
        disabled={untimed}
        onClick={() => togglePath(scene)}
      />
      <Button
        {...tool}
        icon={FoldHorizontal}
        label="Squeeze idle gaps"
        aria-pressed={scene.squeezed}
        disabled={untimed}
        onClick={() => toggleGaps(scene)}
      />
      <Button {...tool} icon={ZoomIn} label="Zoom in" onClick={() => viewport.zoom(0.5, { push: true })} />
      <Button
        {...tool}
        icon={ZoomOut}
        label="Zoom out"
        disabled={!viewport.isZoomed}
        onClick={() => viewport.zoom(2, { push: true })}
      />
      <Button
        {...tool}
        icon={Maximize}
        label="Show the whole run"
        disabled={!viewport.isZoomed}
        onClick={() => viewport.show(null, { push: true })}
      />
    </div>
  );
}

function RowCount({ controls: { scene, follow } }: { controls: Controls }) {
  const { overview, totals, complete, passes } = useExplorer();
  const passing = useMemo(() => passes?.reduce((count, pass) => count + pass, 0), [passes]);
  const running = totals.status === "running";
  const all = plural(overview.node_count, "node");
  const count = !complete
    ? `Loading ${formatCount(scene.tree.count)} of ${all}`
    : passing === undefined
      ? all
      : `${formatCount(passing)} of ${all}`;
  const remark = !scene.spans.timed ? "no times recorded" : scene.squeezed && !scene.axis.gaps.length && "no idle gaps";
  return (
    <div className="timeline-count">
      <span className="truncate">{remark ? `${count} · ${remark}` : count}</span>
      <MinorLinesButton />
      {running && (
        <Button
          variant="quiet"
          small
          icon={ArrowDown}
          aria-pressed={follow.following}
          onClick={follow.following ? follow.pause : follow.resume}
        >
          Follow
        </Button>
      )}
    </div>
  );
}
