import "./JsonTree.css";
import { ChevronDown, ChevronRight } from "lucide-react";
import { memo, useMemo, useState } from "react";
import { asText, WrittenNumber } from "../api/json";
import { formatCount, plural } from "../model/format";
import { type Branch, branchesToOpen, entriesOf, isBranch, preview } from "../model/outline";
import { Button, CopyButton } from "./Button";
import { Highlight } from "./Highlight";
import { LongText } from "./LongText";

const ENTRIES_AT_FIRST = 100;
const LONGEST_INLINE = 80;
const LONGEST_KEY = 200;
/** Deeper levels are no longer indented, which would leave them no room. */
const DEEPEST_INDENT = 16;

interface Shared {
  query: string;
  /** The branches that start open, each with the position of its first entry that matches the search. */
  opened: Map<Branch, number>;
  depth: number;
}

/** A JSON value as a folding tree. It opens as far as fits a screen or two, and down to the search's matches. */
export const JsonTree = memo(function JsonTree({ value, query = "" }: { value: unknown; query?: string }) {
  const opened = useMemo(() => branchesToOpen(value, query), [value, query]);
  const shared = { query, opened, depth: 0 };
  return (
    <div className="json">
      {isBranch(value) ? <Entries branch={value} {...shared} /> : <Leaf value={value} query={query} />}
    </div>
  );
});

function Entries({ branch, ...shared }: Shared & { branch: Branch }) {
  const entries = useMemo(() => entriesOf(branch), [branch]);
  const [count, setCount] = useState(ENTRIES_AT_FIRST);
  const entry = ([name, value]: [string, unknown]) => <Entry key={name} name={name} value={value} {...shared} />;
  const match = shared.opened.get(branch) ?? 0;
  return (
    <>
      {entries.slice(0, count).map(entry)}
      {entries.length > count && (
        <Button small onClick={() => setCount(count + Math.min(count * 4, 2000))}>
          Show more ({formatCount(entries.length - count)} left)
        </Button>
      )}
      {match >= count && entry(entries[match])}
    </>
  );
}

function Entry({ name, value, ...shared }: Shared & { name: string; value: unknown }) {
  const [chosen, setChosen] = useState<boolean>();
  const { query, opened, depth } = shared;
  const label = (
    <span className="json-key">
      <Highlight text={name.length > LONGEST_KEY ? `${name.slice(0, LONGEST_KEY)}…` : name || '""'} query={query} />
      <span className="muted">:</span>
    </span>
  );
  const copy = <CopyButton text={() => asText(value)} label={`Copy ${name.slice(0, 40)}`} />;
  if (!isBranch(value)) {
    return (
      <div className="json-line">
        {label} <Leaf value={value} query={query} />
        {copy}
      </div>
    );
  }
  const open = chosen ?? opened.has(value);
  return (
    <>
      <div className="json-line">
        <button type="button" className="json-fold" aria-expanded={open} onClick={() => setChosen(!open)}>
          {open ? <ChevronDown /> : <ChevronRight />}
          {label}
          <span className="muted truncate">
            {Array.isArray(value) && `${plural(value.length, "item")} `}
            {!open && preview(value)}
          </span>
        </button>
        {copy}
      </div>
      {open && (
        <div className={depth < DEEPEST_INDENT ? "json-children" : undefined}>
          <Entries branch={value} {...shared} depth={depth + 1} />
        </div>
      )}
    </>
  );
}

function Leaf({ value, query }: { value: unknown; query: string }) {
  if (typeof value === "string" && (value.length > LONGEST_INLINE || value.includes("\n"))) {
    return <LongText text={value} query={query} />;
  }
  const isNumber = typeof value === "number" || value instanceof WrittenNumber;
  const type = typeof value === "string" ? "string" : isNumber ? "number" : "keyword";
  const text = typeof value === "string" ? `"${value}"` : asText(value);
  return (
    <span className={`json-${type}`}>
      <Highlight text={text} query={query} />
    </span>
  );
}
