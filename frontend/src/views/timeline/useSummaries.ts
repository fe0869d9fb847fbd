import type { Schemas } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { NONE, type NodeIndex } from "../../model/tree";
import { useExplorer } from "../../trace/context";

/** Rows that only scroll past ask for nothing. */
const PAUSE_MS = 60;
const MOST_AT_ONCE = 500;

/** A large trace comes without its summaries. This puts those of the nodes in view into the tree. */
export function useSummaries(inView: Iterable<NodeIndex>): void {
  const { source, tree, epoch } = useExplorer();
  const lacking = [...inView].filter((node) => !tree.summaries.has(node)).slice(0, MOST_AT_ONCE);
  const ids = lacking.map((node) => tree.ids[node]).join(" ");
  // A row is whole without its summary, so a failure is not shown.
  useLoad(ids ? `${epoch} ${ids}` : null, async (signal) => {
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    const { entries } = await source.get<Schemas["Summaries"]>("summaries", { ids }, { signal });
    for (const [id, summary] of entries) {
      const node = tree.indexOfId(id);
      if (node !== NONE && !tree.summaries.has(node)) tree.summaries.set(node, summary);
    }
  });
}
