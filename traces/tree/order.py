"""The order of siblings and of a whole tree, and the flags that follow from time."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from traces.tree.nodes import Flag, Node
from traces.tree.times import MILLISECOND


def sibling_order(node: Node) -> tuple[int, int, str]:
    return node.at, node.position, node.key


def root_order(node: Node) -> tuple[bool, int, int, int, str]:
    """The least of a trace's top-level nodes is its root: a scope before a mark, a seen one before an inferred."""
    return node.kind != "scope", node.flags & Flag.INFERRED, node.at, node.position, node.key


def depth_first(links: Iterable[tuple[int, int | None]], top: int | None = None) -> Iterator[tuple[int, int]]:
    """Each id beneath `top` with its depth, in tree order. `links` are (id, parent's id), in sibling order."""
    children: defaultdict[int | None, list[int]] = defaultdict(list)
    for child, parent in links:
        children[parent].append(child)
    levels = [iter(children[top])]
    while levels:
        for child in levels[-1]:
            yield child, len(levels) - 1
            if child in children:
                levels.append(iter(children[child]))
                break
        else:
            levels.pop()


def walk(nodes: Iterable[Node]) -> Iterator[tuple[Node, int]]:
    """Each node with its depth, in tree order. A node whose parent is not among `nodes` stands at the top."""
    by_id = {node.id: node for node in sorted(nodes, key=sibling_order)}
    links = ((node.id, node.parent_id if node.parent_id in by_id else None) for node in by_id.values())
    return ((by_id[node_id], depth) for node_id, depth in depth_first(links))


def host_run(orphan: Node, runs: Sequence[Node]) -> Node:
    """The run that an orphan mark joins: the last to start before it, else the first. `runs` are in sibling order."""
    return runs[max(bisect(runs, sibling_order(orphan), key=sibling_order) - 1, 0)]


def timing_flags(mark: Node, parent: Node) -> int:
    """LATE or EARLY, if the mark is stamped outside its parent."""
    if mark.kind != "mark" or mark.start is None:
        return 0
    if parent.start is not None and mark.start < parent.start:
        return Flag.EARLY
    slack = MILLISECOND if parent.flags & Flag.COARSE else 0
    return Flag.LATE if parent.end is not None and mark.start > parent.end + slack else 0
