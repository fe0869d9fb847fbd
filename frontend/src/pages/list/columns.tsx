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
  isFor?(trace: Trace): boolean;
  cell(trace: Trace): ReactNode;
}

const count = (value: number) => <span className={value ? undefined : "muted"}>{format.formatCount(value)}</span>;
const isTrial = (trace: Trace) => trace.task !== null || trace.reward !== null;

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

function FilterBy({ name, value }: { name: "task" | "agent"; value: string | null }) {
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
  { title: "Project", className: "spare", isFor: () => boot.projects.length > 1, cell: (trace) => trace.project },
  {
    title: "Agent",
    sort: "agent",
    className: "spare muted",
    isFor: (trace) => trace.agent !== null && trace.agent !== trace.name,
    cell: (trace) => <FilterBy name="agent" value={trace.agent} />,
  },
  { title: "Task", sort: "task", isFor: isTrial, cell: (trace) => <FilterBy name="task" value={trace.task} /> },
  {
    title: "Reward",
    sort: "-reward",
    className: "number",
    isFor: isTrial,
    cell: ({ reward }) => (reward === null ? format.UNKNOWN : Number(reward.toPrecision(4))),
  },
  {
    title: "Exception",
    className: "wide-only",
    isFor: (trace) => trace.exception !== null,
    cell: ({ exception }) =>
      exception && (
        <Badge tone="error" title={exception}>
          <span className="list-value truncate">{exception}</span>
        </Badge>
      ),
  },
  { title: "Status", cell: (trace) => <StatusBadge status={trace.status} /> },
  {
    title: "Started",
    sort: "-start",
    className: "number wide-only",
    cell: (trace) => format.formatDateTime(trace.start),
  },
  {
    title: "Duration",
    sort: "-duration",
    className: "number wide-only",
    cell: (trace) => format.formatDuration(format.traceDuration(trace)),
  },
  { title: "Marks", sort: "-marks", className: "number wide-only", cell: (trace) => count(trace.mark_count) },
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
    className: "number spare",
    cell: (trace) => format.formatAgo(trace.received),
  },
];
