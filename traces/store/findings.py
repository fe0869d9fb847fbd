"""A subject's findings: those that the analyser has kept if they are current, and otherwise worked out now."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Final

from django.db.models import F, Q
from msgspec import convert, structs

from traces.formats.forms import FORMS, node_payload
from traces.formats.jsontext import loads
from traces.store import conversation, reading, sql
from traces.store.subjects import Subject
from traces.tree.conversation.contents import Contents, LoadedNode
from traces.tree.findings.finding import FINDING_KINDS, Finding, costliest_first
from traces.tree.findings.secrets import Sighting, secrets, sightings
from traces.tree.findings.threads import Gleanings, findings_in
from traces.tree.nodes import Node
from traces.tree.trace_summary import TraceSummary

UNEXAMINED: Final = Q(examined__lt=F("version"))
_NODES_AT_ONCE: Final = 2000


@dataclass
class _Examination:
    """How far a trace has been read. That of a growing one is kept, so that each of its payloads is read once."""

    version: int = 0
    findings: list[Finding] = field(default_factory=list)
    secrets: dict[int, tuple[Node, list[Sighting]]] = field(default_factory=dict)
    steps: dict[int, Node] = field(default_factory=dict)
    """The model calls and the tools."""
    in_threads: list[Finding] = field(default_factory=list)
    kept: conversation.KeptOrder | None = None
    gleaned: Gleanings = field(default_factory=Gleanings)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def _read_changes(self, subject: Subject, rest: Callable[[], None]) -> bool:
        """Whether any of them can change a thread, as a mark cannot."""
        cursor, more, has_steps = self.version, True, False
        while more and cursor < subject.version:
            nodes, cursor, more = reading.changed_after(subject, cursor, _NODES_AT_ONCE)
            for node, records in reading.with_records(subject, nodes):
                known = [record for record in records if record.form in FORMS]  # a later release may have others
                bodies = (record.body for record in known if not FORMS[record.form].binary)
                if seen := sightings(bodies, partial(node_payload, known)):
                    self.secrets[node.id] = node, seen
                else:
                    self.secrets.pop(node.id, None)
                if node.category in ("llm", "tool"):
                    self.steps[node.id] = node
                    self.gleaned.forget(node.id)
                has_steps |= node.kind != "mark"
                rest()
        return has_steps

    def catch_up(self, subject: Subject, rest: Callable[[], None]) -> None:
        def load(ids: Sequence[int]) -> Iterator[LoadedNode]:
            for loaded in conversation.load(subject, ids):
                yield loaded
                rest()

        if self._read_changes(subject, rest) and self.steps:
            kept = self.kept = conversation.read_order(subject, self.kept, with_marks=False)
            ids = kept.order.ids
            newer = [ids[place] for place in (*kept.order.calls, *kept.order.tools) if ids[place] not in self.steps]
            self.steps |= {node.id: node for node in reading.nodes_by_id(subject, newer)}
            self.in_threads = list(findings_in(Contents(kept.order, load, kept.fingerprints), self.steps, self.gleaned))
        self.findings = costliest_first([*self.in_threads, *secrets(self.secrets.values())])
        self.version = subject.version


@lru_cache(maxsize=16)
def _ongoing(*_identity: object) -> _Examination:
    return _Examination()


def examine(subject: Subject, rest: Callable[[], None] = lambda: None) -> list[Finding]:
    """Works out the findings of one trace, or of a part of one. `rest` is called between payloads."""
    [trace] = subject.traces
    if trace.live_until > time.time_ns():
        bounds = None if subject.only is None else subject.orphans
        examination = _ongoing(trace.project_id, trace.root, trace.received, trace.id, trace.epoch, bounds)
    else:
        examination = _Examination()
    with examination.lock:
        if examination.version < subject.version:
            examination.catch_up(subject, rest)
        return examination.findings


def findings_of(subject: Subject) -> list[Finding]:
    """The costliest first, and never stale. A session has those of each of its traces."""
    statement = """SELECT t.id, t.examined, k.findings FROM traces_trace t
        LEFT JOIN traces_keptfindings k ON k.trace_id = t.id WHERE t.id IN ?*"""
    found: list[Finding] = []
    with sql.snapshot():
        kept = {row[0]: row[1:] for row in sql.run(statement, subject.trace_ids)} if subject.only is None else {}
        for trace in subject.traces:
            version, text = kept.get(trace.id, (0, None))
            if version >= trace.version:
                found += convert(loads(text or "[]"), list[Finding])
            else:
                found += examine(replace(subject, traces=(trace,)))
    return costliest_first(found)


def secrets_in(subject: Subject) -> list[Finding]:
    return [finding for finding in findings_of(subject) if finding.kind == "secret"]


def counts_of(findings: Iterable[Finding]) -> dict[str, int]:
    counts = Counter(finding.kind for finding in findings)
    return {kind: counts[kind] for kind in FINDING_KINDS if kind in counts}


def with_finding_counts(subject: Subject) -> TraceSummary:
    """The summary of the subject's one trace, whether or not the analyser has got to it."""
    return structs.replace(subject.traces[0], finding_counts=counts_of(findings_of(subject)))
