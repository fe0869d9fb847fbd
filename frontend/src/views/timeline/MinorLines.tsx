/** The lines of an agent's log that tell little get no rows until somebody asks, filters, or finds them. */
import { applyFilters, NO_FILTERS } from "../../model/filters";
import { plural } from "../../model/format";
import type { Tree } from "../../model/tree";
import { useExplorer } from "../../trace/context";
import { useFromTree } from "../../trace/useExplorerState";
import { Button } from "../../ui/Button";
import { useParam } from "../../ui/router";

/** 1 for each minor node, by index. Null if there is none. */
function minorIn(tree: Tree): Uint8Array | null {
  const mayHaveSome = tree.strings.some((text) => text?.endsWith("minor"));
  return mayHaveSome ? applyFilters(tree, { ...NO_FILTERS, flag: ["minor"] }) : null;
}

/** 1 for each node that the timeline lists, by index. Null if it lists all. */
export function useListed(): Uint8Array | null {
  const { tree, passes, search } = useExplorer();
  const asked = useParam("minor")[0] === "1";
  return useFromTree(tree, () => {
    if (passes || asked) return passes;
    return minorIn(tree)?.map((isMinor, node) => Number(!isMinor || search.hits?.[node] === 1)) ?? null;
  }, [passes, asked, search.hits]);
}

export function MinorLinesButton() {
  const { tree, passes } = useExplorer();
  const [asked, ask] = useParam("minor");
  const count = useFromTree(tree, () => minorIn(tree)?.reduce((sum, isMinor) => sum + isMinor, 0));
  if (!count || passes) return null;
  return (
    <Button variant="quiet" small onClick={() => ask(asked === "1" ? null : "1")}>
      {asked === "1" ? "Hide" : "Show"} {plural(count, "minor line")}
    </Button>
  );
}
