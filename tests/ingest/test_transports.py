"""Relay's three ATOF sinks, from the real package over real sockets."""

import gzip
import json
import socket
import uuid
from contextlib import ExitStack

import pytest

from tests.support.corpus import capture
from tests.support.events import end, jsonl, mark, start
from tests.support.producers import RawRequest, fresh, only_trace, open_socket, post, producer, reasons
from tests.support.relay_agent import TRANSPORTS, RelayAgent, file_sink, stream_sink
from tests.support.servers import wait_for

STREAMS = ["ndjson", "websocket"]


@pytest.fixture
def name():
    return f"producer-{uuid.uuid4().hex[:8]}"


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_events_show_while_the_run_is_open_and_a_burst_arrives_whole(server, tmp_path, transport, name):
    copy, count = tmp_path / "copy.jsonl", 200 if transport == "http_post" else 3000
    with RelayAgent(tmp_path, stream_sink(server, transport, f"?source={name}"), file_sink(copy)) as agent:
        agent.start_run()
        agent.mark("early")
        trace = only_trace(server, status="running", mark_count=1)
        assert server.api.outline(trace["id"]) == ["agent", "  early"]
        agent.do(f"for n in range({count}): scope.event('tick', data={{'n': n}})")
        agent.end_run()
        agent.exit()
    only_trace(server, status="ok", mark_count=count + 1)
    row = producer(server, name, lambda row: row["events"] == count + 3 and not row["connected"])
    assert (row["transport"], row["refusals"]) == (transport, [])
    report = server.api.upload(copy)
    assert (report["added"], report["duplicates"]) == (0, count + 3)


@pytest.mark.parametrize("transport", STREAMS)
def test_a_killed_producers_run_is_kept_as_incomplete_and_revives(server, tmp_path, transport, name):
    with RelayAgent(tmp_path, stream_sink(server, transport, f"?source={name}")) as agent:
        agent.start_run()
        agent.mark("last words")
        only_trace(server, status="running", mark_count=1)
        producer(server, name, lambda row: row["connected"])
    trace = only_trace(server, status="incomplete", mark_count=1)
    post(server, [{**fresh([mark("more", 1)])[0], "parent_uuid": trace["root"]}])
    only_trace(server, status="running", mark_count=2)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_an_event_of_20_mb_gets_through(server, tmp_path, transport):
    with RelayAgent(tmp_path, stream_sink(server, transport)) as agent:
        agent.start_run()
        agent.do("scope.event('large', data='é' * 10_000_000)")
        agent.end_run()
        agent.exit()
    trace = only_trace(server, status="ok", mark_count=1)
    assert server.api.named(trace["id"], "large")["data"] == "é" * 10_000_000


def test_an_event_past_the_limit_is_reported_and_blocks_nothing(strict_server, tmp_path):
    server = strict_server
    for transport in TRANSPORTS:
        with RelayAgent(tmp_path, stream_sink(server, transport, f"?source={transport}")) as agent:
            agent.start_run(transport)
            agent.do("scope.event('too large', data='x' * 3_000_000)")
            agent.mark("after")
            agent.end_run()
            agent.exit()
        row = producer(server, transport, lambda row: row["events"] == 3)
        assert row["refusal_count"] == 1
        assert "RELAY_WEB_MAX_EVENT_BYTES" in reasons(row)
    outlines = sorted(server.api.outline(trace["id"]) for trace in server.api.traces() if trace["name"] in TRANSPORTS)
    assert outlines == [[transport, "  after"] for transport in TRANSPORTS]


def test_replace_dots_gives_the_same_status_severity_and_usage(server, strict_server, tmp_path):
    other = strict_server
    dotless = stream_sink(other, "websocket", field_name_policy="replace_dots")
    with RelayAgent(tmp_path, stream_sink(server, "websocket"), dotless) as agent:
        agent.do("""
try:
    with scope.scope("agent", ScopeType.Agent):
        call = relay.llm.call("chat", relay.LLMRequest({}, {"model": "m", "messages": []}))
        relay.llm.call_end(call, {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}})
        scope.event("careful", severity=relay.LogSeverity.Warn)
        raise ValueError("no")
except ValueError:
    pass""")
        agent.exit()
    trace = only_trace(server, status="error")
    assert wait_for(lambda: other.api.traces("status=error"))[0]["usage"] == trace["usage"]
    assert trace["usage"]["input_tokens"] == 7
    assert other.api.nodes(trace["id"]) == server.api.nodes(trace["id"])
    assert other.api.named(trace["id"], "careful")["metadata"] == {"nemo_relay_log_severity": "warn"}


def test_a_run_is_not_incomplete_while_another_producer_feeds_it(server, name):
    parent, child = fresh([start("parent", 1), start("child", 2, "parent")])
    with open_socket(server) as staying:
        staying.send(json.dumps(parent))
        only_trace(server, node_count=1)
        with RawRequest(server, f"/ingest/atof?source={name}") as leaving:
            leaving.chunk(jsonl([child]))
            leaving.chunk(b"")
            assert leaving.answer()[0] == 200
        assert server.api.traces()[0]["status"] == "running"
    only_trace(server, status="incomplete")


