"""Tokens and cost, with one meaning for every provider."""

from typing import Any

from msgspec import Struct

# No real call comes near these, and sums of values below them stay within 64 bits.
_MOST_TOKENS = 2**36
_MOST_DOLLARS = 1e9


class Usage(Struct, frozen=True, gc=False):
    """Unknown is None, not zero. `input_tokens` includes `cached_tokens`; `cost_usd` is never an estimate."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None

    @property
    def known(self) -> bool:
        return self != _UNKNOWN

    def filled_from(self, other: "Usage") -> "Usage":
        return Usage(
            other.input_tokens if self.input_tokens is None else self.input_tokens,
            other.output_tokens if self.output_tokens is None else self.output_tokens,
            other.cached_tokens if self.cached_tokens is None else self.cached_tokens,
            other.cost_usd if self.cost_usd is None else self.cost_usd,
        )


_UNKNOWN = Usage()


def _amount(value: object, most: float) -> float | None:
    if isinstance(value, str):
        try:
            value = float(value)
        except ValueError:
            return None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value <= most else None


def as_tokens(value: object) -> int | None:
    """A token count, also where it is written 12.0 or "12"."""
    if type(value) is int and 0 <= value <= _MOST_TOKENS:
        return value
    amount = None if value is None else _amount(value, _MOST_TOKENS)
    return int(amount) if amount is not None and amount.is_integer() else None


def as_dollars(value: object) -> float | None:
    """A reported cost: a number, or Relay's `{total, currency}` if that is in dollars."""
    if isinstance(value, dict):
        value = value.get("total") if value.get("currency") in (None, "USD", "usd") else None
    return None if value is None else _amount(value, _MOST_DOLLARS)


def _total(*values: object) -> int | None:
    counts = [count for value in values if value is not None and (count := as_tokens(value)) is not None]
    return sum(counts) if counts else None


def _first(usage: dict[str, Any], *names: str) -> int | None:
    for name in names:
        if name in usage and (count := as_tokens(usage[name])) is not None:
            return count
    return None


def _gemini(usage: dict[str, Any]) -> Usage:
    return Usage(
        _first(usage, "promptTokenCount", "prompt_token_count"),
        _total(
            _first(usage, "candidatesTokenCount", "candidates_token_count"),
            _first(usage, "thoughtsTokenCount", "thoughts_token_count"),
        ),
        _first(usage, "cachedContentTokenCount", "cached_content_token_count"),
    )


def provider_usage(response: object) -> Usage:
    """The usage in a provider's own response: OpenAI Chat or Responses, Anthropic, or Gemini."""
    if not isinstance(response, dict):
        return _UNKNOWN
    usage = response.get("usage") or response.get("usageMetadata") or response.get("usage_metadata")
    if not isinstance(usage, dict):
        return _UNKNOWN
    if "promptTokenCount" in usage or "prompt_token_count" in usage:
        return _gemini(usage)
    tokens_in = _first(usage, "prompt_tokens", "input_tokens")
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
    cached = _first(details, "cached_tokens") if isinstance(details, dict) else None
    # Anthropic counts reads and writes of the cache beside its input, where the others count them within.
    beside = _total(usage.get("cache_read_input_tokens"), usage.get("cache_creation_input_tokens"))
    if beside is not None and "prompt_tokens" not in usage:
        tokens_in, cached = _total(tokens_in, beside), beside
    elif cached is None:
        cached = _total(usage.get("cache_read_tokens"), usage.get("cache_write_tokens")) if beside is None else beside
    cost = as_dollars(usage.get("cost_usd", usage.get("cost")))
    return Usage(tokens_in, _first(usage, "completion_tokens", "output_tokens"), cached, cost)


def annotated_usage(annotation: object) -> Usage:
    """The usage in the `annotated_response` of a Relay codec."""
    if not isinstance(annotation, dict) or not isinstance(usage := annotation.get("usage"), dict):
        return _UNKNOWN
    tokens_in = as_tokens(usage.get("prompt_tokens"))
    cached = _total(usage.get("cache_read_tokens"), usage.get("cache_write_tokens"))
    api = annotation.get("api_specific")
    if cached and isinstance(api, dict) and api.get("api") == "anthropic_messages":
        tokens_in = _total(_first(usage, "uncached_input_tokens", "prompt_tokens"), cached)
    return Usage(tokens_in, as_tokens(usage.get("completion_tokens")), cached, as_dollars(usage.get("cost")))


def call_usage(response: object, annotation: object = None) -> Usage | None:
    """The usage of a model call. The provider's own counts come first, so a codec changes nothing but adds cost."""
    usage = provider_usage(response)
    if annotation is not None:
        usage = usage.filled_from(annotated_usage(annotation))
    return usage if usage.known else None
