"""Values that break libraries go in, and come out of every route and export."""

import json

import pytest

from tests.support.events import end, key, mark, start

TEXTS = ["nul \0 here", "half \ud83d an emoji", "line \u2028 and \x85", "", "\uffff0041", "100% ? ?* ?? %s"]
DEEP = json.loads("[" * 300 + "]" * 300)
VALUES = {"big": 2**70 + 1, "small": -(2**70), "deep": DEEP, **{text: text for text in TEXTS}}
FORMATS = ["atof", "atif", "otlp", "otlp-proto", "markdown", "html"]


def events():
    yield start(TEXTS[0], 0, uuid=key("run"), category="agent", metadata={"session_id": TEXTS[1]})
    for number, text in enumerate(TEXTS):
        named = {"name": text, "category": text or None}
        yield mark(f"mark {number}", 1 + number, "run", data=VALUES, metadata=text, **named)
        call = {"name": text, "category": "llm", "category_profile": {"model_name": text}}
        yield start(
            f"call {number}", 20 + number, "run", data={"messages": [{"role": "user", "content": text}]}, **call
        )
        yield end(f"call {number}", 30 + number, "run", data={"usage": {"prompt_tokens": 2**70}}, **call)
    yield mark("not numbers", 40, "run", data=[float("nan"), float("-inf")])
    yield start("backwards", 50, "run")
    yield end("backwards", 45, "run")
    yield mark("far off", 0, "run", timestamp="9999-12-31T00:00:00Z")
    yield mark("long ago", 0, "run", timestamp="1680-01-01T00:00:00Z")
    yield mark("long after", 0, "run", timestamp="2260-01-01T00:00:00Z")
    yield end(TEXTS[0], 60, uuid=key("run"), category="agent")


def odd_marks(api, trace_id):
    marks = [api.node(trace_id, key(f"mark {number}")) for number in range(len(TEXTS))]
    return [(each["name"], each["data"], each["metadata"]) for each in marks]


@pytest.fixture
def trace_id(api):
    return api.load(list(events()))


def test_the_api_gives_each_value_back(api, trace_id):
    assert odd_marks(api, trace_id) == [(text, VALUES, text) for text in TEXTS]
    assert api.node(trace_id, key("not numbers"))["data"] == ["NaN", "-Infinity"]
    backwards = api.node(trace_id, key("backwards"))
    assert backwards["end"] < backwards["start"]
    assert api.node(trace_id, key("far off"))["start"] is None
    [trace] = api.traces("sort=name&q=nul")
    assert (trace["name"], trace["node_count"], trace["models"]) == (TEXTS[0], 18, sorted(filter(None, TEXTS)))


def test_every_view_answers(api, trace_id):
    session = api.trace(trace_id)["session"]
    urls = [f"/t/{trace_id}", f"/sessions/{session}", f"/api/ui/compare?a={trace_id}&b={trace_id}"]
    ids = "+".join(map(str, api.get(f"/api/ui/update?trace={trace_id}")["nodes"]["id"]))
    urls += [f"/api/ui/{view}?trace={trace_id}&ids={ids}" for view in ("conversation", "marks", "metrics")]
    urls += [f"/api/v1/traces?sort={sort}" for sort in ("duration", "tokens", "agent")]
    urls += [f"/api/v1/traces/{trace_id}/search?q=%E2%80%A8", f"/api/ui/records?trace={trace_id}&key={key('run')}"]
    assert {url: api.http.get(url).status_code for url in urls} == dict.fromkeys(urls, 200)


@pytest.mark.parametrize("format_name", FORMATS)
def test_every_export_holds_them(server, format_name):
    api = server.api
    trace_id = api.load(list(events()))
    exported = api.http.get(f"/api/v1/traces/{trace_id}/export/{format_name}")
    assert (exported.status_code, str(2**70 + 1) in exported.content.decode(errors="replace")) == (200, True)
    if format_name in FORMATS[:3]:
        api.http.delete(f"/api/v1/traces/{trace_id}")
        assert api.load(exported.content) == trace_id
        assert odd_marks(api, trace_id) == [(text, VALUES, text) for text in TEXTS]
        assert api.trace(trace_id)["node_count"] == 18
