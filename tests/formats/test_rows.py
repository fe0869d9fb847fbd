"""Every format gives its nodes their summaries, and its traces their titles."""

import json

import pytest

from tests.support.corpus import ROOT, capture, public
from tests.support.events import end, mark, start
from tests.support.views import call, run, say, tool

TOKEN = "rwt_" + "a1B2" * 10


def summaries(api, trace_id):
    return [(node["name"], node["summary"]) for node in api.nodes(trace_id)]


def trajectory(*steps):
    numbered = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
    return json.dumps({"schema_version": "ATIF-v1.6", "agent": {"name": "coder"}, "steps": numbered}).encode()


def test_atof(api):
    trace_id = api.load(
        run(
            call(1, [say("user", "Mend the build")], "Let me look."),
            tool(2, "Bash", {"command": "pnpm typecheck"}, "ok"),
            mark("route", 3, "run", data={"route": "north", "hops": 3}),
        )
    )
    assert summaries(api, trace_id)[1:] == [
        ("chat", "Let me look."),
        ("Bash", "pnpm typecheck"),
        ("route", "route: north, hops: 3"),
    ]
    [found] = api.get(f"/api/v1/traces/{trace_id}/search?q=pnpm")["results"]
    assert found["summary"] == "pnpm typecheck"


def test_atif_steps_have_their_numbers_and_the_title_passes_over_injected_text(api):
    edit = {"tool_call_id": "1", "function_name": "Edit", "arguments": {"file_path": "/home/a/shop/core/app.ts"}}
    trace_id = api.load(
        trajectory(
            {"source": "user", "message": "<environment_context>/app</environment_context>"},
            {"source": "user", "message": "Mend the build"},
            {"source": "agent", "message": "", "tool_calls": [edit]},
            {"source": "agent", "message": "It builds."},
        )
    )
    assert [summary for _, summary in summaries(api, trace_id)[2:]] == [
        "Step 2 · Mend the build",
        "Step 3 · calls Edit",
        "core/app.ts",
        "Step 4 · It builds.",
    ]
    assert api.traces()[0]["title"] == "Mend the build"


@pytest.mark.parametrize("name", ["otlp.full.inherit.pb", "otlp.openinference.inherit.pb"])
def test_otlp_says_of_calls_what_atof_says(api, name):
    def of_calls(path):
        trace_id = api.upload(path)["traces"][0]["id"]
        said = [node["summary"] for node in api.nodes(trace_id) if node["category"] in ("llm", "tool")]
        api.http.delete(f"/api/v1/traces/{trace_id}")
        return said

    in_atof = of_calls(capture("openai_codec"))
    assert len(in_atof) == 3
    assert all(in_atof)
    assert of_calls(capture("openai_codec", name)) == in_atof


@pytest.mark.parametrize("padding", [0, 100, 180])
def test_no_summary_or_title_shows_any_of_a_masked_credential(api, padding):
    words = f"{'x' * padding} {TOKEN}"
    headers = {"headers": {"authorization": "Bearer a1B2"}}
    api.load([start("run", 0, category="agent", data={"prompt": words}), mark("sent", 1, "run", data=headers)])
    api.load([start("fetch", 0, category="tool", data=json.dumps(headers)), end("fetch", 1, category="tool")])
    api.load(trajectory({"source": "user", "message": words}))

    shown = [(trace["title"], summaries(api, trace["id"])) for trace in api.traces()]
    assert "authorization: [masked]" in str(shown)
    assert "a1B2" not in str(shown)


def test_real_runs_are_titled_by_what_was_asked(api):
    for folder in "atif", "runs":
        for path in sorted(public(folder).rglob("*trajectory*.json")):
            api.upload(path)
    titles = [trace["title"] for trace in api.traces() if trace["title"]]
    assert len(titles) > 20
    assert [
        title
        for title in titles
        if title.startswith(("You are an AI", "You are picking", "# AGENTS", "Caveat", "<", "Warmup"))
    ] == []


def test_the_second_turn_of_a_chat_has_its_own_title(api):
    api.upload(ROOT / "tests/data/conversation/langgraph.traces.pb")
    titles = [trace["title"] for trace in api.traces("sort=start")]
    assert titles == ["What is the weather in Paris and Atlantis?", "Do I need an umbrella?"]
