"""OTLP JSON requests, written briefly. Names stand for ids, and times are seconds into one day."""

import base64
import hashlib
import json

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.events import DAY

TRACE = "5b8efff798038103d269b633813fc60c"
_IDS = ("traceId", "spanId", "parentSpanId")


def span_id(name):
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]


def nanos(seconds):
    return str(DAY * 10**9 + round(seconds * 10**9))


def value(plain):
    if isinstance(plain, dict):
        return {"kvlistValue": {"values": pairs(plain)}}
    if isinstance(plain, list):
        return {"arrayValue": {"values": [value(item) for item in plain]}}
    kinds = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}
    return {} if plain is None else {kinds[type(plain)]: str(plain) if type(plain) is int else plain}


def pairs(attributes):
    return [{"key": name, "value": value(plain)} for name, plain in (attributes or {}).items()]


def span(name, start, end, parent=None, attributes=None, /, **fields):
    times = {"startTimeUnixNano": nanos(start), "endTimeUnixNano": nanos(end)}
    ids = {"traceId": TRACE, "spanId": span_id(name)} | ({"parentSpanId": span_id(parent)} if parent else {})
    return {**ids, "name": name, **times, "attributes": pairs(attributes), **fields}


def event(name, at, attributes=None):
    return {"name": name, "timeUnixNano": nanos(at), "attributes": pairs(attributes)}


def log(body, at, parent=None, attributes=None, /, **fields):
    ids = {"traceId": TRACE, "spanId": span_id(parent)} if parent else {}
    return {"timeUnixNano": nanos(at), "body": value(body), "attributes": pairs(attributes), **ids, **fields}


def traces(*spans, resource=None):
    group = {"scope": {"name": "tests", "version": "1"}, "spans": list(spans)}
    return {"resourceSpans": [{"resource": {"attributes": pairs(resource)}, "scopeSpans": [group]}]}


def logs(*records):
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": list(records)}]}]}


def as_json(request):
    return json.dumps(request).encode()


def with_base64_ids(request):
    """As protobuf's own JSON has them."""

    def convert(fields):
        return fields | {
            name: base64.b64encode(bytes.fromhex(fields[name])).decode() for name in _IDS if name in fields
        }

    return json.loads(json.dumps(request), object_hook=convert)


def as_message(request):
    """Parsed strictly, by protobuf itself."""
    message = ExportTraceServiceRequest() if "resourceSpans" in request else ExportLogsServiceRequest()
    return ParseDict(with_base64_ids(request), message)


def as_protobuf(request):
    return as_message(request).SerializeToString()


def items(request, signal="spans"):
    resources, scopes = ("resourceSpans", "scopeSpans") if signal == "spans" else ("resourceLogs", "scopeLogs")
    return [item for holder in request.get(resources, []) for group in holder[scopes] for item in group[signal]]


def attribute_values(item):
    """Each attribute's value as OTLP JSON spells it, without its type."""
    return {pair["key"]: next(iter(pair["value"].values()), None) for pair in item["attributes"]}
