"""ATIF storage and OTLP over HTTP."""

import gzip
import json
import uuid

import pytest
import zstandard
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from websockets.exceptions import InvalidStatus

from tests.support.events import jsonl, mark, start
from tests.support.producers import RawRequest, fresh, only_trace, open_socket, producer, reasons
from tests.support.relay_agent import RelayAgent

PROTOBUF, JSON = "application/x-protobuf", "application/json"
RUN = """
async def main():
    async with relay.plugin.activate({"version": 1, "components": [{"kind": "observability", "config": %r}]}):
        with scope.scope("agent", ScopeType.Agent):
            scope.event("checkpoint", data={"n": 1})
            call = relay.llm.call("chat", relay.LLMRequest({}, {"model": "m", "messages": []}))
            relay.llm.call_end(call, {"choices": [{"message": {"role": "assistant", "content": "Hi"}}]})
        await relay.subscribers.flush_async()
import asyncio
asyncio.run(main())
"""


def send(server, body, content_type, path="/v1/traces", **headers):
    return server.http.post(path, content=body, headers={"content-type": content_type, **headers})


def spans(*names):
    """A span named "bad" has no id."""
    request, trace_id = ExportTraceServiceRequest(), uuid.uuid4().bytes
    held = request.resource_spans.add().scope_spans.add().spans
    for name in names:
        ids = {} if name == "bad" else {"trace_id": trace_id, "span_id": uuid.uuid4().bytes[:8]}
        held.add(name=name, start_time_unix_nano=10**18, end_time_unix_nano=10**18 + 5, **ids)
    return request.SerializeToString()


def test_relays_atif_storage(server, tmp_path):
    storage = {"type": "http", "endpoint": f"{server.url}/ingest/atif?source=storage", "timeout_millis": 60_000}
    with RelayAgent(tmp_path) as agent:
        agent.do(RUN % {"version": 4, "atif": {"enabled": True, "storage": [storage]}})
    assert server.api.outline(only_trace(server, status="ok")["id"]) == ["agent", "  checkpoint", "  chat"]
    assert producer(server, "storage")["transport"] == "atif"


def test_two_trajectories_from_one_producer_stay_apart(server):
    for words in (uuid.uuid4().hex, uuid.uuid4().hex):
        steps = [{"step_id": 1, "source": "user", "message": words}]
        body = json.dumps({"schema_version": "ATIF-v1.7", "session_id": "s", "agent": {"name": "a"}, "steps": steps})
        assert send(server, body, JSON, "/ingest/atif").status_code == 200
    assert len(server.api.traces()) == 2
    assert [send(server, body, JSON, "/ingest/atif").status_code for body in ("", "{", "[1]")] == [400] * 3


def test_relays_spans_and_logs_make_one_trace(server, tmp_path):
    endpoints = [{"type": "openinference", "endpoint": f"{server.url}/v1/traces"}]
    logs = {"enabled": True, "endpoints": [{"endpoint": f"{server.url}/v1/logs?source=logs"}]}
    with RelayAgent(tmp_path) as agent:
        agent.do(RUN % {"version": 4, "opentelemetry": {"enabled": True, "endpoints": endpoints, "logs": logs}})
    producer(server, "logs", lambda row: row["events"] == 1)
    trace = only_trace(server, status="ok", node_count=3)
    assert server.api.outline(trace["id"]) == ["agent", "  checkpoint", "  chat"]


def test_a_plain_sdks_spans_make_one_live_trace_children_first(server):
    provider = TracerProvider(shutdown_on_exit=False)
    exporter = OTLPSpanExporter(f"{server.url}/v1/traces", compression=Compression.Gzip, timeout=60)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer = provider.get_tracer("test")
    with tracer.start_as_current_span("agent"):
        usage = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 12}
        with tracer.start_as_current_span("chat", attributes=usage) as span:
            span.add_event("checkpoint")
        early = only_trace(server, status="running", mark_count=1)
    provider.shutdown()
    assert only_trace(server, status="ok", id=early["id"])["usage"]["input_tokens"] == 12
    assert server.api.outline(early["id"]) == ["agent", "  chat", "    checkpoint"]


def test_a_full_success_is_an_empty_response_in_the_requests_encoding(server):
    response = send(server, zstandard.compress(spans("a")), PROTOBUF, **{"content-encoding": "zstd"})
    assert (response.status_code, response.headers["content-type"], response.content) == (200, PROTOBUF, b"")
    response = send(server, "{}", f"{JSON}; charset=utf-8", "/v1/logs")
    assert (response.status_code, response.headers["content-type"], response.json()) == (200, JSON, {})
    assert not ExportLogsServiceResponse.FromString(send(server, b"", PROTOBUF, "/v1/logs").content).ListFields()
    only_trace(server, name="a")


def test_a_bad_span_is_a_partial_success(server):
    partial = ExportTraceServiceResponse.FromString(send(server, spans("a", "bad"), PROTOBUF).content).partial_success
    assert (partial.rejected_spans, bool(partial.error_message)) == (1, True)
    only_trace(server, name="a")
    body = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "bad"}]}]}]})
    assert send(server, body, JSON).json()["partialSuccess"]["rejectedSpans"] == "1"


