// biome-ignore-all lint/a11y: rows are placed one by one, so the table is made of roles, and the keys are handled on the grid
import "../../ui/grid.css";
import { X } from "lucide-react";
import { useMemo, useRef } from "react";
import { displayName, formatOffset } from "../../model/format";
import { useExplorer } from "../../trace/context";
import { useEntries } from "../../trace/useEntries";
import { FlagBadges, SeverityBadge } from "../../ui/Badge";
import { Button, classes } from "../../ui/Button";
import { Highlight } from "../../ui/Highlight";
import { NodeIcon } from "../../ui/NodeIcon";
import { useRowList } from "../../ui/useRowList";
import { ancestryOf, fieldOf } from "./table";
import type { MarkRow } from "./types";

const ROW_PX = 26;
const ROWS_AHEAD = 40;

interface Props {
  marks: Int32Array;
  paths: string[];
  toggle(path: string): void;
  /** Whether new marks may come, at the end. */
  follows: boolean;
}

export function MarksTable({ marks, paths, toggle, follows }: Props) {
  const { tree, zero, selected, selectedKey, jumps, second, select, search, complete, filters } = useExplorer();
  const scroller = useRef<HTMLDivElement>(null);
  const chosen = useMemo(() => marks.indexOf(selected), [marks, selected]);
  // The row moves while the first load fills the table, and when a filter changes.
  const chosenKey = JSON.stringify([selectedKey, jumps, complete || marks.length, filters]);
  const view = useRowList(scroller, { count: marks.length, rowPx: ROW_PX, chosen, chosenKey, follows }, (row) =>
    select(tree.keys[marks[row]], { replace: true }),
  );
  const near = marks.subarray(Math.max(0, view.first - ROWS_AHEAD), view.last + ROWS_AHEAD);
  const rows = useEntries<MarkRow>("marks", [...near], { batch: 200, params: { field: paths } });
  const text = (value: string) => <Highlight text={value} query={search.query} />;
  const columns = {
    gridTemplateColumns: `84px minmax(130px, 1.1fr) 68px minmax(110px, 1fr) 72px${" minmax(110px, 0.8fr)".repeat(paths.length)} minmax(160px, 2fr)`,
  };

  return (
    <div className="grid-frame">
      <div
        role="grid"
        aria-label="Marks"
        aria-rowcount={marks.length + 1}
        className="grid"
        style={{ minWidth: 640 + 110 * paths.length }}
      >
        <div role="row" aria-rowindex={1} className="grid-row grid-head" style={columns}>
          {["Offset", "Name", "Severity", "Ancestry", "Flags"].map((title, at) => (
            <span role="columnheader" key={title} className={classes(at === 0 && "number")}>
              {title}
            </span>
          ))}
          {paths.map((path) => (
            <span role="columnheader" key={path} title={path} className="grid-cell">
              <span className="truncate">{path.replace(/^data\./, "")}</span>
              <Button small variant="quiet" icon={X} label={`Remove the column ${path}`} onClick={() => toggle(path)} />
            </span>
          ))}
          <span role="columnheader">Payload</span>
        </div>
        <div ref={scroller} role="rowgroup" className="grid-body" tabIndex={0} onKeyDown={view.onKeyDown}>
          <div style={{ height: view.contentPx }}>
            <div className="grid-window">
              {view.shown.map((row) => {
                const node = marks[row];
                const [entry, severity, ancestry] = [
                  rows.of(node),
                  tree.severity(node),
                  ancestryOf(tree, node).map(displayName),
                ];
                return (
                  <div
                    role="row"
                    key={tree.keys[node]}
                    aria-rowindex={row + 2}
                    aria-selected={node === selected}
                    data-node={tree.keys[node]}
                    className={classes("grid-row", node === second && "second", search.hits?.[node] === 1 && "hit")}
                    style={{ ...columns, top: row * ROW_PX - view.topPx }}
                    onClick={(event) => select(tree.keys[node], { second: event.shiftKey })}
                  >
                    <span role="gridcell" className="number muted">
                      {formatOffset(tree.start[node] - zero)}
                    </span>
                    <span role="gridcell" className="grid-cell" title={tree.name(node)}>
                      <NodeIcon kind="mark" />
                      <span className="truncate">{text(displayName(tree.name(node)))}</span>
                    </span>
                    <span role="gridcell" className="grid-cell">
                      {severity && <SeverityBadge severity={severity} />}
                    </span>
                    <span role="gridcell" className="truncate muted ancestry" title={ancestry.join(" › ")}>
                      <bdi>{ancestry.join(" › ")}</bdi>
                    </span>
                    <span role="gridcell" className="grid-cell">
                      <FlagBadges flags={tree.flags(node)} />
                    </span>
                    {paths.map((path) => (
                      <span role="gridcell" key={path} className="truncate">
                        {text(fieldOf(entry, path).slice(0, 300))}
                      </span>
                    ))}
                    <span role="gridcell" className="truncate muted" title={entry?.summary}>
                      {entry ? text(entry.summary) : (rows.error?.message ?? "")}
                    </span>
                  </div>
                );
              })}
            </div>
          </div>
        </div>
      </div>
    </div>
  );
}
