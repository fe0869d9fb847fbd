import { displayName } from "../../model/format";
import type { NodeIndex } from "../../model/tree";
import { useExplorer } from "../../trace/context";
import { NodeIcon } from "../../ui/NodeIcon";

export function NodeLink({ node }: { node: NodeIndex }) {
  const { tree, select } = useExplorer();
  return (
    <button type="button" className="node-link" onClick={() => select(tree.keys[node], { jump: true })}>
      <NodeIcon kind={tree.kind(node)} category={tree.category(node)} />
      <span className="truncate">{displayName(tree.name(node))}</span>
    </button>
  );
}
