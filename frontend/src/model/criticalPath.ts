/**
 * The work that set a run's length. From the end of a scope it walks back through the children that finish last.
 *
 *     parent  [#==========##====#]      # is the parent's own time
 *     a        [##########]
 *     b           [====]                hidden behind a, so not on the path
 *     c                    [####]
 */
import { Shape, type Spans } from "./spans";
import { NONE, type NodeIndex, type Tree } from "./tree";

/** For each scope on the path, the stretches that are its own: from, to, from, to, … in rising order. */
export type CriticalPath = Map<NodeIndex, number[]>;

export function criticalPath(tree: Tree, spans: Spans): CriticalPath {
  const { from, to, shape } = spans;
  const lasts = (node: NodeIndex) =>
    to[node] > from[node] && shape[node] !== Shape.within && tree.kind(node) === "scope";
  const path: CriticalPath = new Map();
  const pending = tree
    .children(NONE)
    .filter(lasts)
    .map((node) => ({ node, begin: from[node], end: to[node] }));

  for (let next = pending.pop(); next; next = pending.pop()) {
    const { node, begin, end } = next;
    const finish = (child: NodeIndex) => Math.min(to[child], end);
    const children = tree.children(node).filter(lasts);
    children.sort((a, b) => (finish(a) === finish(b) ? from[a] - from[b] : finish(b) - finish(a)));
    const own: number[] = [];
    let reached = end;
    for (const child of children) {
      if (finish(child) > reached || from[child] >= reached || finish(child) <= begin) continue;
      if (finish(child) < reached) own.push(reached, finish(child));
      reached = Math.max(from[child], begin);
      pending.push({ node: child, begin: reached, end: finish(child) });
    }
    if (begin < reached) own.push(reached, begin);
    path.set(node, own.reverse());
  }
  return path;
}
