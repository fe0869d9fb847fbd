/** Long text starts as an excerpt, with a sign of what is left out and a way to it. */
import { ChevronDown, ChevronUp } from "lucide-react";
import { createContext, type ReactNode, useContext, useState } from "react";
import { formatCount, plural } from "../../model/format";
import { holds } from "../../model/text";
import { classes } from "../../ui/Button";

/** How the reader wants text shown. */
export const ReadingOptions = createContext({ plain: false, query: "", brief: false });

/** Fetches what the server left out of the passage that is being drawn. Null where the payload is at hand. */
export const FetchRest = createContext<(() => void) | null>(null);

const CHARACTERS_PER_LINE = 130;
const SPARE_LINES = 3;
const LAST_LINES = 3;
/** Laying out more than this in one go would stall the page. */
const STEP_CHARACTERS = 200_000;

/** The start of a text that has clearly more than `lines`, once long ones are wrapped. */
function startOf(text: string, lines: number, spare: number): string {
  const firstLines = (most: number) =>
    text
      .slice(0, most * CHARACTERS_PER_LINE)
      .split("\n", most)
      .join("\n");
  if (firstLines(lines + spare).length >= text.trimEnd().length) return text;
  const start = firstLines(lines);
  return text[start.length] === "\n" ? start : start.replace(/\s\S{1,30}$/, "");
}

/** The last lines, whole unless there is only part of one. */
function endOf(text: string): string {
  const end = text.trimEnd().slice(-LAST_LINES * CHARACTERS_PER_LINE);
  const lines = end.split("\n");
  return lines.length === 1 ? end : lines.slice(1).slice(-LAST_LINES).join("\n");
}

function amountOf(hidden: string): string {
  const lines = hidden.trim().split("\n").length;
  return lines * CHARACTERS_PER_LINE > hidden.length
    ? plural(lines, "more line")
    : plural(hidden.length, "more character");
}

/** The sign of what the server did not send. */
export function Omitted({ children }: { children: string }) {
  const fetchRest = useContext(FetchRest);
  if (!fetchRest) return <span className="muted">{children}: see the payload</span>;
  return (
    <button type="button" className="more" onClick={fetchRest}>
      <ChevronDown /> {children}
    </button>
  );
}

interface Props {
  text: string;
  omitted?: number;
  lines: number;
  /** Whether the last lines are kept too, which is where a failure gives its cause. */
  withEnd?: boolean;
  children(text: string): ReactNode;
}

export function Excerpt({ text, omitted = 0, lines, withEnd = false, children }: Props) {
  const { query } = useContext(ReadingOptions);
  const [chosen, choose] = useState<boolean | null>(null);
  const [most, setMost] = useState(STEP_CHARACTERS);
  const keepsEnd = withEnd && omitted === 0;
  const start = startOf(text, lines, SPARE_LINES + (keepsEnd ? LAST_LINES : 0));
  const isLong = start.length < text.length;
  const whole = !isLong || (chosen ?? (holds(text, query) && !holds(start, query)));
  const end = keepsEnd && !whole ? endOf(text.slice(start.length)) : "";
  const hidden = whole ? "" : text.trimEnd().slice(start.length, end ? -end.length : undefined);
  return (
    <div className={classes("excerpt", !whole && "cut")}>
      {children(whole ? text.slice(0, most) : /^[ \t]*\r?\n/.test(hidden) ? start : `${start} …`)}
      {whole && text.length > most && (
        <button type="button" className="more" onClick={() => setMost(most + STEP_CHARACTERS)}>
          <ChevronDown /> {plural(text.length - most, "more character")}
        </button>
      )}
      {whole && omitted > 0 && <Omitted>{`${formatCount(omitted)} more characters`}</Omitted>}
      {isLong && (
        <button type="button" className="more" aria-expanded={whole} onClick={() => choose(!whole)}>
          {whole ? <ChevronUp /> : <ChevronDown />}
          {whole ? "Show less" : omitted ? plural(hidden.length + omitted, "more character") : amountOf(hidden)}
        </button>
      )}
      {end && children(end)}
    </div>
  );
}
