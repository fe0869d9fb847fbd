import { ListFilter, Pin, X } from "lucide-react";
import { type ReactNode, useId, useRef } from "react";
import { boot } from "../../api/boot";
import type { Trace } from "../../api/types";
import { formatDateTime } from "../../model/format";
import { Button } from "../../ui/Button";
import { useCommands } from "../../ui/commandRegistry";
import { Menu, MenuItem, Popover } from "../../ui/Menu";
import {
  type Choice,
  changeQuery,
  clearFilters,
  FILTER_NAMES,
  FILTERS,
  type FilterName,
  type ListQuery,
  NOT_PASSED,
  OUTCOMES,
  STATUSES,
} from "./query";

interface Props {
  query: ListQuery;
  /** Those in view, whose values are offered. */
  traces: readonly Trace[];
  children: ReactNode;
}

export function FilterBar({ query, traces, children }: Props) {
  const search = useRef<HTMLInputElement>(null);
  const active = FILTER_NAMES.filter((name) => query[name]);
  useCommands([
    { group: "List", title: "Search the traces", keys: ["/"], run: () => search.current?.select() },
    { group: "List", title: "Clear the search and the filters", run: clearFilters },
  ]);
  // Once seen, a job stays on offer: choosing one takes the others out of view.
  const jobs = useRef(new Set<string>()).current;
  for (const job of [...query.job, ...traces.flatMap((trace) => trace.job ?? [])]) jobs.add(job);
  const hasTrials = jobs.size > 0 || query.outcome.length > 0 || traces.some((trace) => trace.outcome);
  const notPassed = query.outcome.includes(NOT_PASSED);
  return (
    <div className="toolbar list-bar">
      {boot.projects.length > 1 && (
        <select
          className="input"
          aria-label="Project"
          value={query.project ?? ""}
          onChange={(event) => changeQuery({ project: event.target.value })}
        >
          <option value="">All projects</option>
          {boot.projects.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
      <input
        ref={search}
        className="input list-search"
        type="search"
        aria-label="Search traces"
        placeholder="Search names, prompts, agents, tasks"
        value={query.q ?? ""}
        onChange={(event) => changeQuery({ q: event.target.value }, false)}
      />
      {jobs.size > 0 && <ChoiceMenu title="Job" name="job" values={[...jobs].sort()} chosen={query.job} />}
      {hasTrials && (
        <>
          <Button aria-pressed={notPassed} onClick={() => changeQuery({ outcome: notPassed ? null : NOT_PASSED })}>
            Not passed
          </Button>
          <ChoiceMenu
            title="Outcome"
            name="outcome"
            values={OUTCOMES}
            chosen={query.outcome.filter((each) => each !== NOT_PASSED)}
          />
        </>
      )}
      <ChoiceMenu title="Status" name="status" values={STATUSES} chosen={query.status} />
      <Popover name="Filters" button={{ icon: ListFilter, children: "Filters" }}>
        <div className="list-filters">
          {FILTER_NAMES.map((name) => (
            <Filter key={name} name={name} value={query[name] ?? ""} traces={traces} />
          ))}
        </div>
      </Popover>
      <Button
        icon={Pin}
        aria-pressed={Boolean(query.pinned)}
        onClick={() => changeQuery({ pinned: query.pinned ? null : "true" })}
      >
        Pinned
      </Button>
      {active.map((name) => (
        <Button key={name} small className="list-chip" title="Remove" onClick={() => changeQuery({ [name]: null })}>
          <span className="truncate">
            {FILTERS[name].label}: {shown(name, query[name] ?? "")}
          </span>
          <X />
        </Button>
      ))}
      <span className="spacer" />
      {children}
    </div>
  );
}

function ChoiceMenu({
  title,
  name,
  values,
  chosen,
}: {
  title: string;
  name: Choice;
  values: readonly string[];
  chosen: string[];
}) {
  const toggled = (value: string) =>
    chosen.includes(value) ? chosen.filter((each) => each !== value) : [...chosen, value];
  const label = (
    <span className="truncate list-choice">{chosen.length ? `${title}: ${chosen.join(", ")}` : title}</span>
  );
  return (
    <Menu name={title} button={{ children: label }}>
      {values.map((value) => (
        <MenuItem key={value} checked={chosen.includes(value)} onSelect={() => changeQuery({ [name]: toggled(value) })}>
          {value}
        </MenuItem>
      ))}
    </Menu>
  );
}

function shown(name: FilterName, value: string): string {
  const { type } = FILTERS[name];
  if (type === "time") return formatDateTime(new Date(value).toISOString());
  return type === "yes-no" ? (value === "true" ? "yes" : "no") : value;
}

/** The URL holds an instant, and the field shows it in the reader's zone. */
function asLocal(instant: string): string {
  const date = new Date(instant);
  return instant && new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function suggestions(name: FilterName, traces: readonly Trace[]): string[] {
  const valuesOf = (trace: Trace) =>
    name === "model" ? trace.models : name === "agent" || name === "session" || name === "task" ? trace[name] : null;
  return [...new Set(traces.flatMap((trace) => valuesOf(trace) ?? []))].sort();
}

function Filter({ name, value, traces }: { name: FilterName; value: string; traces: readonly Trace[] }) {
  const id = useId();
  const { label, type } = FILTERS[name];
  const set = (next: string) => changeQuery({ [name]: next }, false);
  const field = { id, className: "input" };
  return (
    <div>
      <label htmlFor={id}>{label}</label>
      {type === "yes-no" ? (
        <select {...field} value={value} onChange={(event) => set(event.target.value)}>
          <option value="">either</option>
          <option value="true">yes</option>
          <option value="false">no</option>
        </select>
      ) : type === "time" ? (
        <input
          {...field}
          type="datetime-local"
          max="2261-01-01T00:00"
          defaultValue={asLocal(value)}
          onChange={({ target }) =>
            set(target.value >= "1700" && target.validity.valid ? new Date(target.value).toISOString() : "")
          }
        />
      ) : (
        <input
          {...field}
          type={type}
          step={type === "number" ? "any" : undefined}
          list={`${id}-values`}
          defaultValue={value}
          onChange={(event) => set(event.target.value)}
        />
      )}
      <datalist id={`${id}-values`}>
        {suggestions(name, traces).map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </div>
  );
}
