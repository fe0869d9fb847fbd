"""`/ingest/atif`: Relay's HTTP storage, which posts each trajectory once it has ended."""

import io

from django.conf import settings

from traces.formats.files import InputFile, read_files
from traces.formats.limits import Unreadable
from traces.ingest.asgi import Receive, Scope, Send, answer_report, header
from traces.ingest.documents import take_document
from traces.ingest.runs import Runs
from traces.ingest.sender import Sender
from traces.models import Project
from traces.store.importer import import_items
from traces.store.report import Report
from traces.store.sources import KnownSources


async def over_http(sender: Sender, scope: Scope, receive: Receive, send: Send) -> None:
    project_id = await sender.admit()
    name = header(scope, b"x-nemo-relay-atif-filename") or "trajectory.json"

    def store(body: bytes) -> Report:
        if not body:
            raise Unreadable("The body is empty.")
        # Its content is its source. Steps are known by position, so under the producer's every run would collide.
        file = InputFile(name=name, open=lambda: io.BytesIO(body))
        items = read_files([file], settings.LIMITS, KnownSources(project_id))
        return import_items(Project(pk=project_id), items, live=True)

    report = await take_document(scope, receive, store)
    sender.took(report.added + report.duplicates, report.problems)
    runs = Runs(project_id)
    await runs.add(report.roots)
    await runs.release()
    await answer_report(send, report)
