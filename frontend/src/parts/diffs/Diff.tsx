import "./Diff.css";
import { ChevronDown, ChevronUp } from "lucide-react";
import { type CSSProperties, useContext, useMemo, useState } from "react";
import { formatCount, plural } from "../../model/format";
import { holds } from "../../model/text";
import { classes } from "../../ui/Button";
import { Highlight } from "../../ui/Highlight";
import { Omitted, ReadingOptions } from "../messages/Excerpt";
import { type DiffLine, type FileDiff, linesOf } from "./lines";

const SPARE_LINES = 4;
/** Laying out more than this in one go would stall the page. */
const STEP_LINES = 2000;
const SORTS: Record<string, string> = { "+": "added", "-": "removed" };
const ACTIONS = {
  create: "New file",
  write: "Written whole. What the file held before is not recorded",
  delete: "Deleted",
  edit: "",
};

export function LineCounts({ of: changes }: { of: readonly { added: number; removed: number }[] }) {
  const [added, removed] = (["added", "removed"] as const).map((sort) =>
    changes.reduce((sum, change) => sum + change[sort], 0),
  );
  return (
    <span className="line-counts number" title={`${plural(added, "line")} added, ${formatCount(removed)} removed`}>
      {added > 0 && <span className="added">+{formatCount(added)}</span>}{" "}
      {removed > 0 && <span className="removed">−{formatCount(removed)}</span>}
    </span>
  );
}

function Line({ line: { sign, text, number, follows, changed }, query }: { line: DiffLine; query: string }) {
  const Text = sign === "+" ? "ins" : sign === "-" ? "del" : "span";
  return (
    <div className={classes("diff-line", SORTS[sign], follows && "follows")} data-number={number} data-sign={sign}>
      <Text>
        {changed && !holds(text, query) ? (
          <>
            {text.slice(0, changed[0])}
            <b>{text.slice(...changed)}</b>
            {text.slice(changed[1])}
          </>
        ) : (
          <Highlight text={text} query={query} />
        )}
      </Text>
    </div>
  );
}

interface Props {
  diff: FileDiff;
  /** How many lines a long diff starts with. */
  lines: number;
  /** Whether the file's path stands above its lines. */
  named?: boolean;
}

export function Diff({ diff, lines: first, named = false }: Props) {
  const { query } = useContext(ReadingOptions);
  const lines = useMemo(() => linesOf(diff), [diff]);
  const [chosen, choose] = useState<number>();
  const least = lines.length > first + SPARE_LINES ? first : lines.length;
  const match = query ? lines.findIndex((line) => holds(line.text, query)) : -1;
  const shown = lines.slice(0, chosen ?? (match < least ? least : Math.min(match + first, STEP_LINES)));
  const hidden = lines.length - shown.length;
  const digits = shown.reduce((most, { number }) => Math.max(most, String(number ?? "").length), 0);
  const note = diff.moved_to
    ? `Moved to ${diff.moved_to}`
    : ACTIONS[diff.action] || (lines.length + diff.omitted === 0 && "No changed lines are recorded");
  return (
    <div className="diff">
      {named && (
        <div className="diff-head">
          <span className="mono spacer">
            <Highlight text={diff.path} query={query} />
          </span>
          <LineCounts of={[diff]} />
        </div>
      )}
      {note && <div className="diff-head muted">{note}</div>}
      <div className="diff-lines" style={{ "--digits": digits } as CSSProperties}>
        {shown.map((line, at) => (
          <Line key={at} line={line} query={query} />
        ))}
      </div>
      {(hidden > 0 || shown.length > least || diff.omitted > 0) && (
        <div className="diff-head">
          {hidden > 0 && (
            <button type="button" className="more" onClick={() => choose(shown.length + STEP_LINES)}>
              <ChevronDown /> {plural(hidden + diff.omitted, "more line")}
            </button>
          )}
          {hidden === 0 && diff.omitted > 0 && <Omitted>{plural(diff.omitted, "more line")}</Omitted>}
          {shown.length > least && (
            <button type="button" className="more" onClick={() => choose(least)}>
              <ChevronUp /> Show less
            </button>
          )}
        </div>
      )}
    </div>
  );
}
