import { useState } from "react";
import {
  displayName,
  formatCost,
  formatCount,
  formatDuration,
  formatTokens,
  plural,
  UNKNOWN,
} from "../../model/format";
import { useExplorer } from "../../trace/context";
import { type Tally, totalTime } from "./lines";

const ROWS_AT_ONCE = 25;

const median = ({ durations }: Tally) =>
  (durations[(durations.length - 1) >> 1] + durations[durations.length >> 1]) / 2;

/** Time and errors by tool or by model, the most time first. */
export function Tallies({ what, tallies }: { what: "Tool" | "Model"; tallies: Tally[] }) {
  const { tree, select } = useExplorer();
  const [most, setMost] = useState(ROWS_AT_ONCE);
  if (tallies.length === 0) return null;
  const longest = totalTime(tallies[0]);
  const timed = tallies.some((tally) => tally.durations.length > 0);
  const optional: [string, (tally: Tally) => number | null, (value: number | null) => string][] = [
    ["Tokens in", (tally) => tally.tokensIn, formatTokens],
    ["Tokens out", (tally) => tally.tokensOut, formatTokens],
    ["Cost", (tally) => tally.cost, formatCost],
    ["Estimated cost", (tally) => tally.estimate, (value) => (value === null ? UNKNOWN : `≈ ${formatCost(value)}`)],
  ];
  const columns = optional.filter(([, read]) => tallies.some((tally) => read(tally) !== null));
  const titles = [
    "Calls",
    "Errors",
    ...(timed ? ["Time", "Median", "Slowest"] : []),
    ...columns.map(([title]) => title),
  ];
  const link = (node: number, title: string, text: string) => (
    <button type="button" className="link" title={title} onClick={() => select(tree.keys[node])}>
      {text}
    </button>
  );
  return (
    <div className="card tallies">
      <table className="table" aria-label={`By ${what.toLowerCase()}`}>
        <thead>
          <tr>
            <th>{what}</th>
            {titles.map((title) => (
              <th key={title} className="number">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {tallies.slice(0, most).map((tally) => (
            <tr key={tally.name}>
              <th scope="row" title={tally.name}>
                <div className="truncate">{displayName(tally.name)}</div>
                {longest > 0 && (
                  <div
                    className={`bar by-${what.toLowerCase()}`}
                    style={{ width: `${(100 * totalTime(tally)) / longest}%` }}
                  />
                )}
              </th>
              <td className="number">{formatCount(tally.count)}</td>
              <td className="number errors">
                {tally.errors ? (
                  link(tally.firstError, "Select the first that failed", formatCount(tally.errors))
                ) : (
                  <span className="muted">0</span>
                )}
              </td>
              {timed && (
                <>
                  <td className="number">{formatDuration(tally.durations.length ? totalTime(tally) : null)}</td>
                  <td className="number">{formatDuration(median(tally))}</td>
                  <td className="number">
                    {link(tally.slowest, "Select the slowest", formatDuration(tally.durations.at(-1)))}
                  </td>
                </>
              )}
              {columns.map(([title, read, format]) => (
                <td key={title} className="number">
                  {format(read(tally))}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {tallies.length > most && (
        <button type="button" className="more" onClick={() => setMost(most * 4)}>
          {plural(tallies.length - most, `more ${what.toLowerCase()}`)}
        </button>
      )}
    </div>
  );
}
