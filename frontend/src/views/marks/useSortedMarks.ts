import { useMemo, useReducer } from "react";
import { useLoad } from "../../api/useLoad";
import type { NodeIndex } from "../../model/tree";
import { useExplorer } from "../../trace/context";
import { needsPayloads, type Sort, sortMarks, sortText } from "./sorting";
import { markRows } from "./table";

/** A column of payloads is read once for every mark, and then only for those that arrive or change. */
export function useSortedMarks(marks: Int32Array, sort: Sort) {
  const { source, tree, complete, filters } = useExplorer();
  const { column } = sort;
  const held = useMemo(() => new Map<NodeIndex, { text: string; changed: number }>(), [tree, column]);
  const [, redraw] = useReducer((count: number) => count + 1, 0);

  async function load(signal: AbortSignal) {
    const changed = tree.changed.slice();
    const stale = marks.filter((node) => held.get(node)?.changed !== changed[node]);
    for await (const batch of markRows(source, tree, stale, column === "payload" ? [] : [column], signal)) {
      for (const [node, row] of batch) {
        held.set(node, { text: sortText(row, sort), changed: changed[node] });
      }
      redraw();
    }
    return { held };
  }
  const identity = needsPayloads(sort) && complete ? JSON.stringify([column, filters]) : null;
  const { data, error } = useLoad(identity, load, marks);
  const isSorted = !needsPayloads(sort) || data?.held === held;
  const sorted = useMemo(
    () => (isSorted ? sortMarks(tree, marks, sort, (node) => held.get(node)?.text ?? "") : marks),
    [tree, marks, sort, isSorted, data, held],
  );
  return { sorted, isSorted, read: held.size, error };
}
