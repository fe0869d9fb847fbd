/** What the three views show, as the URL holds it. Filters have the names that the API gives them. */
import { withQuery } from "../../api/http";
import type { Outcome } from "../../api/types";
import { FINDING_KINDS } from "../../model/findings";
import { type ParamChanges, setParams } from "../../ui/router";

export const PAGE_SIZE = 50;
export const DEFAULT_SORT = "-received";
export const NOT_PASSED = "not_passed";
export const OUTCOMES: readonly Outcome[] = ["passed", "partial", "failed", "crashed", "unfinished"];
export const PROPERTY = "property.";
export const NODE_DATA = "node.data.";
const SORTS = /^-?(received|name|agent|task|job|outcome|start|duration|nodes|marks|(all_)?errors|tokens|cost|reward)$/;

export type View = "runs" | "summary" | "nodes";
export type Filters = Record<string, string[]>;

export interface FilterKind {
  label: string;
  /** The server offers the values of one that has no type. */
  type?: "text" | "time" | "number" | "yes-no";
  among?: readonly string[];
  /** The menu of filters leaves it out: a link or another control sets it. */
  unlisted?: boolean;
}

export const FILTERS: Record<string, FilterKind> = {
  project: { label: "Project", unlisted: true },
  q: { label: "Name has", type: "text", unlisted: true },
  job: { label: "Job" },
  task: { label: "Task" },
  outcome: { label: "Outcome", among: [NOT_PASSED, ...OUTCOMES] },
  status: { label: "Status", among: ["running", "incomplete", "error", "ok"] },
  finding: { label: "Finding", among: FINDING_KINDS },
  label: { label: "Label" },
  agent: { label: "Agent" },
  model: { label: "Model" },
  session: { label: "Session" },
  tool: { label: "Called the tool" },
  mark: { label: "Has the mark" },
  error_type: { label: "Has the error" },
  text: { label: "Holds the text", type: "text" },
  since: { label: "Started from", type: "time" },
  until: { label: "Started before", type: "time" },
  min_reward: { label: "Reward at least", type: "number" },
  max_reward: { label: "Reward at most", type: "number" },
  exception: { label: "Raised an exception", type: "yes-no" },
  pinned: { label: "Pinned", type: "yes-no" },
  without: { label: "Has no", type: "text", unlisted: true },
  "node.kind": { label: "Node kind" },
  "node.category": { label: "Node category" },
  "node.name": { label: "Node name" },
  "node.tool": { label: "Node tool" },
  "node.model": { label: "Node model" },
  "node.status": { label: "Node status" },
  "node.severity": { label: "Node severity" },
  "node.error": { label: "Node is an error", type: "yes-no" },
  "node.error_type": { label: "Node error" },
  "node.text": { label: "Node text", type: "text" },
  "node.since": { label: "Node from", type: "time" },
  "node.until": { label: "Node before", type: "time" },
  "node.without": { label: "Node has no", type: "text", unlisted: true },
  "node.counted": { label: "Counts in totals", type: "yes-no", unlisted: true },
};

export function kindOf(name: string): FilterKind | undefined {
  if (name.startsWith(PROPERTY) && name !== PROPERTY) return { label: name.slice(PROPERTY.length) };
  if (name.startsWith(NODE_DATA) && name !== NODE_DATA) return { label: name.slice("node.".length) };
  return Object.hasOwn(FILTERS, name) ? FILTERS[name] : undefined;
}

function isValid({ type, among }: FilterKind, value: string): boolean {
  if (type === "time") return /^\d{4}-\d\d-\d\d/.test(value) && !Number.isNaN(Date.parse(value));
  if (type === "number") return value !== "" && Number.isFinite(Number(value));
  if (type === "yes-no") return value === "true" || value === "false";
  return among ? among.includes(value) : value !== "";
}

export const isOnNodes = (name: string): boolean => name.startsWith("node.");

const only = (filters: Filters, keep: (name: string) => boolean): Filters =>
  Object.fromEntries(Object.entries(filters).filter(([name]) => keep(name)));

export const selectionOf = (filters: Filters): Filters => only(filters, (name) => !isOnNodes(name));

export interface ListQuery {
  view: View;
  /** Whether the view is of nodes. If not, `filters` has none on nodes. */
  ofNodes: boolean;
  filters: Filters;
  sort: string;
  cursor: string | undefined;
}

/** A damaged parameter is left out, so the page still opens. */
export function readQuery(search: string): ListQuery {
  const params = new URLSearchParams(search);
  const [asked, sort] = [params.get("view"), params.get("sort") ?? ""];
  const view = asked === "summary" || asked === "nodes" ? asked : "runs";
  const ofNodes = view === "nodes" || (view === "summary" && params.get("of") === "nodes");
  const filters: Filters = {};
  for (const name of params.keys()) {
    const kind = kindOf(name);
    if (!kind || (isOnNodes(name) && !ofNodes)) continue;
    // A payload's field may be an empty text.
    const values = [...new Set(params.getAll(name))].filter(
      (each) => name.startsWith(NODE_DATA) || isValid(kind, each),
    );
    if (values.length) filters[name] = values;
  }
  const cursor = params.get("cursor") || undefined;
  return { view, ofNodes, filters, sort: SORTS.test(sort) ? sort : DEFAULT_SORT, cursor };
}

export const isNarrowed = (filters: Filters): boolean => Object.keys(filters).some((name) => name !== "project");

/** Another list begins at its first page. */
export const changeQuery = (changes: ParamChanges, push = true): void =>
  setParams({ ...changes, cursor: null }, { push });

export const clearFilters = (filters: Filters): void =>
  changeQuery(Object.fromEntries(Object.keys(filters).flatMap((name) => (name === "project" ? [] : [[name, null]]))));

export const viewUrl = (view: View, params: Record<string, string | readonly string[] | null | undefined>): string =>
  withQuery("/", { view: view === "runs" ? null : view, ...params });

/** The list of the runs that some filters select, or of the nodes if any filter is on those. */
export const listUrl = (filters: Filters): string =>
  viewUrl(Object.keys(filters).some(isOnNodes) ? "nodes" : "runs", filters);

/** The same selection in another view. A search of payloads goes along, as one of runs or of nodes. */
export function switchUrl(view: View, filters: Filters): string {
  const { text, "node.text": nodeText, ...rest } = filters;
  if (view === "runs") return viewUrl(view, { ...selectionOf(rest), text: text ?? nodeText });
  if (view === "nodes") return viewUrl(view, nodeText ? filters : { ...rest, "node.text": text });
  return viewUrl(view, { ...filters, of: Object.keys(filters).some(isOnNodes) ? "nodes" : null });
}
