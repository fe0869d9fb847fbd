"""Makes nodes out of records, and places them."""

from collections.abc import Collection, Iterable, Mapping, Set

from traces.formats.forms import claims_of
from traces.formats.records import Record
from traces.store import rows, sql
from traces.store.commit import Commit
from traces.store.projection.copies import flag_copies
from traces.store.projection.counting import count_once
from traces.store.projection.draft import Draft
from traces.store.projection.links import flag_timing, link_groups, link_parents
from traces.store.projection.orphans import place_orphans
from traces.store.projection.saving import DraftSaver
from traces.tree.fold import fold_facts, make_node
from traces.tree.nodes import Flag, Node
from traces.tree.offers import offers_in
from traces.tree.properties import properties_of
from traces.tree.trace_summary import TraceSummary

_REPLAY_KEYS = 2000


def _is_displaced(old: Node, node: Node) -> bool:
    """Whether a stored node must leave its place. Gaining a first parent or group is no move: it only joins traces."""
    had_no_parent = old.parent_key is None and old.anchor is None
    return (
        old.kind != node.kind
        or (old.parent_key != node.parent_key and not had_no_parent)
        or (old.group != node.group and (old.group is not None or bool(old.flags & Flag.ORPHAN)))
    )


def _keep_place(old: Node, node: Node) -> None:
    node.id, node.trace_id, node.parent_id, node.version = old.id, old.trace_id, old.parent_id, old.version
    node.flags |= old.flags & Flag.PLACEMENT
    node.calls_beneath = old.calls_beneath
    if old.parent_id is not None or old.flags & Flag.CYCLE:
        node.anchor = node.session = None


def _fold(draft: Draft, records: Mapping[str, list[Record]]) -> set[int]:
    """Put the nodes into the draft. Gives the traces that lose a node or a link, and so must be made again."""
    broken = set()
    for key, own in records.items():
        old = draft.nodes.get(key)
        if not own:
            broken.update([old.trace_id] if old else [])
            continue
        claims = claims_of(own)
        facts = fold_facts(claims)
        node = make_node(key, facts, own[0].id if old is None and len(own) == 1 else min(record.id for record in own))
        if old is None:
            node.id = node.trace_id = draft.commit.take()
            draft.new.append(node)
        elif _is_displaced(old, node):
            broken.add(old.trace_id)
        else:
            _keep_place(old, node)
            draft.before[key] = old
        draft.nodes[key] = node
        if facts.prompt and not node.flags & Flag.COPIED:
            draft.prompts.append((facts.prompt, node))
        if facts.origin:
            draft.origins.append((facts.origin, node))
        if facts.root_properties or facts.properties:
            draft.described.append((facts, node))
        if node.kind == "scope" or node.group:  # any other could be an orphan, and move to another trace
            for claim in claims:
                if claim.session or claim.run_facts or claim.fallback_agent or claim.properties:
                    draft.offers.append((offers_in(claim), node))
    return broken


def _describe_tops(draft: Draft) -> None:
    """Most scopes have metadata, and few are at the top level, so it is read only once the parents are known."""
    for facts, node in draft.described:
        if node.parent_id is None and not node.flags & Flag.CYCLE:
            node.properties = properties_of(facts.root_properties) | properties_of(facts.properties) or None


def project(
    commit: Commit,
    records: Mapping[str, list[Record]],
    stored: Iterable[Node],
    live_until: int = 0,
    sought: Set[str] = frozenset(),
) -> dict[str, Node]:
    """Bring nodes up to date with `records`: all that each now has, already saved.

    `stored` are those that exist, among them and among the keys `sought`. Gives the nodes as they now are, by key.
    """
    draft = Draft(commit, stored)
    known = list(draft.nodes)
    if broken := _fold(draft, records):
        reproject(commit, broken, also=records, live_until=live_until)
        return {node.key: node for node in rows.load_nodes(commit.project_id, {*known, *records})}
    if changed := draft.changed():
        draft.load({node.parent_key for node in changed if node.parent_key} - sought)
        link_parents(draft)
        _describe_tops(draft)
        link_groups(draft)
        place_orphans(draft)
        flag_timing(draft)
        count_once(draft)
        DraftSaver(draft).write(live_until)
        flag_copies(commit, draft.origins)
    return draft.nodes


def _replay(commit: Commit, keys: list[str], live_until: int = 0) -> None:
    records = rows.load_records(commit.project_id, keys)
    in_order = {key: records[key] for key in keys if key in records}
    project(commit, in_order, rows.load_nodes(commit.project_id, keys), live_until)


def _hand_down(commit: Commit, earlier: Iterable[TraceSummary]) -> None:
    """Names, pins and times of arrival pass to the traces that hold the old roots."""
    for chunk in sql.chunks(earlier, _REPLAY_KEYS):
        holders = {node.key: node.trace_id for node in rows.load_nodes(commit.project_id, [old.root for old in chunk])}
        heirs = {trace.id: trace for trace in rows.load_summaries(set(holders.values()))}
        for old in chunk:
            if old.root in holders:
                heirs[holders[old.root]].inherit(old)
        rows.save_summaries(heirs.values())


def reproject(commit: Commit, trace_ids: Collection[int], also: Iterable[str], live_until: int) -> None:
    """Make some traces again from their records, along with the nodes `also`."""
    earlier = rows.load_summaries(trace_ids)
    keys = [key for (key,) in sql.run("SELECT key FROM traces_node WHERE trace_id IN ?* ORDER BY id", list(trace_ids))]
    rows.delete_nodes("trace_id IN ?*", list(trace_ids))
    sql.run("DELETE FROM traces_trace WHERE id IN ?*", list(trace_ids))
    for chunk in sql.chunks(dict.fromkeys([*keys, *also]), _REPLAY_KEYS):
        _replay(commit, chunk, live_until)
    _hand_down(commit, earlier)


def reproject_all(commit: Commit) -> None:
    """Make all of a project's nodes and traces again, from nothing but its records."""
    earlier = rows.select_summaries("project_id = ?", commit.project_id)
    rows.delete_nodes("project_id = ?", commit.project_id)
    sql.run("DELETE FROM traces_trace WHERE project_id = ?", commit.project_id)
    following = "SELECT DISTINCT key FROM traces_record WHERE project_id = ? AND key > ? ORDER BY key LIMIT ?"
    keys = [""]
    while keys := [key for (key,) in sql.run(following, commit.project_id, keys[-1], _REPLAY_KEYS)]:
        _replay(commit, keys)
    _hand_down(commit, earlier)
