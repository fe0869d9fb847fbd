"""Estimates of cost, from the price list that ships inside `genai-prices`. Nothing is fetched."""

from datetime import UTC, datetime
from functools import lru_cache

from traces.tree.nodes import Json, Node, Payload
from traces.tree.parts import first_of
from traces.tree.times import SECOND
from traces.tree.usage import as_tokens

_LONGEST_MODEL = 200


@lru_cache(maxsize=256)
def _listed_as(model: str) -> tuple[str, str | None] | None:
    """The model and provider under which the list has a name such as `gpt-5` or `openai/gpt-5`."""
    import genai_prices  # half a second to import, and most pages never need it

    provider, _, own_name = model.partition("/")
    readings = [(model, None), (own_name, provider), (model.rpartition("/")[2], None)]
    if "anthropic." in model:
        readings.append((model, "aws"))
    for name, provider_id in readings:
        try:
            if name:
                genai_prices.calc_price(genai_prices.Usage(input_tokens=0), name, provider_id=provider_id)
                return name, provider_id
        except LookupError:
            continue
    return None


def can_estimate(call: Node) -> bool:
    """Whether a call has no reported cost, but tokens and a listed model."""
    counted = call.input_tokens is not None or call.output_tokens is not None
    model = call.model or ""
    return call.cost_usd is None and counted and 0 < len(model) <= _LONGEST_MODEL and _listed_as(model) is not None


def cache_writes(payload: Payload) -> int:
    """A node counts reads and writes of the cache together, but a write costs over ten times as much as a read."""
    annotation: Json = first_of(payload.category_profile, "annotated_response")
    counts = (
        first_of(first_of(holder, "usage"), "cache_creation_input_tokens", "cache_write_tokens")
        for holder in (payload.output, annotation)
    )
    return next(filter(None, map(as_tokens, counts)), 0)


def estimate(call: Node, written: int = 0) -> float | None:
    """Dollars at the list price of the call's day. `written` of its cached tokens were writes."""
    if not can_estimate(call) or (listed := _listed_as(call.model or "")) is None:
        return None
    import genai_prices

    cached = min(call.cached_tokens or 0, call.input_tokens or 0)
    written = min(written, cached)
    usage = genai_prices.Usage(
        input_tokens=call.input_tokens,
        output_tokens=call.output_tokens,
        cache_read_tokens=cached - written or None,
        cache_write_tokens=written or None,
    )
    day = None if call.start is None else datetime.fromtimestamp(call.start // SECOND, UTC)
    try:
        price = genai_prices.calc_price(usage, listed[0], provider_id=listed[1], genai_request_timestamp=day)
    except (LookupError, ValueError):
        return None
    return float(price.total_price)
