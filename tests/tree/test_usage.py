import pytest

from tests.support.corpus import capture
from traces.tree.replies import call_usage
from traces.tree.usage import Usage

GEMINI = {"promptTokenCount": 50, "candidatesTokenCount": 7, "thoughtsTokenCount": 3, "cachedContentTokenCount": 20}


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (
            {"usage": {"prompt_tokens": 70, "prompt_tokens_details": {"cached_tokens": 32}}},
            Usage(70, None, cache_read_tokens=32),
        ),
        (
            {"usage": {"input_tokens": 9, "output_tokens": 2, "input_tokens_details": {"cached_tokens": 4}}},
            Usage(9, 2, cache_read_tokens=4),
        ),
        (
            {"usage": {"input_tokens": 30, "output_tokens": 8, "cache_read_input_tokens": 100}},
            Usage(130, 8, cache_read_tokens=100),
        ),
        ({"usage": {"prompt_tokens": 130, "cache_read_input_tokens": 100}}, Usage(130, None, cache_read_tokens=100)),
        ({"usageMetadata": GEMINI}, Usage(50, 10, cache_read_tokens=20, reasoning_tokens=3)),
        ({"usage": {"prompt_tokens": "12", "completion_tokens": 0.0, "cost": 0.5}}, Usage(12, 0, None, 0.5)),
        ({"usage": {"prompt_tokens": -1, "completion_tokens": 2**70, "cost": "NaN"}}, None),
        ({"usage": {"cost": {"total": 3, "currency": "EUR"}}}, None),
        ("text", None),
    ],
)
def test_providers_own_shapes(response, expected):
    assert call_usage(response) == expected


def test_an_annotation_alone_counts_anthropics_cache_into_the_input():
    usage = {"prompt_tokens": 30, "completion_tokens": 8, "cache_read_tokens": 100}
    assert call_usage(None, {"api_specific": {"api": "anthropic_messages"}, "usage": usage}) == Usage(
        130, 8, cache_read_tokens=100
    )


@pytest.mark.parametrize(
    ("scenario", "expected"),
    [
        ("openai_raw", [110, 20, 32, None]),
        ("openai_codec", [110, 20, 32, 0.000332]),
        ("anthropic_raw", [270, 20, 200, None]),
        ("anthropic_codec", [270, 20, 200, 0.0006]),
    ],
)
def test_a_codec_changes_nothing_but_adds_cost(api, scenario, expected):
    assert list(api.trace(api.load(capture(scenario)))["usage"].values())[:4] == expected


def test_a_turn_that_repeats_its_last_response_is_not_counted_again(api):
    api.upload(capture("claude_code", version="cli-0.10.4"))
    first_turn = api.traces()[-1]
    [call] = [node for node in api.nodes(first_turn["id"]) if node["usage"]]
    assert (call["category"], call["usage"], first_turn["call_count"]) == ("llm", first_turn["usage"], 1)
    assert (first_turn["title"], first_turn["session"]) == ("Read the notes", "session-a")
