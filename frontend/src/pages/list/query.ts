/** What the list shows, as the URL holds it. Parameters have the names that the API gives them. */
import type { Outcome, TraceStatus } from "../../api/types";
import { type ParamChanges, setParams } from "../../ui/router";

export const PAGE_SIZE = 50;
export const DEFAULT_SORT = "-received";
export const STATUSES: readonly TraceStatus[] = ["running", "incomplete", "error", "ok"];
export const NOT_PASSED = "not_passed";
export const OUTCOMES: readonly Outcome[] = ["passed", "partial", "failed", "crashed", "unfinished"];
const SORTS = /^-?(received|name|agent|task|job|outcome|start|duration|nodes|marks|errors|tokens|cost|reward)$/;

export type FilterType = "text" | "time" | "number" | "yes-no";
export const FILTERS = {
  since: { label: "Started from", type: "time" },
  until: { label: "Started before", type: "time" },
  agent: { label: "Agent", type: "text" },
  model: { label: "Model", type: "text" },
  session: { label: "Session", type: "text" },
  mark: { label: "Has a mark named", type: "text" },
  task: { label: "Task", type: "text" },
  exception: { label: "Raised an exception", type: "yes-no" },
  min_reward: { label: "Reward at least", type: "number" },
  max_reward: { label: "Reward at most", type: "number" },
} as const satisfies Record<string, { label: string; type: FilterType }>;
export type FilterName = keyof typeof FILTERS;
export const FILTER_NAMES = Object.keys(FILTERS) as FilterName[];

/** The filters that take several values, any of which will do. */
const CHOICES = ["status", "outcome", "job"] as const;
export type Choice = (typeof CHOICES)[number];

export type ListQuery = Partial<Record<FilterName | "q" | "project" | "pinned" | "cursor", string>> &
  Record<Choice, string[]> & { sort: string };

const IS_VALID: Record<FilterType, (value: string) => boolean> = {
  text: () => true,
  time: (value) => /^\d{4}-\d\d-\d\d/.test(value) && !Number.isNaN(Date.parse(value)),
  number: (value) => Number.isFinite(Number(value)),
  "yes-no": (value) => value === "true" || value === "false",
};

/** A damaged parameter is left out, so the list still opens. */
export function readQuery(search: string): ListQuery {
  const params = new URLSearchParams(search);
  const sort = params.get("sort") ?? "";
  const query: ListQuery = {
    status: STATUSES.filter((status) => params.getAll("status").includes(status)),
    outcome: [NOT_PASSED, ...OUTCOMES].filter((outcome) => params.getAll("outcome").includes(outcome)),
    job: [...new Set(params.getAll("job"))].filter(Boolean),
    sort: SORTS.test(sort) ? sort : DEFAULT_SORT,
  };
  for (const name of ["q", "project", "cursor"] as const) query[name] = params.get(name) || undefined;
  if (params.get("pinned") === "true") query.pinned = "true";
  for (const name of FILTER_NAMES) {
    const value = params.get(name);
    if (value && IS_VALID[FILTERS[name].type](value)) query[name] = value;
  }
  return query;
}

export const isNarrowed = (query: ListQuery): boolean =>
  Boolean(
    query.q || query.pinned || CHOICES.some((name) => query[name].length) || FILTER_NAMES.some((name) => query[name]),
  );

/** Another list begins at its first page. */
export const changeQuery = (changes: ParamChanges, push = true): void =>
  setParams({ ...changes, cursor: null }, { push });

export const clearFilters = (): void =>
  changeQuery(Object.fromEntries(["q", "pinned", ...CHOICES, ...FILTER_NAMES].map((name) => [name, null])));
