"""Figures that only payloads hold: Relay's measurements, and estimates of cost."""

from collections.abc import Iterable, Iterator

from traces.formats.forms import node_payload
from traces.store import reading
from traces.store.subjects import Subject
from traces.tree import pricing
from traces.tree.conventions import text_at
from traces.tree.measurements import METRIC_SCHEMA
from traces.tree.nodes import Flag, Node, Payload


def metric_marks(subject: Subject, nodes: Iterable[Node]) -> Iterator[tuple[Node, Payload]]:
    """Few marks are metrics, so the stored bytes are looked through before any is decoded."""
    sign = METRIC_SCHEMA.encode()
    for mark, records in reading.with_records(subject, (node for node in nodes if node.kind == "mark")):
        if any(sign in record.body for record in records):
            payload = node_payload(records)
            if text_at(payload.data_schema, "name") == METRIC_SCHEMA:
                yield mark, payload


def estimates(subject: Subject, nodes: Iterable[Node]) -> dict[int, float]:
    """By id, for the model calls that report no cost and whose model has a list price."""
    calls = [node for node in nodes if not node.flags & Flag.COPIED and pricing.can_estimate(node)]
    written = {}
    for call, records in reading.with_records(subject, (call for call in calls if call.cached_tokens)):
        # The usage is never in a start event, which holds the whole history.
        written[call.id] = pricing.cache_writes(node_payload([each for each in records if each.slot != "start"]))
    costs = ((call.id, pricing.estimate(call, written.get(call.id, 0))) for call in calls)
    return {call_id: cost for call_id, cost in costs if cost is not None}
