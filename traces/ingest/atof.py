"""`/ingest/atof`: Relay's `http_post`, `ndjson` and `websocket` sinks."""

import asyncio
import codecs
import io
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

from django.conf import settings

from traces.formats.atof.lines import read_lines
from traces.ingest.asgi import Receive, Scope, Send, answer_report, header, refusal_of
from traces.ingest.committer import Submission, committer
from traces.ingest.documents import take_document
from traces.ingest.framing import Frame, Framer, close_frames, read_frames
from traces.ingest.producer_counts import producer_counts
from traces.ingest.runs import Runs
from traces.ingest.sender import Sender
from traces.models import Project
from traces.store.failures import is_outage
from traces.store.importer import import_items
from traces.store.report import Report

Result = TypeVar("Result")

SUBMISSION_BYTES = 2**20
RETRY_SECONDS = 0.5


def transport_of(scope: Scope) -> str:
    if scope["type"] == "websocket":
        return "websocket"
    return "ndjson" if header(scope, b"transfer-encoding") else "http_post"


async def _patiently(sender: Sender, attempt: Callable[[], Awaitable[Result]]) -> Result:
    """Wait out an outage, while the stream backs up. Relay would not send it again."""
    told = False
    while True:
        try:
            return await attempt()
        except Exception as error:
            if not is_outage(error):
                raise
            if not told:
                sender.refused(f"{refusal_of(error)[1]} The stream was held back meanwhile.")
            told = True
        await asyncio.sleep(RETRY_SECONDS)


async def _store(sender: Sender, frames: Sequence[Frame], first_line: int, awaited: bool) -> Report:
    project_id = await sender.admit()
    read = partial(read_frames, frames, sender.source, settings.LIMITS, first_line)
    return await committer.submit(Submission(project_id, read, sum(map(len, frames)), awaited))


async def _take(sender: Sender, receive: Receive, runs: Runs | None = None) -> Report:
    """Store events until the last message. `runs` is given for a stream, which outlasts an outage."""
    report, framer = Report(), Framer(settings.LIMITS)
    line, more = 1, True
    while more:
        message = await receive()
        more = framer.feed(message)
        if not framer.size or (more and message.get("backlog") and framer.size < SUBMISSION_BYTES):
            continue
        frames = framer.take()
        store = partial(_store, sender, frames, line, awaited=runs is None and not more)
        try:
            receipt = await (_patiently(sender, store) if runs else store())
        finally:
            close_frames(frames)
        line += len(frames)
        sender.took(receipt.added + receipt.duplicates, receipt.problems, receipt.discarded)
        report.add(receipt)
        if runs:
            await runs.add(receipt.landmarks)
    return report


async def _take_stream(sender: Sender, project_id: int, receive: Receive) -> Report:
    runs = Runs(project_id)
    try:
        with producer_counts.connected(sender.identity):
            return await _take(sender, receive, runs)
    finally:
        await runs.release()


async def _take_compressed(sender: Sender, scope: Scope, receive: Receive) -> Report:
    project = Project(pk=await sender.admit())

    def store(body: bytes) -> Report:
        lines = io.BytesIO(body.removeprefix(codecs.BOM_UTF8))
        return import_items(project, read_lines(lines, sender.source, settings.LIMITS), live=True)

    report = await take_document(scope, receive, store)
    sender.took(report.added + report.duplicates, report.problems)
    return report


async def over_websocket(sender: Sender, scope: Scope, receive: Receive, send: Send) -> None:
    """Nothing is ever sent back: Relay does not read it."""
    await receive()
    project_id = await sender.admit()
    await send({"type": "websocket.accept"})
    await _take_stream(sender, project_id, receive)


async def over_http(sender: Sender, scope: Scope, receive: Receive, send: Send) -> None:
    """The answer comes after the last commit. An earlier one would end Relay's `ndjson` stream for good."""
    if header(scope, b"content-encoding").lower() not in ("", "identity"):
        report = await _take_compressed(sender, scope, receive)
    elif transport_of(scope) == "ndjson":
        project_id = await _patiently(sender, sender.admit)
        report = await _take_stream(sender, project_id, receive)
    else:
        report = await _take(sender, receive)
    await answer_report(send, report)
