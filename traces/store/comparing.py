"""A subject as one side of a comparison."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from traces.formats.jsontext import dumps
from traces.store import reading, rows
from traces.store.subjects import Subject
from traces.tree.compare.content import content_of
from traces.tree.compare.trees import ComparedRun
from traces.tree.compare.trials import TrialFacts, config_of, judged_tests
from traces.tree.nodes import Json, Node


def contents(
    subject: Subject, nodes: Iterable[Node], ignored_fields: re.Pattern[str] | None
) -> Iterator[tuple[Node, dict[str, Json]]]:
    return (
        (node, content_of(node, payload, ignored_fields)) for node, payload in reading.with_payloads(subject, nodes)
    )


@lru_cache(maxsize=4)
def _digests_by_version(_traces: tuple[tuple[int, int], ...], _ignored: re.Pattern[str] | None) -> dict[int, int]:
    """Kept between requests, so that only what has changed in a live run is read again."""
    return {}


def run_of(
    subject: Subject,
    ignored_name: Callable[[str], bool],
    ignored_fields: re.Pattern[str] | None = None,
    *,
    marks_only: bool = False,
) -> ComparedRun:
    nodes = reading.nodes(subject)
    compared = [node for node in nodes if not ignored_name(node.name) and (node.kind == "mark" or not marks_only)]
    known = _digests_by_version(tuple((trace.id, trace.received) for trace in subject.traces), ignored_fields)
    for node, content in contents(subject, (node for node in compared if node.version not in known), ignored_fields):
        known[node.version] = hash(dumps(content, sort_keys=True))
    return ComparedRun(nodes, {node.id: known[node.version] for node in compared}, ignored_name)


def trial_of(subject: Subject) -> TrialFacts | None:
    """None if the trace is not a Harbor trial."""
    root = reading.node(subject, subject.traces[0].root)
    if root.category != "trial":
        return None
    trial = TrialFacts(config_of(reading.payload(subject, root).output), {})
    reports = rows.select_nodes("n.trace_id = ? AND n.category = 'tests' ORDER BY n.at, n.position", root.trace_id)
    for report, payload in reading.with_payloads(subject, reports):
        step = next((above.name for above in reading.ancestry(subject, report) if above.category == "step"), None)
        trial.tests.update(judged_tests(payload.output, step))
    return trial
