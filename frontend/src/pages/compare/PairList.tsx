import { Flag } from "lucide-react";
import { useMemo, useRef } from "react";
import { displayName, formatCost, formatDuration, formatTokens } from "../../model/format";
import { Badge, type Tone } from "../../ui/Badge";
import { classes } from "../../ui/Button";
import { Cell, GRID_ROW_PX, Grid } from "../../ui/Grid";
import { NodeIcon } from "../../ui/NodeIcon";
import { useRowList } from "../../ui/useRowList";
import { Delta } from "./ComparedTotals";
import type { Pair, Side } from "./pairs";
import type { Difference } from "./types";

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

interface CellsProps {
  pair: Pair;
  figures: (typeof FIGURES)[number][];
  isFirstDivergence: boolean;
}

function PairCells({ pair, figures, isFirstDivergence }: CellsProps) {
  const { a, b } = pair;
  const time = (side: Side | null) => (
    <Cell className={classes("number", side?.failed ? "failed" : "muted")}>
      {side?.failed ? "failed" : side?.duration != null ? formatDuration(side.duration) : side && "•"}
    </Cell>
  );
  return (
    <>
      <Cell className="grid-cell" style={{ paddingLeft: 14 + 14 * Math.min(pair.depth, DEEPEST_INDENT) }}>
        <NodeIcon kind={pair.kind} category={pair.category} />
        <span className="truncate" title={pair.name}>
          {displayName(pair.name)}
        </span>
        <span className="truncate muted spacer" title={pair.summary ?? undefined}>
          {pair.summary}
        </span>
        {isFirstDivergence && (
          <span className="first-divergence" title="The first divergence">
            <Flag size={13} aria-hidden />
            <Badge>first divergence</Badge>
          </span>
        )}
      </Cell>
      <Cell className="grid-cell">
        <DifferenceBadges pair={pair} />
      </Cell>
      {time(a)}
      {time(b)}
      {figures.map(([title, field, format]) => (
        <Cell key={title} className="number">
          <Delta
            a={a ? a[field] : 0}
            b={b ? b[field] : 0}
            format={format}
            approximate={field === "cost" && (a?.isEstimate || b?.isEstimate)}
          />
        </Cell>
      ))}
    </>
  );
}

export function PairList({ pairs, selected, firstDivergence, select }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const chosen = useMemo(() => (selected ? pairs.indexOf(selected) : -1), [pairs, selected]);
  const view = useRowList(
    scroller,
    { count: pairs.length, rowPx: GRID_ROW_PX, chosen, chosenKey: `${selected?.id} ${selected?.at === chosen}` },
    (row) => select(pairs[row]),
  );
  const figures = useMemo(
    () => FIGURES.filter(([, field]) => pairs.some(({ a, b }) => (a?.[field] ?? b?.[field]) != null)),
    [pairs],
  );
  const columns = [
    { title: "Node", width: "var(--node-column)" },
    { title: "Difference", width: "var(--difference-column)" },
    ...["In A", "In B", ...figures.map(([title]) => title)].map((title) => ({ title, width: "84px", isNumber: true })),
  ];
  function row(at: number) {
    const pair = pairs[at];
    return {
      key: pair.id,
      "aria-selected": pair === selected,
      "data-difference": pair.differences[0],
      onClick: () => select(pair, true),
      children: <PairCells pair={pair} figures={figures} isFirstDivergence={pair.at === firstDivergence} />,
    };
  }
  return (
    <Grid
      label="Aligned nodes"
      className="compare-grid"
      columns={columns}
      count={pairs.length}
      scroller={scroller}
      view={view}
      row={row}
    />
  );
}
