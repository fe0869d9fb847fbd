"""A subject as the writers of exports read it."""

from array import array
from collections.abc import Iterator

from traces.formats.atof.events import ATOF
from traces.formats.export.run import Run
from traces.formats.records import Record
from traces.store import conversation, reading, rows, sql, subjects
from traces.store.subjects import Subject
from traces.tree.nodes import Node

_NODES_AT_ONCE = 20_000
_RECORDS_AT_ONCE = 250
_OF_NODES = "FROM traces_node n CROSS JOIN traces_record r WHERE r.project_id = n.project_id AND r.key = n.key"


def part(subject: Subject, key: str) -> Subject:
    """The subtree of one of the subject's nodes."""
    root = reading.node(subject, key)
    return subjects.subtree_subject(subject.project, root.key, "share" if subject.kind == "share" else "trace")


def afresh(subject: Subject) -> Subject:
    """The subject as it stands now, and no wider than its root."""
    first = subject.traces[0]
    if subject.kind == "session":
        return subjects.session_subject([subject.project], first.session or "")
    return subjects.subtree_subject(subject.project, first.root, subject.kind)


def _atof_events(subject: Subject) -> Iterator[Record]:
    ids = array("q")
    for chunk in sql.chunks(reading.tree_order(subject), _NODES_AT_ONCE):
        ids.extend(
            row[0] for row in sql.run(f"SELECT r.id {_OF_NODES} AND n.id IN ?* AND r.form = ?", chunk, ATOF.name)
        )
    statement = f"SELECT {rows.RECORD_COLUMNS} FROM traces_record r WHERE r.id IN ?* ORDER BY r.id"
    for chunk in sql.chunks(sorted(ids), _RECORDS_AT_ONCE):
        yield from map(rows.to_record, sql.run(statement, chunk))


def _other_records(subject: Subject) -> Iterator[tuple[Node, list[Record]]]:
    if sql.run(f"SELECT 1 {_OF_NODES} AND n.trace_id IN ?* AND r.form <> ? LIMIT 1", subject.trace_ids, ATOF.name):
        yield from reading.with_records(subject, reading.in_tree_order(subject))


def run_of(subject: Subject) -> Run:
    return Run(
        traces=subject.traces,
        session=None if subject.kind == "share" else subject.traces[0].session,
        payloads=lambda: reading.with_payloads(subject, reading.in_tree_order(subject)),
        steps=lambda: conversation.steps(subject),
        atof_events=lambda: _atof_events(subject),
        other_records=lambda: _other_records(subject),
    )
