import { useEffect, useReducer } from "react";
import type { Schemas } from "../../api/types";
import { NONE, type NodeIndex } from "../../model/tree";
import { useExplorer } from "../../trace/context";

/** Rows that only scroll past ask for nothing. */
const PAUSE_MS = 60;
const MOST_AT_ONCE = 500;

/** A large trace comes without its summaries. This puts those of the nodes in view into the tree. */
export function useSummaries(inView: Iterable<NodeIndex>): void {
  const { source, tree, connection } = useExplorer();
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const lacking = [...inView].filter((node) => !tree.summaries.has(node)).slice(0, MOST_AT_ONCE);
  const ids = lacking.map((node) => tree.ids[node]).join(" ");
  useEffect(() => {
    if (!ids) return;
    const abort = new AbortController();
    async function load() {
      const { entries } = await source.get<Schemas["Summaries"]>("summaries", { ids }, { signal: abort.signal });
      for (const [id, summary] of entries) {
        const node = tree.indexOfId(id);
        if (node !== NONE && !tree.summaries.has(node)) tree.summaries.set(node, summary);
      }
      redraw();
    }
    // A row is whole without its summary, and asks again when the connection is back.
    const timer = setTimeout(() => load().catch(() => {}), PAUSE_MS);
    return () => {
      clearTimeout(timer);
      abort.abort();
    };
  }, [ids, tree, connection]);
}
