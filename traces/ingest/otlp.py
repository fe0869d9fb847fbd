"""`/v1/traces` and `/v1/logs`: OTLP over HTTP. An answer has its request's encoding, as the specification asks."""

from typing import Literal

from django.conf import settings

from traces.formats.jsontext import dumps
from traces.formats.otlp import requests
from traces.ingest.asgi import JSON, Receive, Scope, Send, Unsupported, answer, header
from traces.ingest.documents import take_document
from traces.ingest.sender import Sender
from traces.models import Project
from traces.store.importer import import_items
from traces.store.report import Report

Signal = Literal["traces", "logs"]

PROTOBUF = "application/x-protobuf"
_REJECTED = {"traces": "rejectedSpans", "logs": "rejectedLogRecords"}


def _content_type(scope: Scope) -> str:
    return header(scope, b"content-type").partition(";")[0].strip().lower()


def _partial_success(rejected: int, message: str) -> bytes:
    """The two signals' responses differ only in their names, so they are the same bytes."""
    from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service

    partial = service.ExportTracePartialSuccess(rejected_spans=rejected, error_message=message)
    return service.ExportTraceServiceResponse(partial_success=partial).SerializeToString()


def _status(message: str) -> bytes:
    """A `google.rpc.Status` with only its message, which is field 2 there as in a partial success."""
    from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service

    return service.ExportTracePartialSuccess(error_message=message).SerializeToString()


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


async def answer_refusal(scope: Scope, send: Send, status: int, reason: str) -> None:
    if _content_type(scope) == PROTOBUF:
        await answer(send, status, _status(_encodable(reason)), PROTOBUF)
    else:
        await answer(send, status, dumps({"message": _encodable(reason)}))


async def over_http(signal: Signal, sender: Sender, scope: Scope, receive: Receive, send: Send) -> None:
    project_id, content_type = await sender.admit(), _content_type(scope)
    if content_type not in (PROTOBUF, JSON):
        raise Unsupported(f"The content type must be {PROTOBUF} or {JSON}.")

    def store(body: bytes) -> tuple[Report, int]:
        read = requests.read_body(
            body, signal, "json" if content_type == JSON else "protobuf", sender.source, settings.LIMITS
        )
        return import_items(Project(pk=project_id), [*read.problems, *read.records], live=True), read.rejected

    report, rejected = await take_document(scope, receive, store)
    sender.took(report.added + report.duplicates, report.problems)
    message = _encodable(" ".join(list(dict.fromkeys(problem.message for problem in report.problems))[:5]))
    if content_type == PROTOBUF:
        await answer(send, 200, _partial_success(rejected, message) if message else b"", PROTOBUF)
    else:
        partial = {"partialSuccess": {_REJECTED[signal]: str(rejected), "errorMessage": message}}
        await answer(send, 200, dumps(partial if message else {}))
