"""The HTML export: the answers that the trace page would get from the server, beside the page's own code."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from django.contrib.staticfiles import finders

from traces.api import present, shapes, updates
from traces.api.analysis import embedded_responses
from traces.api.attachments import embedded_attachments
from traces.api.explorer import raw_records
from traces.formats.export import html
from traces.store import reading
from traces.store.subjects import Subject

_LONGEST_TITLE = 200


def _asset(name: str) -> Path:
    return Path(str(finders.find(name)))


def _update(subject: Subject) -> shapes.Update:
    update = updates.update(subject, after=0, limit=2**53)
    update.overview.previous = update.overview.next = None
    return update


def write(subject: Subject) -> Iterator[bytes]:
    details = reading.with_payloads_as_written(subject, reading.in_tree_order(subject))
    records = reading.with_records(subject, reading.in_tree_order(subject))
    return html.write(
        title=subject.traces[0].name[:_LONGEST_TITLE],
        script=_asset("app/app.js").read_text(encoding="utf-8"),
        style=_asset("app/app.css").read_text(encoding="utf-8"),
        icon=_asset("icon.svg").read_bytes(),
        update=_update(subject),
        tables={
            # The page works out ancestry itself: written out, it would grow with the square of the depth.
            "nodes": ((node.key, present.node_detail(subject, node, payload, [])) for node, payload in details),
            "records": ((node.key, raw_records(own)) for node, own in records),
            "responses": chain(embedded_responses(subject), embedded_attachments(subject)),
        },
    )
