// biome-ignore-all lint/a11y: rows are placed one by one, so the table is made of roles, and the keys are handled on the grid
import "../../ui/grid.css";
import { Flag } from "lucide-react";
import { useMemo, useRef } from "react";
import { displayName, formatCost, formatDuration, formatTokens } from "../../model/format";
import { Badge, type Tone } from "../../ui/Badge";
import { classes } from "../../ui/Button";
import { NodeIcon } from "../../ui/NodeIcon";
import { useRowList } from "../../ui/useRowList";
import { Delta } from "./ComparedTotals";
import type { Pair, Side } from "./pairs";
import type { Difference } from "./types";

const ROW_PX = 26;
const DEEPEST_INDENT = 16;

export const TONES: Record<Difference, Tone> = {
  added: "ok",
  removed: "error",
  moved: "accent",
  reordered: "accent",
  changed: "warn",
};

export function DifferenceBadges({ pair }: { pair: Pair }) {
  return pair.differences.map((difference) => (
    <Badge key={difference} tone={TONES[difference]}>
      {difference}
    </Badge>
  ));
}

interface Props {
  pairs: Pair[];
  selected: Pair | undefined;
  firstDivergence: number | null;
  select(pair: Pair, push?: boolean): void;
}

const FIGURES = [
  ["Δ time", "duration", formatDuration],
  ["Δ tokens", "tokens", formatTokens],
  ["Δ cost", "cost", formatCost],
] as const;

export function PairList({ pairs, selected, firstDivergence, select }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const chosen = useMemo(() => (selected ? pairs.indexOf(selected) : -1), [pairs, selected]);
  const view = useRowList(
    scroller,
    { count: pairs.length, rowPx: ROW_PX, chosen, chosenKey: `${selected?.id} ${selected?.at === chosen}` },
    (row) => select(pairs[row]),
  );
  const figures = useMemo(
    () => FIGURES.filter(([, field]) => pairs.some(({ a, b }) => (a?.[field] ?? b?.[field]) != null)),
    [pairs],
  );
  const columns = { gridTemplateColumns: `var(--first-columns) repeat(${2 + figures.length}, 84px)` };
  const time = (side: Side | null) => (
    <span role="gridcell" className={classes("number", side?.failed ? "failed" : "muted")}>
      {side?.failed ? "failed" : side?.duration != null ? formatDuration(side.duration) : side && "•"}
    </span>
  );
  return (
    <div className="grid-frame">
      <div role="grid" aria-label="Aligned nodes" aria-rowcount={pairs.length + 1} className="grid compare-grid">
        <div role="row" aria-rowindex={1} className="grid-row grid-head" style={columns}>
          {["Node", "Difference", "In A", "In B", ...figures.map(([title]) => title)].map((title, at) => (
            <span role="columnheader" key={title} className={classes(at > 1 && "number")}>
              {title}
            </span>
          ))}
        </div>
        <div ref={scroller} role="rowgroup" className="grid-body" tabIndex={0} onKeyDown={view.onKeyDown}>
          <div style={{ height: view.contentPx }}>
            <div className="grid-window">
              {view.shown.map((row) => {
                const pair = pairs[row];
                const { a, b } = pair;
                return (
                  <div
                    role="row"
                    key={pair.id}
                    aria-rowindex={row + 2}
                    aria-selected={pair === selected}
                    className="grid-row"
                    data-difference={pair.differences[0]}
                    style={{ ...columns, top: row * ROW_PX - view.topPx }}
                    onClick={() => select(pair, true)}
                  >
                    <span
                      role="gridcell"
                      className="grid-cell"
                      style={{ paddingLeft: 14 + 14 * Math.min(pair.depth, DEEPEST_INDENT) }}
                    >
                      <NodeIcon kind={pair.kind} category={pair.category} />
                      <span className="truncate" title={pair.name}>
                        {displayName(pair.name)}
                      </span>
                      <span className="truncate muted spacer" title={pair.summary ?? undefined}>
                        {pair.summary}
                      </span>
                      {pair.at === firstDivergence && (
                        <span className="first-divergence" title="The first divergence">
                          <Flag size={13} aria-hidden />
                          <Badge>first divergence</Badge>
                        </span>
                      )}
                    </span>
                    <span role="gridcell" className="grid-cell">
                      <DifferenceBadges pair={pair} />
                    </span>
                    {time(a)}
                    {time(b)}
                    {figures.map(([title, field, format]) => (
                      <span role="gridcell" key={title} className="number">
                        <Delta
                          a={a ? a[field] : 0}
                          b={b ? b[field] : 0}
                          format={format}
                          approximate={field === "cost" && (a?.isEstimate || b?.isEstimate)}
                        />
                      </span>
                    ))}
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
