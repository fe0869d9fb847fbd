"""Finds text in names and payloads, as a person sees it: in any letter case, and whatever JSON escaped.

There is no index, since one would triple the time of every write. The stored bytes are looked through first, and only
the records that may hold the text are decoded.
"""

from collections.abc import Iterator

from traces.formats.forms import FORMS
from traces.formats.needle import Needle
from traces.store import rows, sql
from traces.store.subjects import Subject
from traces.store.text import from_column

_NODES_AT_ONCE = 2000


def _pages(subject: Subject) -> Iterator[list[sql.Row]]:
    statement = "SELECT key, id, name FROM traces_node WHERE trace_id IN ?*"
    found = sql.run(statement, subject.trace_ids)
    return sql.chunks((row for row in found if subject.only is None or row[1] in subject.only), _NODES_AT_ONCE)


def search(subject: Subject, text: str) -> set[int]:
    """The ids of the nodes that hold `text`."""
    needle = Needle(text)
    hits: set[int] = set()
    statement = f"SELECT {rows.RECORD_COLUMNS} FROM traces_record r WHERE r.project_id = ? AND r.key IN ?*"
    for page in _pages(subject):
        unmatched = {}
        for key, node_id, name in page:
            if needle.in_text(from_column(name)):
                hits.add(node_id)
            else:
                unmatched[key] = node_id
        for row in sql.run(statement, subject.project.pk, list(unmatched)):
            node_id, form = unmatched[row[1]], FORMS[row[2]]
            if node_id in hits or form.binary or not needle.may_be_in(rows.unpack(row[-2], row[-1])):
                continue
            if needle.in_record(rows.to_record(row)):
                hits.add(node_id)
    return hits
