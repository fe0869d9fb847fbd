import { Globe } from "lucide-react";
import type { ReactNode } from "react";
import { boot } from "../../api/boot";
import type { Trace } from "../../api/types";
import * as format from "../../model/format";
import { Badge, StatusBadge } from "../../ui/Badge";
import { Link } from "../../ui/router";
import { Cost, Tokens } from "../../ui/Spent";
import { changeQuery } from "./query";

export interface Column {
  title: string;
  /** The order that a first click on the heading gives. */
  sort?: string;
  className?: string;
  /** Unless given, the column is always there. */
  isFor?(trace: Trace, at: number, all: readonly Trace[]): boolean;
  cell(trace: Trace): ReactNode;
}

const count = (value: number) => <span className={value ? undefined : "muted"}>{format.formatCount(value)}</span>;
const isJudged = (trace: Trace) => trace.outcome !== null;
const causeOf = ({ exception, failed_tests: failed }: Trace) =>
  exception ?? (failed.length ? `${format.plural(failed.length, "test")} failed` : "");

function Cause({ trace }: { trace: Trace }) {
  const names = [trace.exception, ...trace.failed_tests.slice(0, 20)].filter(Boolean);
  return (
    <span className="list-value list-cause truncate" title={names.join("\n")}>
      {causeOf(trace)}
    </span>
  );
}

function Name({ trace }: { trace: Trace }) {
  return (
    <div className="list-name">
      <Link className="truncate" href={trace.url} title={trace.name.slice(0, 500)}>
        {format.displayName(trace.name).slice(0, 500)}
      </Link>
      {trace.shared && (
        <Badge tone="accent" title="Anyone who has its public link can read it">
          <Globe />
          shared
        </Badge>
      )}
      {trace.title && (
        <span className="truncate muted" title={trace.title}>
          {trace.title}
        </span>
      )}
    </div>
  );
}

function FilterBy({ name, value }: { name: "task" | "agent" | "job"; value: string | null }) {
  if (!value) return null;
  return (
    <button
      type="button"
      className="list-value truncate"
      title={`Show only the ${name} ${value}`}
      onClick={() => changeQuery({ [name]: value })}
    >
      {value}
    </button>
  );
}

export const COLUMNS: readonly Column[] = [
  { title: "Name", sort: "name", className: "list-main", cell: (trace) => <Name trace={trace} /> },
  {
    title: "Outcome",
    sort: "outcome",
    isFor: isJudged,
    cell: (trace) => <StatusBadge status={trace.outcome ?? trace.status} />,
  },
  {
    title: "Reward",
    sort: "-reward",
    className: "number",
    isFor: (trace) => trace.reward !== null,
    cell: (trace) => format.formatReward(trace.reward),
  },
  {
    title: "Cause",
    className: "wide-only",
    isFor: (trace) => causeOf(trace) !== "",
    cell: (trace) => <Cause trace={trace} />,
  },
  { title: "Project", className: "spare", isFor: () => boot.projects.length > 1, cell: (trace) => trace.project },
  {
    title: "Agent",
    sort: "agent",
    className: "spare muted",
    isFor: (trace) => trace.agent !== null && trace.agent !== trace.name,
    cell: (trace) => <FilterBy name="agent" value={trace.agent} />,
  },
  {
    title: "Task",
    sort: "task",
    className: "yields wide-only",
    isFor: (trace) => trace.task !== null,
    cell: (trace) => <FilterBy name="task" value={trace.task} />,
  },
  {
    title: "Job",
    sort: "job",
    className: "wide-only",
    isFor: (trace) => trace.job !== null,
    cell: (trace) => <FilterBy name="job" value={trace.job} />,
  },
  {
    title: "Status",
    isFor: (_trace, _at, all) => !all.some(isJudged),
    cell: (trace) => <StatusBadge status={trace.status} />,
  },
  {
    title: "Started",
    sort: "-start",
    className: "yields-late number wide-only",
    cell: (trace) => format.formatDateTime(trace.start),
  },
  {
    title: "Duration",
    sort: "-duration",
    className: "number wide-only",
    cell: (trace) => format.formatDuration(format.traceDuration(trace)),
  },
  {
    title: "Marks",
    sort: "-marks",
    className: "yields number wide-only",
    isFor: (trace) => trace.mark_count > 0,
    cell: (trace) => count(trace.mark_count),
  },
  {
    title: "Errors",
    sort: "-errors",
    className: "number wide-only",
    cell: ({ error_count }) => (error_count ? <b className="list-errors">{count(error_count)}</b> : count(0)),
  },
  {
    title: "Tokens",
    sort: "-tokens",
    className: "number wide-only",
    cell: (trace) => <Tokens of={trace} />,
  },
  {
    title: "Cost",
    sort: "-cost",
    className: "number wide-only",
    cell: (trace) => <Cost of={trace} />,
  },
  {
    title: "Received",
    sort: "-received",
    className: "yields number spare",
    cell: (trace) => format.formatAgo(trace.received),
  },
];
