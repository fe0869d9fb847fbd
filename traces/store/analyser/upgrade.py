"""The job that makes old traces again from their records, with today's readers and rules."""

from collections.abc import Iterator, Sequence

from django.db.models import Q

from traces.store import rows, sql
from traces.store.analyser import in_place
from traces.store.analyser.job import Job
from traces.store.analyser.old_records import read_facts
from traces.store.analyser.rereading import reread
from traces.store.commit import current_version, locked
from traces.store.projection.project import reproject
from traces.tree import pricing
from traces.tree.trace_summary import PROJECTION_VERSION, TraceSummary

NODES_AT_ONCE = 1000
"""As many as one commit takes, which keeps a writer waiting for about a tenth of a second."""


def _groups(traces: Sequence[TraceSummary]) -> Iterator[list[TraceSummary]]:
    group: list[TraceSummary] = []
    count = 0
    for trace in traces:
        if group and count + trace.node_count > NODES_AT_ONCE:
            yield group
            group, count = [], 0
        group.append(trace)
        count += trace.node_count
    yield group


def _replace(traces: Sequence[TraceSummary]) -> bool:
    """Make the traces anew in one commit. False if they are too large for that, in nodes or in bytes."""
    project_id, ids = traces[0].project_id, [trace.id for trace in traces]
    since = current_version(project_id)
    statement = "SELECT id, key, version FROM traces_node WHERE trace_id IN ?* LIMIT ?"
    keys = [key for _, key, _ in sorted(sql.run(statement, ids, NODES_AT_ONCE + 1))]
    if len(keys) > NODES_AT_ONCE:
        return False
    read = next(read_facts(project_id, keys), {})
    if len(read) < len(keys):
        return False
    with locked(project_id) as commit:
        outdated = [trace.id for trace in rows.load_summaries(ids) if trace.is_outdated]
        nodes = sql.run(statement, outdated, 2 * NODES_AT_ONCE + 1)
        if len(nodes) <= 2 * NODES_AT_ONCE:  # else they have grown meanwhile, and are for the next round
            stamp(outdated)
            unchanged = {key for _, key, version in nodes if version <= since}
            reproject(commit, outdated, read={key: claims for key, claims in read.items() if key in unchanged})
            commit.take()
    return True


def _upgrade_group(traces: Sequence[TraceSummary]) -> Iterator[None]:
    if _replace(traces):
        return
    if len(traces) == 1:
        yield from in_place.upgrade(traces[0], NODES_AT_ONCE)
        return
    for trace in traces:
        yield from _upgrade_group([trace])
        yield


def _upgrade(traces: Sequence[TraceSummary]) -> Iterator[None]:
    """A writer may merge or remake a trace meanwhile, so the ones that then hold the roots get another round."""
    project_id, roots = traces[0].project_id, [trace.root for trace in traces]
    where = "projection < ? AND id IN (SELECT trace_id FROM traces_node WHERE project_id = ? AND key IN ?*)"
    pricing.price_list()  # now, and not while writers wait
    while traces:
        for group in _groups(traces):
            yield from reread(group)
            yield from _upgrade_group(group)
            yield
        traces = rows.select_summaries(where, PROJECTION_VERSION, project_id, roots)


def stamp(trace_ids: Sequence[int], version: int = PROJECTION_VERSION) -> None:
    """Call under the project's lock."""
    sql.run("UPDATE traces_trace SET projection = ?, checkpoint = NULL WHERE id IN ?*", version, list(trace_ids))


def _give_up(trace: TraceSummary) -> None:
    with locked(trace.project_id) as commit:
        stamp([trace.id])
        commit.take()


UPGRADE = Job(name="upgrade", behind=Q(projection__lt=PROJECTION_VERSION), work=_upgrade, give_up=_give_up)