@pytest.mark.parametrize(
    ("body", "content_type", "encoding", "status"),
    [
        (b"\xff\xff\xff", PROTOBUF, "identity", 400),
        (gzip.compress(b"{}" * 50, mtime=0)[:-9], PROTOBUF, "gzip", 400),
        (b"plain", PROTOBUF, "zstd", 400),
        (b"", PROTOBUF, "br", 415),
        (b"{", JSON, "identity", 400),
        (b"", "text/plain", "identity", 415),
    ],
)
def test_a_failure_is_a_status_message(server, body, content_type, encoding, status):
    response = send(server, body, content_type, **{"content-encoding": encoding})
    assert response.status_code == status
    assert Status.FromString(response.content).message if content_type == PROTOBUF else response.json()["message"]


def test_a_body_past_the_limit_is_refused_before_it_is_read_or_unpacked(strict_server):
    server = strict_server
    with RawRequest(server, "/v1/traces", content_type=JSON, content_length=10**9) as declared:
        assert declared.answer()[0] == 413
    with RawRequest(server, "/ingest/atif") as endless:
        endless.chunk(b" " * 200_000)
        assert endless.answer()[0] == 413
    for encoding, pack in (("gzip", gzip.compress), ("zstd", zstandard.compress)):
        response = send(server, pack(b" " * 10**7), JSON, **{"content-encoding": encoding})
        assert response.status_code == 413
        assert "RELAY_WEB_MAX_DOCUMENT_BYTES" in response.json()["message"]


def bodies():
    """A body for each route, long enough for zstd to give up a part before it meets a cut."""
    events = fresh([start("a", 1), *(mark(f"m{n}", 2, "a", data=uuid.uuid4().hex * 40) for n in range(300))])
    steps = [{"step_id": 1, "source": "user", "message": uuid.uuid4().hex}]
    trajectory = {"schema_version": "ATIF-v1.7", "agent": {"name": "a"}, "steps": steps}
    return [
        ("/ingest/atof", JSON, jsonl(events)),
        ("/ingest/atif", JSON, json.dumps(trajectory).encode()),
        ("/v1/traces", PROTOBUF, spans("a")),
    ]


@pytest.mark.parametrize(("encoding", "pack"), [("gzip", gzip.compress), ("zstd", zstandard.compress)])
def test_a_compressed_body_that_is_cut_off_stores_nothing(server, encoding, pack):
    for path, content_type, body in bodies():
        response = send(server, pack(body)[:-5], content_type, path, **{"content-encoding": encoding})
        assert (response.status_code, f"not valid {encoding}".encode() in response.content) == (400, True)
    assert server.api.traces() == []


def test_every_route_says_that_a_trace_was_deleted(server):
    for number, (path, content_type, body) in enumerate(bodies()):
        request = gzip.compress(body), content_type, f"{path}?source=deleted-{number}"
        send(server, *request, **{"content-encoding": "gzip"})
        server.http.delete(f"/api/v1/traces/{only_trace(server)['id']}")
        assert send(server, *request, **{"content-encoding": "gzip"}).status_code == 200
        assert "was deleted" in reasons(producer(server, f"deleted-{number}", lambda row: row["refusals"]))
        assert server.api.traces() == []


def test_a_producer_at_a_wrong_path_is_listed_and_told_the_way(server):
    response = send(server, b"", PROTOBUF, "/v1/metrics?source=meter")
    assert (response.status_code, response.headers["content-type"]) == (404, PROTOBUF)
    row = producer(server, "meter")
    assert (row["project"], row["transport"]) == ("default", "otlp metrics")
    assert Status.FromString(response.content).message == reasons(row)
    for number, path in enumerate(("/ingest", "/", "/v1/traces/v1/traces")):
        assert send(server, b"{}" * 10**6, JSON, f"{path}?source=lost-{number}").status_code == 404
        assert f"at '{path}'. Send lines of ATOF to /ingest/atof" in reasons(producer(server, f"lost-{number}"))
    with pytest.raises(InvalidStatus):
        open_socket(server, "/more?source=lost-socket")
    assert producer(server, "lost-socket")["transport"] == "wrong path"


def test_a_refusal_at_the_gate_has_the_requests_content_type(team_server):
    response = send(team_server, b"", PROTOBUF, authorization="Bearer wrong")
    assert (response.status_code, response.headers["content-type"]) == (401, PROTOBUF)
    assert "token" in Status.FromString(response.content).message


def test_a_chunked_upload_is_read(server):
    whole = server.http.build_request("POST", "/", files={"file": ("a.jsonl", jsonl(fresh([start("a", 1)])))})
    response = send(server, iter([whole.read()]), whole.headers["content-type"], "/api/v1/imports")
    assert (response.status_code, response.request.headers["transfer-encoding"]) == (201, "chunked")
    only_trace(server, name="a")


def test_a_small_body_that_unpacks_to_millions_of_faults_is_given_up(server):
    response = send(server, gzip.compress(b"0\n" * 10**7), JSON, "/ingest/atof", **{"content-encoding": "gzip"})
    assert (response.status_code, "The rest is left" in response.json()["problems"][-1]["message"]) == (413, True)
