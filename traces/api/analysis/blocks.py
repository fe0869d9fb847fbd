"""Messages as the page draws them: all values as text, and none too long to send."""

import json
from collections.abc import Iterable
from typing import Final, Literal

from msgspec import Struct

from traces.tree.history import pair_up
from traces.tree.nodes import Json
from traces.tree.parts import Message, MessagePart, content_parts, structured
from traces.tree.readable import as_text, summary_of
from traces.tree.transcript import ToolUse

_LONGEST_TEXT: Final = 100_000
_LONGEST_MEDIA: Final = 4_000_000
_LONGEST_LINE: Final = 100
_MOST_FIELDS: Final = 30


class Piece(Struct):
    """`name` is a field's name or a media type. `omitted` characters were cut from the end of `text`."""

    type: Literal["text", "reasoning", "json", "media"]
    text: str
    name: str | None = None
    omitted: int = 0


class ToolBlock(Struct, kw_only=True):
    """`result` is null where none was recorded. `scope` is the key of the tool scope that has an entry for it."""

    name: str | None
    summary: str
    arguments: list[Piece]
    result: list[Piece] | None
    failed: bool
    scope: str | None


class Said(Struct):
    role: str
    pieces: list[Piece]
    tools: list[ToolBlock]


def _piece(kind: Literal["text", "reasoning", "json"], text: str, name: str | None = None) -> Piece:
    return Piece(kind, text[:_LONGEST_TEXT], name, max(len(text) - _LONGEST_TEXT, 0))


def _laid_out(value: Json) -> str:
    """On one line if it is short, else with a line for each item if those are, else indented."""
    if len(whole := as_text(value)) <= _LONGEST_LINE:
        return whole
    if isinstance(value, list) and len(whole) <= _LONGEST_TEXT:
        lines = [json.dumps(item, ensure_ascii=False) for item in value]
        if max(map(len, lines)) <= _LONGEST_LINE:
            return "[" + ",\n ".join(lines) + "]"
    return as_text(value, 2) if len(whole) <= _LONGEST_TEXT else whole


def _value(value: Json, name: str | None = None) -> Piece:
    return _piece("text", value, name) if isinstance(value, str) else _piece("json", _laid_out(value), name)


def _part(part: MessagePart) -> Piece:
    if part.type == "media":
        fits = len(part.text) <= _LONGEST_MEDIA
        return Piece("media", part.text if fits else "", part.name, 0 if fits else len(part.text))
    if part.type == "text" or part.type == "reasoning":
        return _piece(part.type, part.text)
    return _value(part.value)


def value_pieces(value: Json) -> list[Piece]:
    """An object is taken apart into its fields, so that a program or a log in one reads as it was written."""
    value = structured(value)
    if isinstance(value, dict) and len(value) <= _MOST_FIELDS:
        return [_value(field, name) for name, field in value.items()]
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        parts = content_parts(value)
        if all("type" in item for item in value) and all(part.type in ("text", "media") for part in parts):
            return list(map(_part, parts))
    return [] if value is None else [_value(value)]


def tool_block(use: ToolUse) -> ToolBlock:
    return ToolBlock(
        name=use.call.name,
        summary=summary_of(structured(use.call.value)),
        arguments=value_pieces(use.call.value),
        result=None if use.result is None else value_pieces(use.result.value),
        failed=use.result is not None and use.result.failed,
        scope=None if use.scope is None else use.scope.key,
    )


def loose_result(result: MessagePart) -> ToolBlock:
    return tool_block(ToolUse(MessagePart("tool_call", name=result.name), result))


def said(messages: Iterable[Message]) -> list[Said]:
    """Each tool result is put with its call, where that is in the assistant's message before it."""
    shown: list[Said] = []
    calls: list[MessagePart] = []
    blocks: list[ToolBlock] = []
    for message in messages:
        results = [part for part in message.parts if part.type == "tool_result"]
        waiting = [at for at, block in enumerate(blocks) if block.result is None] if results else []
        answered = set()
        for at, answer in zip(waiting, pair_up([calls[at] for at in waiting], results), strict=True):
            if answer is not None:
                blocks[at].result, blocks[at].failed = value_pieces(results[answer].value), results[answer].failed
                answered.add(answer)
        tools = [loose_result(result) for at, result in enumerate(results) if at not in answered]
        if message.role == "assistant":
            calls = [part for part in message.parts if part.type == "tool_call"]
            blocks = [tool_block(ToolUse(call)) for call in calls]
            tools = blocks + tools
        pieces = [_part(part) for part in message.parts if part.type not in ("tool_call", "tool_result")]
        if pieces or tools:
            shown.append(Said(message.role if pieces or message.role == "assistant" else "tool", pieces, tools))
    return shown
