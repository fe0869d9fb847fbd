"""What a node may have and ATOF and OTLP have no field for. Exports write it, so that it comes back the same."""

from typing import Final

from traces.tree.conventions import as_severity, text_at
from traces.tree.identity import is_time_ordered
from traces.tree.nodes import UNTIMED, Facts, Flag, Json, Node
from traces.tree.times import format_time, parse_time

_FLAGS: Final = {
    "inferred": Flag.INFERRED,
    "copied": Flag.COPIED,
    "minor": Flag.MINOR,
    "coarse": Flag.COARSE,
    "single": Flag.SINGLE,
}


def round_trip_fields(node: Node, number: int) -> dict[str, Json]:
    """`number` is the node's place in tree order. Empty for a node of Relay's, whose time and id say everything."""
    fields: dict[str, Json] = {name: True for name, bit in _FLAGS.items() if node.flags & bit}
    if node.position or not is_time_ordered(node.key):
        fields["position"] = number + 1
    # ATIF steps keep their order even where their times disagree with it.
    if node.start is not None and node.at not in (node.start, UNTIMED):
        fields["sorts_at"] = format_time(node.at)
    if node.tool not in (None, node.name):
        fields["tool"] = node.tool
    if node.provider:
        fields["provider"] = node.provider
    return fields


def apply_round_trip_fields(facts: Facts, fields: Json) -> None:
    if type(fields) is dict:
        facts.flags |= sum(bit for name, bit in _FLAGS.items() if fields.get(name) is True)
        if (at := parse_time(fields.get("sorts_at"))) is not None:
            facts.at = at
        facts.tool, facts.provider = text_at(fields, "tool"), text_at(fields, "provider") or facts.provider
        facts.severity = facts.severity or as_severity(text_at(fields, "severity"))
        if type(position := fields.get("position")) is int and 0 <= position < 2**53:
            facts.position = position
