"""A fault in one item costs no other, and nothing but `Unreadable` is ever raised."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from tests.support.corpus import capture
from tests.support.otlp import as_json, as_message, as_protobuf, event, log, logs, span, traces
from traces.formats import forms
from traces.formats.limits import Limits, PastLimit, Unreadable
from traces.formats.otlp.requests import read_body


def read(body, signal="traces", encoding="json", **limits):
    return read_body(body, signal, encoding, 1, replace(Limits(), **limits))


def payloads(body):
    return [forms.node_payload([record]) for record in body.records]


def nested_log(depth):
    request = ExportLogsServiceRequest()
    records = request.resource_logs.add().scope_logs.add().log_records
    records.add(time_unix_nano=1).body.string_value = "shallow"
    inner = records.add(time_unix_nano=2).body
    for _ in range(depth):
        inner = inner.kvlist_value.values.add(key="k").value
    inner.int_value = 7
    return request.SerializeToString()


def test_a_value_300_deep_is_kept_whole():
    expected = 7
    for _ in range(300):
        expected = {"k": expected}
    assert [each.data for each in payloads(read(nested_log(300), "logs", "protobuf"))] == ["shallow", expected]


def test_a_value_past_the_limit_of_nesting_costs_only_its_record():
    body = read(nested_log(600), "logs", "protobuf")
    assert (len(body.records), body.rejected) == (1, 1)
    assert "RELAY_WEB_MAX_JSON_DEPTH" in body.problems[0].message


def test_a_string_cut_within_a_character_is_kept():
    request = as_protobuf(traces(span("a", 0, 1, None, {"text": "café"}))).replace("é".encode(), b"e\xc3")
    assert payloads(read(request, encoding="protobuf"))[0].metadata == {"text": "cafe\ufffd"}


def test_numbers_that_json_lacks_become_their_names():
    message = as_message(traces(span("a", 0, 1, None, {"x": 0.0, "y": 0.0})))
    first, second = message.resource_spans[0].scope_spans[0].spans[0].attributes
    first.value.double_value, second.value.double_value = float("nan"), float("-inf")
    assert payloads(read(message.SerializeToString(), encoding="protobuf"))[0].metadata == {
        "x": "NaN",
        "y": "-Infinity",
    }


@pytest.mark.parametrize("ids", [{"traceId": "0" * 32}, {"spanId": "abc"}, {"spanId": None}, {"traceId": 7}])
def test_a_span_without_usable_ids_is_rejected_alone(ids):
    body = read(as_json(traces(span("bad", 0, 1) | ids, span("good", 0, 1))))
    assert ([record.facts.name for record in body.records], body.rejected) == (["good"], 1)
    assert body.problems[0].message.startswith("Span 1 was left out. It needs a trace id")


def test_a_time_out_of_range_is_reported_and_the_span_kept():
    far = {"startTimeUnixNano": str(2**64 - 1), "endTimeUnixNano": str(2**64 - 1)}
    body = read(as_json(traces(span("far", 0, 1) | far)))
    assert (len(body.records), body.rejected) == (1, 0)
    assert "has no time" in body.problems[0].message


def test_limits_name_their_setting():
    request = as_json(traces(span("a" * 50, 0, 1), span("b", 0, 1, None, {"text": "x" * 900}), span("c", 0, 1)))
    body = read(request, name_length=10, event_bytes=800)
    assert [record.facts.name for record in body.records] == ["c"]
    assert [problem.message.rpartition("(")[2] for problem in body.problems] == [
        "RELAY_WEB_MAX_NAME_LENGTH).",
        "RELAY_WEB_MAX_EVENT_BYTES).",
    ]
    with pytest.raises(PastLimit, match="RELAY_WEB_MAX_DOCUMENT_BYTES"):
        read(request, document_bytes=100)


def test_a_huge_resource_is_not_stored_with_every_span():
    body = read(as_json(traces(span("a", 0, 1), resource={"service.name": "shop", "blob": "x" * 100_000})))
    assert body.records[0].context["resource"] == {"service.name": "shop"}
    assert "left out" in body.problems[0].message


@pytest.mark.parametrize(
    ("body", "encoding"),
    [
        (b"{", "json"),
        (b"[]", "json"),
        (b'{"resourceSpans": 1}', "json"),
        (b"[" * 5000, "json"),
        (b"\xff\xff", "protobuf"),
    ],
)
def test_a_body_that_is_no_request_is_refused(body, encoding):
    with pytest.raises(Unreadable):
        read(body, encoding=encoding)


@pytest.mark.parametrize(("body", "encoding"), [(b"{}", "json"), (b"", "protobuf")])
def test_an_empty_request_is_fine(body, encoding):
    assert read(body, encoding=encoding).records == []


def places(holder):
    for place, member in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, place
        if isinstance(member, dict | list):
            yield from places(member)


def test_any_json_anywhere_is_read_or_refused():
    call = {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": "hi"}]}],
        "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": "{}",
        "llm.token_count.prompt": 1,
        "relay_web.state": ["open"],
    }
    mark = {"nemo_relay.mark.uuid": "x", "nemo_relay.mark.metadata": "{}", "nemo_relay.mark.name": "m"}
    events = [event("exception", 1, {"exception.type": "E"}), event("m", 1, mark)]
    own = span("a", 0, 2, "b", call, events=events, status={"code": 2}, kind=1, links=[{"spanId": ""}])
    read_count = 0
    for signal, request in (
        ("traces", traces(own, resource={"k": 1})),
        ("logs", logs(log("x", 1, "a", mark, severityNumber=9))),
    ):
        for holder, place in list(places(request)):
            before = holder[place]
            for odd in (None, True, -1, 2**70, 1.5, "", "\ud800\0", [], [[None]], {}, {"intValue": []}):
                holder[place] = odd
                try:
                    records = read(json.dumps(request).encode(), signal).records
                except Unreadable:
                    continue
                read_count += len(list(map(forms.meaning, records)))
            holder[place] = before
    assert read_count > 1000


@given(st.data())
def test_damaged_protobuf_is_read_or_refused(data):
    body = bytearray(capture("neutral_mark", "otlp.openinference.inherit.pb").read_bytes())
    for _ in range(3):
        body[data.draw(st.integers(0, len(body) - 1))] = data.draw(st.integers(0, 255))
    try:
        records = read(bytes(body), encoding="protobuf").records
    except Unreadable:
        return
    assert all(map(forms.meaning, records))
