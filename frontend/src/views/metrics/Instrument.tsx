/** One of Relay's metrics, drawn by what its kind means. */
import { type ReactNode, useMemo, useState } from "react";
import { formatCount, plural } from "../../model/format";
import { useExplorer } from "../../trace/context";
import { Chart, COLORS } from "./Chart";
import { type Axis, bucketName, formatValue, type MetricLine } from "./lines";

const MEANINGS = {
  counter: "counter, running total",
  up_down_counter: "up-down counter, running total",
  gauge: "gauge",
  histogram: "histogram",
};

interface CardProps {
  title: string;
  note?: string | null;
  controls?: ReactNode;
  children: ReactNode;
}

export function Card({ title, note, controls, children }: CardProps) {
  return (
    <figure className="card" aria-label={title}>
      <figcaption>
        <h3 className="truncate">{title}</h3>
        <span className="truncate muted" title={note ?? undefined}>
          {note}
        </span>
        {controls && <div className="card-controls">{controls}</div>}
      </figcaption>
      {children}
    </figure>
  );
}

/** Braces mark a unit that only names what is counted: `{call}`. */
const unitOf = ({ series }: MetricLine) => series.unit?.replace(/^\{(.*)\}$/, "$1");

/** A bar for each bucket from the first that is used to the last. Each click on one selects its next mark. */
function Histogram({ line, color }: { line: MetricLine; color: string }) {
  const { tree, selected, select } = useExplorer();
  const boundaries = line.series.boundaries ?? [];
  const members = useMemo(() => {
    const found: number[][] = Array.from({ length: boundaries.length + 1 }, () => []);
    for (const [at, bucket] of line.buckets.entries()) found[bucket].push(line.nodes[at]);
    return found;
  }, [line, boundaries.length]);
  const used = members.flatMap((nodes, bucket) => (nodes.length ? [bucket] : []));
  const [first, last] =
    members.length <= 8 ? [0, members.length - 1] : [Math.max(0, used[0] - 1), used[used.length - 1] + 1];
  const most = Math.max(...members.map((nodes) => nodes.length));
  const mean = line.values.reduce((sum, value) => sum + value, 0) / line.values.length;
  return (
    <div className="histogram">
      <p className="truncate muted" title={line.label}>
        {plural(line.values.length, "observation")}, mean {formatValue(mean)} {unitOf(line)}
        {line.label && ` · ${line.label}`}
      </p>
      {members.slice(first, last + 1).map((nodes, at) => (
        <button
          key={at}
          type="button"
          disabled={nodes.length === 0}
          aria-current={nodes.includes(selected)}
          onClick={() => select(tree.keys[nodes[(nodes.lastIndexOf(selected) + 1) % nodes.length]])}
        >
          <span className="number muted">{bucketName(boundaries, first + at)}</span>
          <span className="bar" style={{ width: `${(100 * nodes.length) / most}%`, background: `var(${color})` }} />
          <span className="number">{formatCount(nodes.length)}</span>
        </button>
      ))}
    </div>
  );
}

export function Instrument({ lines, axis }: { lines: MetricLine[]; axis: Axis }) {
  const { name, kind, description } = lines[0].series;
  const unit = unitOf(lines[0]);
  const [from, setFrom] = useState(0);
  const start = from < lines.length ? from : 0;
  const shown = useMemo(() => lines.slice(start, start + COLORS.length), [lines, start]);
  const format = (value: number, short?: boolean) => formatValue(value, short) + (unit && !short ? ` ${unit}` : "");
  return (
    <Card title={name} note={[MEANINGS[kind], unit, description].filter(Boolean).join(" · ")}>
      {kind === "histogram" ? (
        shown.map((line, at) => <Histogram key={line.series.key} line={line} color={COLORS[at]} />)
      ) : (
        <Chart name={name} lines={shown} axis={axis} format={format} stepped />
      )}
      {lines.length > COLORS.length && (
        <button type="button" className="more" onClick={() => setFrom(start + COLORS.length)}>
          Series {start + 1} to {start + shown.length} of {formatCount(lines.length)}: show the next
        </button>
      )}
    </Card>
  );
}
