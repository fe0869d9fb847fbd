"""Runs of today's libraries and providers, each with its right figures. Every export keeps them."""

import json
from pathlib import Path

import pytest

from tests.support.exports import empty_store, export

CASES = Path(__file__).parents[1] / "data" / "usage"
FIELDS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens")

# calls, then FIELDS, then the reported and the estimated dollars
RIGHT = {
    "nested-llm.otlp.json": (1, 1000, 100, None, None, None, None, 0.0035),
    "pydantic-ai.traces.pb": (2, 40020, 200, 0, 40000, None, None, 0.15306),
    "openllmetry-anthropic.traces.pb": (2, 40020, 200, 0, 40000, None, None, 0.15306),
    "oi-langchain-and-openai.traces.pb": (2, 2000, 200, 1600, None, None, None, 0.005),
    "agent-only-usage.otlp.json": (0, 20010, 100, None, None, None, None, 0.06153),
    "oi-openai.traces.pb": (2, 2000, 200, 1600, None, None, None, 0.005),
    "vercel-ai7.traces.jsonl": (2, 40020, 200, 0, 40000, None, None, 0.15306),
    "vercel-ai5.traces.jsonl": (2, 2000, 200, None, None, None, None, 0.007),
    "anthropic-1h-cache.atof.jsonl": (1, 20010, 100, 0, 20000, None, None, 0.12153),
    "openai-cache-write.atof.jsonl": (1, 20010, 100, 0, 20000, None, None, 0.07653),
    "atif-cache-write.atif.json": (1, 20010, 100, 0, 20000, None, None, 0.07653),
    "openllmetry-older.otlp.json": (1, 20010, 100, 20000, None, None, None, 0.00753),
    "bedrock-converse.atof.jsonl": (1, 2010, 100, 2000, 0, None, None, 0.002343),
    "gemini-tool-use-tokens.atof.jsonl": (1, 10030, 70, None, None, 20, None, 0.003184),
    "xai-reasoning.atof.jsonl": (1, 100, 2010, None, None, 2000, None, 0.03045),
    "relay-direct.atof.jsonl": (6, 43050, 2550, 36000, 4000, 2000, 0.03, 0.040994),
    "relay-direct-openinference.traces.pb": (6, 43050, 2550, 36000, 4000, 2000, 0.03, 0.040994),
    "relay-langchain.atof.jsonl": (2, 2000, 200, 1600, None, None, None, 0.005),
    "relay-adk.atof.jsonl": (2, 2000, 200, None, None, None, None, 0.0011),
    "session-on-child.otlp.json": (1, 20010, 100, None, None, None, None, 0.06153),
    "oi-cost-parts.otlp.json": (1, 10, 5, None, None, None, 0.03, None),
}


def figures(trace):
    return trace["call_count"], *(trace["usage"][name] for name in (*FIELDS, "cost_usd", "estimated_cost_usd"))


def tools(api, trace_id):
    return [node["tool"] for node in api.nodes(trace_id) if node["tool"]]


@pytest.mark.parametrize("case", RIGHT)
def test_the_figures_are_right_and_come_back_from_each_export(api, case):
    trace_id = api.load(CASES / case)
    assert figures(api.trace(trace_id)) == RIGHT[case]
    named = tools(api, trace_id)
    formats = ("atof", "atif", "otlp", "otlp-proto") if api.trace(trace_id)["start"] else ("atif",)
    exports = {name: export(api, trace_id, name) for name in formats}
    for name, content in exports.items():
        api.http.delete(f"/api/v1/traces/{trace_id}")
        trace_id = api.load(content)
        assert (figures(api.trace(trace_id)), tools(api, trace_id)) == (RIGHT[case], named), name


def test_an_embedding_has_its_usage_and_model_outside_the_totals(api):
    node = api.named(api.load(CASES / "oi-openai.traces.pb"), "CreateEmbeddings")
    assert (node["model"], node["usage"]["input_tokens"], node["flags"]) == ("text-embedding-3-small", 5000, [])
    assert node["usage"]["estimated_cost_usd"] == 0.0001


def test_what_does_not_count_is_shown_and_flagged(api):
    assert api.outline(api.load(CASES / "nested-llm.otlp.json")) == [
        "nested-llm ChatOpenAI [restated]",
        "  ChatCompletion",
    ]


@pytest.mark.parametrize(
    ("case", "field", "value"),
    [
        ("agent-only-usage.otlp.json", "models", ["claude-sonnet-4-5"]),
        ("bedrock-converse.atof.jsonl", "models", ["us.anthropic.claude-sonnet-4-5-20250929-v1:0"]),
        ("session-on-child.otlp.json", "session", "conv-1"),
        ("relay-adk.atof.jsonl", "properties", {"integration": "google-adk"}),
    ],
)
def test_what_is_said_of_the_run(api, case, field, value):
    assert api.trace(api.load(CASES / case))[field] == value


@pytest.mark.parametrize(
    "case", ["relay-langchain.atof.jsonl", "relay-adk.atof.jsonl", "vercel-ai7.traces.jsonl", "pydantic-ai.traces.pb"]
)
def test_a_tool_has_its_bare_name_and_its_bare_result(api, case):
    trace = api.load(CASES / case)
    [tool] = [node for node in api.nodes(trace) if node["category"] == "tool"]
    assert (tool["tool"], api.node(trace, tool["key"])["output"].strip('"')) == ("weather", "sunny")


def test_each_header_that_holds_a_key_is_masked(api):
    assert b"FAKE-" not in export(api, api.load(CASES / "key-headers.atof.jsonl"), "atof")


def test_writes_are_not_called_reads_in_atif_and_markdown(api):
    trace = api.load(CASES / "anthropic-1h-cache.atof.jsonl")
    trajectory = json.loads(export(api, trace, "atif"))
    assert trajectory["final_metrics"]["extra"]["total_cache_creation_input_tokens"] == 20000
    assert trajectory["steps"][-1]["metrics"]["cached_tokens"] == 0
    assert "20,010 in, 20,000 written to the cache, 100 out · ≈ $0.12153" in export(api, trace, "markdown").decode()


@pytest.mark.parametrize("case", ["anthropic-1h-cache.atof.jsonl", "xai-reasoning.atof.jsonl", "pydantic-ai.traces.pb"])
def test_the_steps_of_an_atif_export_add_up_without_its_events(api, case):
    trajectory = json.loads(export(api, api.load(CASES / case), "atif"))
    del trajectory["extra"]
    empty_store(api)
    assert figures(api.trace(api.load(json.dumps(trajectory).encode())))[1:] == RIGHT[case][1:]
