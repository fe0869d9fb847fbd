"""A deleted trace stays deleted while its producer goes on sending, until somebody imports it on purpose."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from traces.formats.forms import facts_of
from traces.formats.records import Record
from traces.store import sql
from traces.tree.trace_summary import TraceSummary

_INSERT = "INSERT INTO traces_tombstone (project_id, key, root)"


def bury(trace: TraceSummary) -> None:
    for column in ("key", '"group"'):
        select = f"SELECT DISTINCT project_id, {column}, ? FROM traces_node WHERE trace_id = ? AND {column} IS NOT NULL"
        sql.run(f"{_INSERT} {select} ON CONFLICT DO NOTHING", trace.root, trace.id)


def _roots(project_id: int, keys: Collection[str]) -> dict[str, str]:
    return dict(
        sql.run("SELECT key, root FROM traces_tombstone WHERE project_id = ? AND key IN ?*", project_id, [*keys])
    )


def _any(project_id: int) -> bool:
    return bool(sql.run("SELECT 1 FROM traces_tombstone WHERE project_id = ? LIMIT 1", project_id))


def lift(project_id: int, keys: Collection[str]) -> None:
    """Forget the deletion of each trace that had one of `keys`."""
    if _any(project_id) and (roots := set(_roots(project_id, keys).values())):
        sql.run("DELETE FROM traces_tombstone WHERE project_id = ? AND root IN ?*", project_id, list(roots))


def buried(project_id: int, records: Sequence[Record]) -> Collection[str]:
    """The keys among `records` that belong to deleted traces. New descendants are buried in their turn."""
    if not _any(project_id):
        return ()
    dependents: defaultdict[str, set[str]] = defaultdict(set)
    for record in records:
        facts = facts_of(record)
        for link in filter(None, (facts.parent, facts.group)):
            dependents[link].add(record.key)
    roots = _roots(project_id, {*dependents, *(record.key for record in records)})
    fresh, pending = [], list(roots)
    while pending:
        link = pending.pop()
        for key in dependents[link]:
            if key not in roots:
                roots[key] = roots[link]
                fresh.append((project_id, key, roots[key]))
                pending.append(key)
    sql.with_rows(f"{_INSERT} VALUES ??", fresh)
    return roots
