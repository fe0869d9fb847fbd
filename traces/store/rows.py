"""Records, nodes and summaries, to and from their rows."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable

import zstandard
from msgspec.structs import astuple

from traces.formats.jsontext import is_plain, loads
from traces.formats.records import Record
from traces.store import sql
from traces.store.text import ESCAPE, from_column, is_storable, to_column
from traces.tree.nodes import Node
from traces.tree.summary import Summary

PACK_FROM = 2048
"""Bodies of this many bytes are compressed. Smaller ones gain little, and are searched faster as they are."""

PLAIN, PACKED, UNICODE = 0, 1, 2
"""How a body is stored. SQL can search a plain one: it is ASCII, with no escaped letters."""

NODE_FIELDS = Node.__struct_fields__
NODE_COLUMNS = sql.columns(NODE_FIELDS, "n")
SUMMARY_FIELDS = Summary.__struct_fields__
_RECORD_FIELDS = ("id", "key", "form", "slot", "source", "context", "packed", "body")
RECORD_COLUMNS = sql.columns(_RECORD_FIELDS, "r")

_SUMMARY_COLUMNS = sql.columns(SUMMARY_FIELDS)
_INSERT_RECORDS = sql.insertion("traces_record", ("project_id", *_RECORD_FIELDS))
_SAVE_NODES = sql.insertion("traces_node", ("project_id", *NODE_FIELDS), keeping=("id", "project_id", "key"))
_SAVE_SUMMARIES = sql.insertion("traces_trace", (*SUMMARY_FIELDS, "folded"), keeping=("id", "project_id"))
_SAVE_FIGURES = sql.insertion(
    "traces_trace", (*SUMMARY_FIELDS, "folded"), keeping=("id", "project_id", "received", "session", "at")
)


def _escaped(values: Iterable[object]) -> list[object]:
    return [to_column(value) if isinstance(value, str) else value for value in values]


def _unescaped(row: sql.Row) -> sql.Row:
    return tuple(from_column(value) if isinstance(value, str) else value for value in row)


def unpack(packed: int, body: bytes) -> bytes:
    return zstandard.decompress(body) if packed == PACKED else body


def to_record(row: sql.Row) -> Record:
    number, key, form, slot, source, context, packed, body = row
    return Record(
        id=number,
        key=key,
        form=form,
        slot=from_column(slot),
        source=source,
        context=context and loads(context),
        body=unpack(packed, body),
    )


def load_records(project_id: int, keys: Collection[str]) -> defaultdict[str, list[Record]]:
    records: defaultdict[str, list[Record]] = defaultdict(list)
    if keys:
        statement = f"SELECT {RECORD_COLUMNS} FROM traces_record r WHERE r.project_id = ? AND r.key IN ?*"
        for row in sql.run(statement, project_id, list(keys)):
            records[row[1]].append(to_record(row))
    return records


def insert_records(project_id: int, records: Iterable[Record]) -> None:
    def row(record: Record) -> sql.Row:
        body = record.body
        if len(body) >= PACK_FROM:
            packed, body = PACKED, zstandard.compress(body, 3)
        else:
            packed = PLAIN if is_plain(body) else UNICODE
        context = None if record.context is None else json.dumps(record.context, separators=(",", ":"))
        slot = record.slot if record.form == "atof" else to_column(record.slot)
        return project_id, record.id, record.key, record.form, slot, record.source, context, packed, body

    sql.with_rows(_INSERT_RECORDS, map(row, records))


def _free_text(node: Node) -> str:
    return f"{node.name}{node.category or ''}{node.model or ''}{node.role or ''}"


def to_node(row: sql.Row) -> Node:
    node = Node(*row)
    if ESCAPE in _free_text(node):
        node = Node(*_unescaped(row))
    if row[-1] is not None:
        node.labels = loads(row[-1])
    return node


def select_nodes(where: str, *values: object) -> list[Node]:
    """`where` calls the table `n`."""
    return list(map(to_node, sql.run(f"SELECT {NODE_COLUMNS} FROM traces_node n WHERE {where}", *values)))


def load_nodes(project_id: int, keys: Collection[str]) -> list[Node]:
    return select_nodes("n.project_id = ? AND n.key IN ?*", project_id, list(keys)) if keys else []


def save_nodes(project_id: int, nodes: Iterable[Node]) -> None:
    def row(node: Node) -> sql.Row:
        values = astuple(node)
        if node.labels is not None:
            values = (*values[:-1], json.dumps(node.labels, separators=(",", ":")))
        return (project_id, *(values if is_storable(_free_text(node)) else _escaped(values)))

    sql.with_rows(_SAVE_NODES, map(row, nodes))


def _searched_text(summary: Summary) -> str:
    texts = (summary.custom_name, summary.root_name, summary.prompt, summary.session, summary.agent, summary.task)
    return "\n".join(filter(None, (*texts, summary.exception, *summary.model_names)))


def to_summary(row: sql.Row) -> Summary:
    *plain, model_names, labels = row
    summary = Summary(*plain)
    if ESCAPE in _searched_text(summary):
        summary = Summary(*_unescaped(tuple(plain)))
    summary.pinned = bool(summary.pinned)
    if model_names != "[]":
        summary.model_names = loads(model_names)
    summary.labels = labels and loads(labels)
    return summary


def select_summaries(where: str, *values: object) -> list[Summary]:
    statement = f"SELECT {_SUMMARY_COLUMNS} FROM traces_trace WHERE {where}"
    return list(map(to_summary, sql.run(statement, *values)))


def load_summaries(ids: Collection[int]) -> list[Summary]:
    return select_summaries("id IN ?*", list(ids)) if ids else []


def save_summaries(summaries: Iterable[Summary], *, figures_only: bool = False) -> None:
    """`figures_only` spares the indexes, where no trace has changed its place in the list or in a session."""

    def row(summary: Summary) -> sql.Row:
        text = _searched_text(summary)
        model_names = json.dumps(summary.model_names) if summary.model_names else "[]"
        labels = None if summary.labels is None else json.dumps(summary.labels)
        values = (*astuple(summary)[:-2], model_names, labels, text.casefold())
        return values if is_storable(text) else tuple(_escaped(values))

    sql.with_rows(_SAVE_FIGURES if figures_only else _SAVE_SUMMARIES, map(row, summaries))