def test_lines_may_be_cut_anywhere_and_a_bad_one_costs_no_other(server, name):
    first, second, last = (json.dumps(each).encode() for each in fresh([start("a", 1), mark("m", 2, "a"), end("a", 3)]))
    body = b"\xef\xbb\xbf" + first + b"\r\n\r\n{broken\n\xff\n" + second + b"\n" + last
    with RawRequest(server, f"/ingest/atof/?source={name}") as request:
        for offset in range(0, len(body), 7):
            request.chunk(body[offset : offset + 7])
        request.chunk(b"")
        status, report = request.answer()
    assert (status, report["added"], [problem["line"] for problem in report["problems"]]) == (200, 3, [3, 4])
    assert "Broken JSON" in reasons(producer(server, name, lambda row: row["refusal_count"] == 2))


def test_a_socket_takes_any_layout_survives_bad_messages_and_is_sent_nothing(server):
    events = fresh([start("a", 1), *(mark(name, 2 + n, "a") for n, name in enumerate("bcde"))])
    with open_socket(server) as connection:
        connection.send(json.dumps(events[0], indent=2))
        connection.send(b"\xff\xfe", text=True)
        connection.send("")
        connection.send(jsonl(events[1:3]))
        whole = json.dumps(events[3])
        connection.send([whole[:10], whole[10:]])
        connection.send(json.dumps(events[4]))
        trace = only_trace(server, mark_count=4)
        with pytest.raises(TimeoutError):
            connection.recv(timeout=0)
    assert server.api.outline(trace["id"]) == ["a", "  b", "  c", "  d", "  e"]


@pytest.mark.parametrize(
    ("query", "body", "headers", "status", "words"),
    [
        ("", b"not json\n", {}, 400, "Broken JSON"),
        ("&project=nowhere", b"{}", {}, 404, "no such project"),
        ("", b"{}", {"content-encoding": "br"}, 415, "gzip, zstd"),
        ("", b"{}", {"origin": "https://elsewhere.example"}, 403, ""),
    ],
)
def test_a_refusal_is_answered_and_listed_with_its_reason(server, name, query, body, headers, status, words):
    response = post(server, body, f"?source={name}{query}", headers=headers)
    assert response.status_code == status
    [refusal] = producer(server, name, lambda row: row["refusals"])["refusals"]
    assert words in refusal["reason"]
    assert refusal["reason"] in response.text
    assert server.api.traces() == []


def test_a_compressed_body_is_read(server):
    body = gzip.compress(jsonl(fresh([start("a", 1), end("a", 2)])))
    assert post(server, body, headers={"content-encoding": "gzip"}).json()["added"] == 2


def test_ids_that_are_no_uuids_hold_only_within_their_source(server, name):
    event = {**start("a", 1), "uuid": "llm-003", "parent_uuid": None}
    added = [post(server, [event], f"?source={name}{which}").json()["added"] for which in (1, 2, 1)]
    assert (added, len(server.api.traces())) == ([1, 1, 0], 2)


def test_a_deleted_trace_stays_deleted_and_the_producers_table_says_so(server, name):
    first, later = fresh([start("a", 1), mark("m", 2, "a")])
    post(server, [first])
    server.http.delete(f"/api/v1/traces/{only_trace(server)['id']}")
    assert post(server, [later], f"?source={name}").status_code == 200
    assert "deleted" in reasons(producer(server, name, lambda row: row["refusals"]))
    assert server.api.traces() == []


def test_credentials_are_masked_in_events_and_in_the_producers_table(server, name):
    token = "rwt_" + "a1" * 20
    event = start("a", 1, metadata={"plugin_config": {"headers": {"Authorization": "Bearer secret"}}})
    assert post(server, fresh([event]), f"?source={name}%00{token}").json()["masked"] == 1
    assert "secret" not in json.dumps(server.api.named(only_trace(server)["id"], "a"))
    producer(server, f"{name}\ufffd[masked]")


def test_many_producers_at_once_lose_nothing(server):
    runs = [fresh([start("a", 1), *(mark(f"m{n}", 2, "a") for n in range(30))]) for _ in range(20)]
    with ExitStack() as stack:
        connections = [stack.enter_context(open_socket(server)) for _ in runs]
        for events in zip(*runs, strict=True):
            for connection, event in zip(connections, events, strict=True):
                connection.send(json.dumps(event))
    wait_for(lambda: [trace["node_count"] for trace in server.api.traces()] == [31] * 20)


def test_the_doctors_probes_are_answered(strict_server):
    server, probes = strict_server, capture("doctor", version="cli-0.10.4").read_bytes().splitlines(keepends=True)
    assert [post(server, probe).status_code for probe in probes] == [200] * len(probes)
    assert [server.http.get(path).status_code for path in ("/v1/traces", "/v1/logs", "/ingest/atif")] == [200] * 3
    assert server.http.put("/v1/traces").status_code == 405


def test_a_request_that_is_cut_off_keeps_its_whole_lines(server):
    body = jsonl(fresh([start("a", 1), mark("m", 2, "a")]))
    with RawRequest(server, content_length=len(body)) as request:
        request.socket.sendall(body[:-9])
        request.socket.shutdown(socket.SHUT_WR)
        only_trace(server, node_count=1)
