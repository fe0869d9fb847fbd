"""Finds text in names and payloads, as a person sees it: in any letter case, and whatever JSON escaped.

There is no index, since one would slow every write several times over. The database sifts the plain bodies, the bytes
of the others are looked through here, and only what is still in doubt is decoded.
"""

from collections.abc import Collection

from django.db.models import QuerySet

from traces.formats.forms import FORMS
from traces.formats.search_term import SearchTerm
from traces.models import Trace
from traces.store import reading, rows, sql
from traces.store.across.groups import in_groups
from traces.store.subjects import Subject
from traces.store.text import from_column

_NODES_AT_ONCE = 100


def _in_records(node_ids: list[int], term: SearchTerm) -> set[int]:
    like = "CAST(r.body AS TEXT) LIKE ?" if sql.is_sqlite() else "encode(r.body, 'escape') ILIKE ?"
    in_context = "lower(r.context) LIKE ?"  # an OTLP record's resource is there
    statement = f"""SELECT n.id, r.id, r.form, r.packed, {reading.BODY_UNLESS_LARGE}, {in_context} FROM
        traces_node n CROSS JOIN traces_record r WHERE n.id IN ?* AND r.project_id = n.project_id AND r.key = n.key
        AND (r.packed <> {rows.PLAIN} OR (? AND {like}) OR {in_context})"""
    found: set[int] = set()
    doubtful = {}
    pattern = f"%{term.run}%"
    candidates = sql.run(statement, pattern, node_ids, term.text.isascii(), pattern, pattern)
    for node_id, record_id, form, packed, body, is_in_context in candidates:
        if node_id not in found and not FORMS[form].binary:
            if body is None:
                text = b"".join(record.body for record in reading.records_by_id([record_id]))
            else:
                text = rows.unpack(packed, body)
            verdict = term.in_body(FORMS[form], text)
            if verdict:
                found.add(node_id)
            elif verdict is None or is_in_context:
                doubtful[record_id] = node_id
    unsettled = sorted(record_id for record_id, node_id in doubtful.items() if node_id not in found)
    for record in reading.records_by_id(unsettled):
        if doubtful[record.id] not in found and term.in_record(record):
            found.add(doubtful[record.id])
    return found


def search(subject: Subject, text: str) -> set[int]:
    """The ids of the nodes that hold `text`."""
    term = SearchTerm(text)
    joined = "group_concat(id)" if sql.is_sqlite() else "string_agg(id::text, ',')"
    by_name = f"SELECT name, {joined} FROM traces_node WHERE trace_id IN ?* GROUP BY name"
    named: set[int] = set()
    others: set[int] = set()
    for name, ids in sql.run(by_name, subject.trace_ids):
        (named if term.in_text(from_column(name)) else others).update(map(int, ids.split(",")))
    if subject.only is not None:
        named &= subject.only
        others &= subject.only
    return named.union(*(_in_records(page, term) for page in sql.chunks(sorted(others), _NODES_AT_ONCE)))


def traces_holding(traces: QuerySet[Trace], texts: Collection[str]) -> set[int]:
    """The ids of those of `traces` that have a node with any of the texts."""
    hits = (list(search(group, text)) for group in in_groups(traces) for text in texts)
    statement = "SELECT DISTINCT trace_id FROM traces_node WHERE id IN ?*"
    return {trace_id for ids in hits for (trace_id,) in sql.run(statement, ids)}
