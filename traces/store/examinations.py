"""Works out a trace's findings. What has been read of a growing one is held, so that each payload is read once."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Final

from traces.formats.forms import FORMS, node_payload
from traces.formats.records import Record
from traces.store import conversation, reading
from traces.store.subjects import Subject
from traces.tree.conversation.contents import Contents, LoadedNode
from traces.tree.conversation.fingerprints import Exchange, Fingerprint, of_call
from traces.tree.findings.finding import Finding, costliest_first
from traces.tree.findings.secrets import Sighting, secrets, sightings
from traces.tree.findings.threads import Gleanings, findings_in
from traces.tree.nodes import Node

Rest = Callable[[], None]
"""Called between payloads."""

_NODES_AT_ONCE: Final = 2000
_MOST_HELD: Final = 32
_MOST_HELD_STEPS: Final = 100_000
"""Beside those of the trace in hand."""


@dataclass
class _Progress:
    cursor: int = 0
    secrets: dict[int, tuple[Node, list[Sighting]]] = field(default_factory=dict)
    steps: dict[int, Node] = field(default_factory=dict)
    """The model calls, tools and messages."""
    gleaned: Gleanings = field(default_factory=Gleanings)
    new_calls: dict[int, Fingerprint] = field(default_factory=dict)
    kept: conversation.KeptOrder | None = None
    in_threads: list[Finding] | None = None
    """None once anything but a mark has changed."""

    def _take(self, node: Node, records: Sequence[Record]) -> None:
        bodies = (record.body for record in records if not FORMS[record.form].binary)
        if seen := sightings(bodies, partial(node_payload, records)):
            self.secrets[node.id] = node, seen
        else:
            self.secrets.pop(node.id, None)
        if node.kind == "mark":
            return
        self.in_threads = None
        if node.category in ("llm", "tool") or node.kind == "message":
            self.steps[node.id] = node
            self.gleaned.forget(node.id)
        if node.category == "llm" and records:
            payload = node_payload(records)
            self.new_calls[node.id] = of_call(node, payload, Exchange.of(payload))
            self.gleaned.take_call(node.id, payload)

    def read_some(self, subject: Subject, rest: Rest) -> bool:
        """Whether there is more."""
        if self.cursor >= subject.version:
            return False
        nodes, cursor, more = reading.changed_after(subject, self.cursor, _NODES_AT_ONCE)
        for node, records in reading.with_records(subject, nodes):
            self._take(node, [record for record in records if record.form in FORMS])  # a later release may have others
            rest()
        self.cursor = cursor
        return more

    def _of_threads(self, subject: Subject, rest: Rest) -> list[Finding]:
        def load(ids: Sequence[int]) -> Iterator[LoadedNode]:
            for loaded in conversation.load(subject, ids):
                yield loaded
                rest()

        kept = self.kept = conversation.read_order(subject, self.kept, with_marks=False)
        order = kept.order
        kept.fingerprints.update(each for each in self.new_calls.items() if each[0] not in order.other_reports)
        self.new_calls.clear()
        ids = (order.ids[place] for places in (order.calls, order.tools, order.messages) for place in places)
        newer = reading.nodes_by_id(subject, [node_id for node_id in ids if node_id not in self.steps])
        self.steps |= {node.id: node for node in newer}
        rest()
        return list(findings_in(Contents(order, load, kept.fingerprints), self.steps, self.gleaned))

    def findings(self, subject: Subject, rest: Rest) -> list[Finding]:
        while self.read_some(subject, rest):
            pass
        in_threads = self.in_threads
        if in_threads is None:
            in_threads = self._of_threads(subject, rest) if self.steps else []
        # The analyser may have read beyond what this subject's snapshot shows.
        self.in_threads = in_threads if self.cursor <= subject.version else None
        return costliest_first([*in_threads, *secrets(self.secrets.values())])


@dataclass
class _Examination:
    progress: _Progress = field(default_factory=_Progress)
    version: int = 0
    findings: list[Finding] = field(default_factory=list)
    """As of `version`."""
    live_until: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


_held: dict[Hashable, _Examination] = {}
"""The one that was last in hand comes last."""
_holding: Final = threading.Lock()


def _examination_of(subject: Subject) -> _Examination:
    [trace] = subject.traces
    bounds = None if subject.only is None else subject.orphans
    identity = trace.project_id, trace.root, trace.received, trace.id, trace.epoch, bounds
    with _holding:
        own, now, steps = _held.pop(identity, None) or _Examination(), time.time_ns(), 0
        for count, (key, other) in enumerate(reversed(list(_held.items())), 1):
            if 0 < other.live_until < now or count >= _MOST_HELD or steps >= _MOST_HELD_STEPS:
                del _held[key]
            steps += len(other.progress.steps)
        own.live_until = trace.live_until if trace.live_until > now else 0
        _held[identity] = own
    return own


def read_ahead(subject: Subject, rest: Rest) -> bool:
    """Does a short part of the work of `examine`, and says whether there is more that can be done so."""
    examination = _examination_of(subject)
    with examination.lock:
        return examination.version < subject.version and examination.progress.read_some(subject, rest)


def examine(subject: Subject, rest: Rest = lambda: None) -> list[Finding]:
    """Of one trace, or of a part of one."""
    examination = _examination_of(subject)
    with examination.lock:
        if examination.version < subject.version:
            examination.findings = examination.progress.findings(subject, rest)
            examination.version = subject.version
            if not examination.live_until:
                examination.progress = _Progress()
        return examination.findings
