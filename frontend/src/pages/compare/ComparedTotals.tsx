import type { Trace } from "../../api/types";
import {
  displayName,
  formatCost,
  formatCount,
  formatDateTime,
  formatDuration,
  formatTokens,
  totalTokens,
  traceDuration,
} from "../../model/format";
import { StatusBadge } from "../../ui/Badge";
import { Link } from "../../ui/router";
import { useEstimate } from "./useEstimate";

interface Run {
  trace: Trace;
  estimate: number | null;
}

type Format = (value: number | null) => string;

/** B less A, with its sign. Nothing unless both are known and they differ. */
export function Delta({
  a,
  b,
  format,
  share,
}: {
  a?: number | null;
  b?: number | null;
  format: Format;
  share?: boolean;
}) {
  if (a == null || b == null || a === b) return null;
  const percent = share && a > 0 ? ` (${Math.round((100 * Math.abs(b - a)) / a)}%)` : "";
  return (
    <span className={b > a ? "delta up" : "delta down"}>
      {b > a ? "+" : "−"}
      {format(Math.abs(b - a))}
      {percent}
    </span>
  );
}

const FIGURES: [string, (run: Run) => number | null, Format][] = [
  ["Time", ({ trace }) => traceDuration(trace), formatDuration],
  ["Model calls", ({ trace }) => trace.call_count, formatCount],
  ["Tokens", ({ trace }) => totalTokens(trace.usage), formatTokens],
  ["Cost", ({ trace }) => trace.usage.cost_usd, formatCost],
  ["Estimated cost", (run) => run.estimate, formatCost],
  ["Errors", ({ trace }) => trace.error_count, formatCount],
  ["Marks", ({ trace }) => trace.mark_count, formatCount],
];

export function ComparedTotals(traces: { a: Trace; b: Trace }) {
  const a = { trace: traces.a, estimate: useEstimate(traces.a) };
  const b = { trace: traces.b, estimate: useEstimate(traces.b) };
  const figures = FIGURES.filter(([, read]) => read(a) !== null || read(b) !== null);
  return (
    <div className="compare-totals">
      <table className="table" aria-label="Totals">
        <thead>
          <tr>
            <th>Run</th>
            {figures.map(([title]) => (
              <th key={title} className="number">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Object.entries({ A: a, B: b }).map(([side, run]) => (
            <tr key={side}>
              <th scope="row">
                <div className="grid-cell">
                  <span className="side">{side}</span>
                  <Link href={run.trace.url} className="truncate">
                    {displayName(run.trace.name)}
                  </Link>
                  <StatusBadge status={run.trace.status} />
                  <span className="muted number">{run.trace.start && formatDateTime(run.trace.start)}</span>
                </div>
              </th>
              {figures.map(([title, read, format]) => (
                <td key={title} className="number">
                  {format(read(run))}
                </td>
              ))}
            </tr>
          ))}
          <tr>
            <th scope="row" className="muted">
              From A to B
            </th>
            {figures.map(([title, read, format]) => (
              <td key={title} className="number">
                <Delta a={read(a)} b={read(b)} format={format} share />
              </td>
            ))}
          </tr>
        </tbody>
      </table>
    </div>
  );
}
