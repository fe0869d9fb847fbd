"""Figures as the pages write them. What is unknown is an empty text."""

from typing import NamedTuple

from traces.tree.times import SECOND, Nanoseconds
from traces.tree.usage import Usage

QUOTE = "| "
"""Begins each line of trace content that stands in no quotation marks."""


class Options(NamedTuple):
    """How the reader asks for more, in a shell or of the MCP server."""

    node: str
    page: str
    after: str
    errors: str
    room: str


def seconds_text(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if abs(seconds) < 0.9995:
        return f"{seconds * 1000:.3g} ms"
    if abs(seconds) < 59.95:
        return f"{seconds:.3g} s"
    if round(seconds) < 3600:
        return "{} min {:02} s".format(*divmod(round(seconds), 60))
    return "{:,} h {:02} min".format(*divmod(round(seconds / 60), 60))


def duration_text(start: Nanoseconds | None, end: Nanoseconds | None) -> str:
    return "" if start is None or end is None or end < start else seconds_text((end - start) / SECOND)


def time_text(time: str | None) -> str:
    """To the second, in UTC."""
    return f"{time[:19]}Z" if time else ""


def tokens_text(usage: Usage | None, unmetered_calls: int = 0) -> str:
    counts = [count for count in (usage.input_tokens, usage.output_tokens) if count is not None] if usage else []
    return f"{sum(counts):,}{'+' * bool(unmetered_calls)}" if counts else ""


def cost_text(usage: Usage, unpriced_calls: int) -> str:
    """`≈` if any of it is an estimate, and `+` if it lacks some calls."""
    if usage.cost_usd is None and usage.estimated_cost_usd is None:
        return ""
    dollars = (usage.cost_usd or 0) + (usage.estimated_cost_usd or 0)
    digits = 2 if dollars >= 0.1 or not dollars else 4 if dollars >= 0.001 else 6
    return f"{'≈ ' * (usage.estimated_cost_usd is not None)}${dollars:,.{digits}f}{'+' * bool(unpriced_calls)}"


def number_text(number: float | None) -> str:
    return "" if number is None else f"{number:.4g}"
