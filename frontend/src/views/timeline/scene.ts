/** All that the timeline draws from, worked out once for each change and not for each frame. */
import { useMemo } from "react";
import { Axis, idleGaps } from "../../model/axis";
import { type CriticalPath, criticalPath } from "../../model/criticalPath";
import { durationBetween } from "../../model/format";
import { buildRows, FOLDED, type Folding, type Rows } from "../../model/rows";
import { layOut, type Spans } from "../../model/spans";
import { NONE, type NodeIndex, type Tree } from "../../model/tree";
import { countBeneath, isError } from "../../model/walk";
import { useExplorer } from "../../trace/context";
import { useFromTree } from "../../trace/useExplorerState";
import { useParam } from "../../ui/router";
import { useListed } from "./MinorLines";

export const ROW_PX = 24;

export interface Scene {
  tree: Tree;
  rows: Rows;
  spans: Spans;
  /** Where among the spans the run starts. Offsets are shown from here. */
  zero: number;
  axis: Axis;
  squeezed: boolean;
  path: CriticalPath | null;
  /** The marks that a run or a folded row stands for. */
  marksIn(row: number): NodeIndex[];
  /** Their times, sorted. */
  markTimes(row: number): Float64Array;
  errorsBeneath(node: NodeIndex): number;
  hitsBeneath(node: NodeIndex): number;
  /** The title of each trace on a session's page, by its root's key. */
  titles: Map<string, string | null>;
}

const NO_TIMES = new Float64Array(0);

function lazy<T>(make: () => (node: NodeIndex) => T): (node: NodeIndex) => T {
  let made: ((node: NodeIndex) => T) | undefined;
  return (node) => {
    made ??= make();
    return made(node);
  };
}

function useSpans(): Spans {
  const { tree, overview, totals } = useExplorer();
  const anyRunning = totals.status === "running";
  // As text, so that an overview which says nothing new lays nothing out again.
  const stopped = useMemo(
    () => JSON.stringify(overview.traces.filter((trace) => trace.status !== "running").map((trace) => trace.root)),
    [overview],
  );
  return useFromTree(tree, () => {
    const roots = new Set<string>(JSON.parse(stopped));
    return layOut(tree, (top) => anyRunning && !roots.has(tree.keys[top]));
  }, [stopped, anyRunning]);
}

/**
 * Gaps are squeezed on request, and unasked where they would leave the work no room: beside a stray mark far outside
 * the run, and between the turns of a coding session.
 */
function useSqueezed(spans: Spans): boolean {
  const { tree, totals } = useExplorer();
  const [choice] = useParam("gaps");
  const hasTurns = useFromTree(tree, () => tree.codes.category.includes(tree.codeOf("turn")));
  const dwarfed = spans.extent > 10 * (durationBetween(totals.start, totals.last) || Number.NaN);
  const unasked = totals.status !== "running" && (dwarfed || hasTurns);
  return spans.timed && (choice === "squeeze" || (choice !== "keep" && unasked));
}

export function useScene(folding: Folding): Scene {
  const { tree, selected, filters, search, overview, zero: began } = useExplorer();
  const passes = useListed();
  const showPath = useParam("path")[0] === "critical";
  const spans = useSpans();
  const zero = began - spans.first || 0;
  const squeezed = useSqueezed(spans);
  const axis = useMemo(() => new Axis(squeezed ? idleGaps(tree, spans) : [], spans.extent), [tree, spans, squeezed]);
  const path = useMemo(() => (showPath && spans.timed ? criticalPath(tree, spans) : null), [tree, spans, showPath]);
  const also = passes && selected !== NONE && !passes[selected] ? selected : NONE;
  const rows = useFromTree(tree, () => {
    return buildRows(tree, folding, { passes, also, focus: tree.indexOfKey(filters.focus), hide: filters.hide });
  }, [folding, passes, also]);
  const errorsBeneath = useFromTree(tree, () => lazy(() => countBeneath(tree, (node) => isError(tree, node))));
  const { hits } = search;
  const hitsBeneath = useFromTree(tree, () => {
    return hits ? lazy(() => countBeneath(tree, (node) => hits[node])) : () => 0;
  }, [hits]);
  const { traces } = overview;
  const titles = useMemo(() => new Map(traces.length > 1 ? traces.map((t) => [t.root, t.title]) : []), [traces]);

  return useMemo(() => {
    const markCode = tree.codeOf("mark");
    const marksIn = (row: number): NodeIndex[] => {
      const run = rows.runs.get(row);
      if (run) return run;
      const [marks, top] = [[] as NodeIndex[], rows.node[row]];
      for (const node of tree.subtree(top).subarray(1)) {
        if (tree.codes.kind[node] === markCode && (!passes || passes[node])) marks.push(node);
      }
      return marks;
    };
    const times = new Map<number, Float64Array>();
    const markTimes = (row: number): Float64Array => {
      if (rows.state[row] !== FOLDED && !rows.runs.has(row)) return NO_TIMES;
      if (!times.has(row)) {
        const all = marksIn(row).map((mark) => spans.from[mark]);
        times.set(row, new Float64Array(all.filter(Number.isFinite)).sort());
      }
      return times.get(row) ?? NO_TIMES;
    };
    return { tree, rows, spans, zero, axis, squeezed, path, marksIn, markTimes, errorsBeneath, hitsBeneath, titles };
  }, [tree, rows, spans, zero, axis, squeezed, path, passes, errorsBeneath, hitsBeneath, titles]);
}
