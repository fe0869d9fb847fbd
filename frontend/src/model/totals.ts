/** The figures at the head of a page: one trace's own, or a session's traces added up. */
import type { Trace, TraceStatus, Usage } from "../api/types";
import type { NodeIndex, Tree } from "./tree";
import { added } from "./usage";

export interface Totals {
  status: TraceStatus;
  start: string | null;
  /** The end, or the latest time so far. */
  last: string | null;
  nodes: number;
  calls: number;
  errors: number;
  marks: number;
  usage: Usage;
}

const MOST_TELLING_FIRST: TraceStatus[] = ["running", "incomplete", "error"];

/** The model calls of a subtree added up, as a trace's totals are: copied context is left out. */
export function usageBeneath(tree: Tree, top: NodeIndex): Usage {
  const usages: Usage[] = [];
  const llm = tree.codeOf("llm");
  for (const node of tree.subtree(top)) {
    const usage = tree.codes.category[node] === llm && tree.usage(node);
    if (usage && !tree.flags(node).includes("copied")) usages.push(usage);
  }
  return added(usages);
}

export function totalsOf(traces: readonly Trace[]): Totals {
  const sum = (read: (trace: Trace) => number) => traces.reduce((total, trace) => total + read(trace), 0);
  // The server writes every time in one zone and at one length, so they sort as text.
  const times = (read: (trace: Trace) => string | null) =>
    traces
      .map(read)
      .filter((time) => time !== null)
      .sort();
  return {
    status: MOST_TELLING_FIRST.find((status) => traces.some((trace) => trace.status === status)) ?? "ok",
    start: times((trace) => trace.start)[0] ?? null,
    last: times((trace) => trace.end ?? trace.last).at(-1) ?? null,
    nodes: sum((trace) => trace.node_count),
    calls: sum((trace) => trace.call_count),
    errors: sum((trace) => trace.error_count),
    marks: sum((trace) => trace.mark_count),
    usage: added(traces.map((trace) => trace.usage)),
  };
}

/** What a file states for one figure, if that is not what its calls add up to. */
export function statedApart(stated: Usage | null | undefined, summed: Usage, field: keyof Usage): number | null {
  const [claim, sum] = [stated?.[field], summed[field]];
  // Sums of costs differ in their last bits with the order of adding.
  return claim == null || (sum != null && Math.abs(claim - sum) < 1e-6) ? null : claim;
}
