import "./code.css";
import { useMemo, useState } from "react";
import { plural } from "../model/format";
import { firstWindow, linesOf } from "../model/log";
import { CopyButton } from "./Button";
import { Terminal } from "./Terminal";

const MORE_LINES = 500;

/** A program's output as terminal text. It opens on its last `lines`, or on the search's first match. */
export function LogText({ text, query, lines: count }: { text: string; query: string; lines: number }) {
  const lines = useMemo(() => linesOf(text), [text]);
  const [first, last] = useMemo(() => firstWindow(lines, query, count), [lines, query, count]);
  const [[before, after], setMore] = useState([0, 0]);
  const [from, to] = [Math.max(0, first - before), Math.min(lines.length, last + after)];
  return (
    <div className="code-block log-text">
      <div className="log-lines" tabIndex={0}>
        <div>
          {from > 0 && (
            <button type="button" className="log-more" onClick={() => setMore([before * 2 + MORE_LINES, after])}>
              {plural(from, "earlier line")}
            </button>
          )}
          <Terminal text={lines.slice(from, to).join("\n") || "(empty)"} query={query} />
          {to < lines.length && (
            <button type="button" className="log-more" onClick={() => setMore([before, after * 2 + MORE_LINES])}>
              {plural(lines.length - to, "later line")}
            </button>
          )}
        </div>
      </div>{" "}
      <CopyButton text={text} label="Copy the whole text" />
    </div>
  );
}
