"""Grafana's download, and what the Python SDK's console exporters print."""

import gzip
import io
import json

import pytest
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import ConsoleLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from tests.support.corpus import ROOT
from tests.support.otlp import as_json, span, traces
from traces.formats.limits import Limits
from traces.formats.otlp.requests import read_body

CASES = ROOT / "tests" / "data" / "usage"
DOWNLOAD = (CASES / "tempo-download.json").read_bytes()
PRINTED = (CASES / "console-exporter.txt").read_bytes()
OBJECTS = json.loads(b"[" + PRINTED.replace(b"}\n{", b"},{") + b"]")


def test_grafanas_download(api):
    trace = api.trace(api.load(DOWNLOAD))
    assert (api.outline(trace["id"]), trace["title"]) == (["desk", "  chat"], "When is the last ferry?")
    assert (trace["usage"]["input_tokens"], trace["usage"]["output_tokens"]) == (120, 30)
    assert api.named(trace["id"], "chat")["extra"]["scope"] == {"name": "demo"}
    assert len(read_body(DOWNLOAD, "traces", "json", 1, Limits()).records) == 2


@pytest.mark.parametrize(
    "spelled",
    [
        DOWNLOAD.replace(b'"batches"', b'"resourceSpans"'),
        DOWNLOAD.replace(b"instrumentationLibrary", b"scope"),
        DOWNLOAD.replace(b'"000000000000000', b'"'),
        b'{"trace": %s}' % DOWNLOAD.replace(b'"batches"', b'"resourceSpans"'),
    ],
    ids=["older names", "newer names", "short ids", "wrapped"],
)
def test_its_other_spellings_are_the_same_spans(api, spelled):
    api.load(DOWNLOAD)
    report = api.upload(spelled)
    assert (report["added"], report["duplicates"], report["problems"]) == (0, 2, [])


def test_other_batches_are_no_trace(api):
    assert api.post_files(b'{"batches": [{"size": 3}]}').status_code == 400
    assert api.upload(as_json({**traces(span("a", 1, 2)), "batches": 3}))["added"] == 1


@pytest.mark.parametrize(
    "saved",
    [
        PRINTED,
        gzip.compress(PRINTED, mtime=0),
        PRINTED.decode().replace("\n", "\r\n").encode("utf-16"),
        b"Starting\n{\n  nonsense\n}\n" + PRINTED.replace(b"}\n{", b'}\n{"said": 1}\nAt 21:40.\n{') + b"Done",
        PRINTED.replace(b'    "links"', b'WARNING from another thread\n    "links"'),
        b"\n".join(json.dumps(each).encode() for each in OBJECTS),
        json.dumps(OBJECTS, indent=2).encode(),
    ],
    ids=["as printed", "gzip", "powershell", "among other output", "interrupted", "lines", "array"],
)
def test_the_console_exporters_output(api, saved):
    report = api.upload(saved)
    trace = api.trace(report["traces"][0]["id"])
    assert (api.outline(trace["id"]), report["problems"]) == (["desk", "  chat", "  ticket.held"], [])
    assert (trace["usage"]["input_tokens"], trace["start"]) == (120, "2026-09-21T14:13:20.010000000Z")
    assert api.named(trace["id"], "ticket.held")["data"] == {"seat": 14}


def test_output_that_is_cut_off_keeps_its_whole_spans(api):
    report = api.upload(PRINTED[:-50])
    assert (report["added"], [problem["line"] for problem in report["problems"]]) == (1, [34])


def test_the_real_exporters_of_spans_and_logs(api):
    out = io.StringIO()
    spans, logs = TracerProvider(shutdown_on_exit=False), LoggerProvider(shutdown_on_exit=False)
    spans.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=out)))
    logs.add_log_record_processor(SimpleLogRecordProcessor(ConsoleLogRecordExporter(out=out)))
    chat = spans.get_tracer("test").start_as_current_span("chat", attributes={"gen_ai.operation.name": "chat"})
    with pytest.raises(ValueError, match="no seats"), chat:
        logs.get_logger("test").emit(event_name="gen_ai.user.message", body={"content": "A seat, please"})
        raise ValueError("no seats")
    trace = api.trace(api.load(out.getvalue().encode()))
    assert (api.outline(trace["id"]), trace["title"]) == (["chat", "  gen_ai.user.message"], "A seat, please")
    assert (trace["status"], api.named(trace["id"], "chat")["error"]) == ("error", "ValueError: no seats")
