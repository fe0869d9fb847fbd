"""The order of siblings and of a whole tree, and the flags that follow from time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from traces.tree.nodes import Flag, Node
from traces.tree.times import MILLISECOND


def sibling_order(node: Node) -> tuple[int, int, str]:
    return node.at, node.position, node.key


def root_order(node: Node) -> tuple[bool, int, int, int, str]:
    """The least of a trace's top-level nodes is its root: a scope before a mark, a seen one before an inferred."""
    return node.kind != "scope", node.flags & Flag.INFERRED, node.at, node.position, node.key


def walk(nodes: Iterable[Node]) -> Iterator[tuple[Node, int]]:
    """Each node with its depth, in tree order. A node whose parent is not among `nodes` stands at the top."""
    ordered = sorted(nodes, key=sibling_order, reverse=True)
    present = {node.id for node in ordered}
    children: defaultdict[int | None, list[Node]] = defaultdict(list)
    for node in ordered:
        children[node.parent_id if node.parent_id in present else None].append(node)
    stack = [(node, 0) for node in children[None]]
    while stack:
        node, depth = stack.pop()
        yield node, depth
        if node.id in children:
            stack += [(child, depth + 1) for child in children[node.id]]


def timing_flags(mark: Node, parent: Node) -> int:
    """LATE or EARLY, if the mark is stamped outside its parent."""
    if mark.kind != "mark" or mark.start is None:
        return 0
    if parent.start is not None and mark.start < parent.start:
        return Flag.EARLY
    slack = MILLISECOND if parent.flags & Flag.COARSE else 0
    return Flag.LATE if parent.end is not None and mark.start > parent.end + slack else 0
