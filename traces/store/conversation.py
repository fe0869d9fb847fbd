"""A subject's conversation, any stretch of it at a time."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from traces.store import reading, sql
from traces.store.subjects import Subject
from traces.tree.transcript import Outline, Passage, Transcript


@lru_cache(maxsize=4)
def _outline(trace_ids: tuple[int, ...], only: frozenset[int] | None, _state: tuple[int, int]) -> Outline:
    statement = """SELECT id, parent_id, CASE kind WHEN 'message' THEN kind ELSE category END, name FROM traces_node
        WHERE trace_id IN ?* AND kind <> 'mark' ORDER BY at, position, key"""
    return Outline(row for row in sql.run(statement, list(trace_ids)) if only is None or row[0] in only)


def steps(subject: Subject, ids: Iterable[int] | None = None) -> Iterator[Passage]:
    """What these nodes add to the conversation. Without `ids`, every node in tree order, marks included."""
    outline = _outline(tuple(subject.trace_ids), subject.only, (subject.version, subject.traces[0].received))
    transcript = Transcript(
        outline, lambda wanted: reading.with_payloads(subject, reading.nodes_by_id(subject, wanted))
    )
    return transcript.steps(reading.tree_order(subject) if ids is None else ids)
