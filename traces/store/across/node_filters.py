"""The filters on nodes. The database applies those on facts, and the rest need a node's content."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from traces.store import reading, search, sql
from traces.store.subjects import Subject
from traces.store.text import to_column
from traces.tree.nodes import Json, Node, Payload
from traces.tree.readable import as_text, found_at

ON_FACTS: Final = ("kind", "category", "name", "tool", "model", "status", "severity")


def field_at(payload: Payload, path: str) -> Iterator[Json]:
    """What `data.PATH` names: a field of a mark's or a message's data, else of a scope's input, else of its output."""
    for holder in (payload.data, payload.input, payload.output):
        yield from found_at(holder, path)


def is_among(value: Json, wanted: Collection[str]) -> bool:
    """Text is compared as it is, and any other value as JSON, with 2 and 2.0 alike."""
    if type(value) is float and value.is_integer() and str(int(value)) in wanted:
        return True
    return as_text(value) in wanted or (type(value) is int and f"{value}.0" in wanted)


@dataclass(frozen=True, kw_only=True)
class NodeFilters:
    """The values of one filter are alternatives, and filters narrow each other."""

    facts: Mapping[str, Collection[str]] = field(default_factory=dict)
    """By the names in ON_FACTS."""
    text: Collection[str] = ()
    data: Mapping[str, Collection[str]] = field(default_factory=dict)
    """By path."""

    def __bool__(self) -> bool:
        return bool(self.facts or self.text or self.data)

    def where(self) -> tuple[str, list[object]]:
        """The filters on facts, as a condition for `sql.run` that calls the table `n`, and its values."""
        conditions = [f'n."{name}" IN ?*' for name in ON_FACTS if name in self.facts]
        conditions += ["n.kind = 'scope'"] if "status" in self.facts else []
        values: list[object] = [list(map(to_column, self.facts[name])) for name in ON_FACTS if name in self.facts]
        return " AND ".join(conditions) or "1 = 1", values

    def has_data(self, payload: Payload) -> bool:
        return all(
            any(is_among(value, wanted) for value in field_at(payload, path)) for path, wanted in self.data.items()
        )

    def candidates(self, subject: Subject) -> list[sql.Row]:
        """The nodes that pass all filters but those on data, each as its id, its trace's, and its `sibling_order`."""
        condition, values = self.where()
        statement = f"SELECT id, trace_id, at, position, key FROM traces_node n WHERE trace_id IN ?* AND {condition}"
        hits = set[int]().union(*(search.search(subject, text) for text in self.text)) if self.text else subject.only
        if hits is None:
            return sql.run(statement, subject.trace_ids, *values)
        return sql.run(f"{statement} AND id IN ?*", subject.trace_ids, *values, list(hits)) if hits else []

    def passing(self, subject: Subject, ids: Iterable[int]) -> Iterator[Node]:
        """Those of some candidates that pass the filters on data too. It reads no more than is taken from it."""
        nodes = reading.nodes_by_id(subject, ids)
        if not self.data:
            return nodes
        return (node for node, payload in reading.with_payloads(subject, nodes) if self.has_data(payload))

    def in_tree_order(self, subject: Subject) -> Sequence[int]:
        """The ids of the candidates."""
        if not self.facts and not self.text:
            return reading.tree_order(subject)
        return reading.tree_order_of(subject, {node_id for node_id, *_ in self.candidates(subject)})
