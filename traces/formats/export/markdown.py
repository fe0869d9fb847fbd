"""Markdown, for a ticket or a model. Whatever a trace says stands in a code span or block, so it stays text."""

import re
from collections.abc import Iterator
from typing import Final

from traces.formats.export.run import ExportedRun, Visit, walk
from traces.tree.nodes import Json, flag_names
from traces.tree.parts import Message, MessagePart
from traces.tree.readable import as_text, counted, cut
from traces.tree.times import MILLISECOND, SECOND, Nanoseconds, format_time
from traces.tree.trace_summary import TraceSummary
from traces.tree.transcript import Passage, ToolUse
from traces.tree.usage import Usage

_DEEPEST_HEADING: Final = 6
_SHORT: Final = 100
_BACKTICKS = re.compile("`+")
# Controls are shown by their pictures, and those with none by their numbers, so that a terminal obeys none of them.
_VISIBLE: Final = {
    **{code: chr(0x2400 + code) for code in range(0x20) if chr(code) not in "\n\t"},
    **{code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029, *range(0x202A, 0x202F))},
}
_ON_ONE_LINE: Final = _VISIBLE | {ord("\n"): "\u240a"}
_ROLES: Final = {"system": "System", "user": "User", "assistant": "Assistant", "tool": "Tool"}
_LABELS: Final = {"reasoning": "Reasoning", "tool_call": "Tool call", "tool_result": "Result"}


def _ticks(text: str, least: int) -> str:
    return "`" * max(least, max(map(len, _BACKTICKS.findall(text)), default=0) + 1)


def _code(text: str) -> str:
    if not text.strip():
        return "(no name)"
    ticks, padding = _ticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{padding}{text.translate(_ON_ONE_LINE)}{padding}{ticks}"


def _block(label: str, value: Json) -> Iterator[str]:
    if value is None or value == "":
        return
    is_text, text = isinstance(value, str), as_text(value)
    if not is_text and len(text) > _SHORT:
        indented = as_text(value, indent=2)
        text = indented if len(indented) < 4 * len(text) else text  # deep nesting would be mostly spaces
    fence, text = _ticks(text, 3), text.replace("\r\n", "\n").translate(_VISIBLE)
    heading = f"**{label}**\n\n" if label else ""
    yield f"{heading}{fence}{'text' if is_text else 'json'}\n{text}\n{fence}"


def _duration(span: Nanoseconds) -> str:
    return f"{span / SECOND:,.2f} s" if abs(span) >= SECOND else f"{span / MILLISECOND:.3f} ms"


def _usage(usage: Usage | None) -> list[str]:
    if usage is None:
        return []
    counts = ((usage.input_tokens, "in"), (usage.cached_tokens, "cached"), (usage.output_tokens, "out"))
    tokens = ", ".join(f"{count:,} {what}" for count, what in counts if count is not None)
    cost = [] if usage.cost_usd is None else ["$" + f"{usage.cost_usd:.6f}".rstrip("0").rstrip(".")]
    return ([f"tokens: {tokens}"] if tokens else []) + cost


def _title(trace: TraceSummary) -> Iterator[str]:
    yield f"# {_code(trace.name)}"
    facts = [format_time(trace.start) or "no times recorded"]
    if trace.start is not None and trace.end is not None:
        facts.append(_duration(trace.end - trace.start))
    facts += [counted(trace.call_count, "model call"), counted(trace.mark_count, "mark")]
    yield " · ".join([*facts, counted(trace.error_count, "error"), *_usage(trace.usage)])
    yield from _block("Task", trace.task)
    if trace.reward is not None:
        yield f"**Reward** {trace.reward:g}"
    yield from _block("Exception", trace.exception)


def _facts(visit: Visit[Passage], zero: Nanoseconds | None) -> list[str]:
    node = visit.node
    facts = [_code(text) for text in (node.category, node.model) if text]
    if node.start is not None and zero is not None:
        facts.append(f"at {_duration(node.start - zero)}")
    if node.start is not None and node.end is not None:
        facts.append(f"took {_duration(node.end - node.start)}")
    facts += {"error": ["**failed**"], "open": ["not ended"]}.get(node.status, [])
    facts += [*([node.severity] if node.severity else []), *flag_names(node.flags), *_usage(node.usage)]
    # Headings run out at the sixth level, and none marks a return to an outer scope.
    return facts + ([f"in {_code(cut(visit.parent.node.name, _SHORT))}"] if visit.parent else [])


def _part(role: str, part: MessagePart) -> Iterator[str]:
    label = _LABELS.get(part.type) or _ROLES.get(role) or f"Role {_code(role)} says"
    if part.type == "media":
        yield f"**{label}** attached {_code(cut(part.text or part.name or 'media', _SHORT))}"
    else:
        yield from _block(label, part.text if part.value is None else part.value)


def _messages(*messages: Message | None) -> Iterator[str]:
    return (text for message in messages if message for part in message.parts for text in _part(message.role, part))


def _use(use: ToolUse) -> Iterator[str]:
    yield from _block("Arguments", use.call.value)
    if use.result:
        yield from _block("Result (failed)" if use.result.failed else "Result", use.result.value)


def _content(step: Passage) -> Iterator[str]:
    node, payload = step.node, step.payload
    yield from _messages(*step.messages, step.reply)
    for use in step.uses:
        if use.scope is None:
            if node.category != "tool":
                yield f"**Tool call** {_code(use.call.name or '')}"
            yield from _use(use)
    for part in step.observations:
        yield from _block("Observation", part.value)
    if node.kind == "scope" and node.category != "tool":
        if not step.messages and not step.repeated:
            yield from _block("Input", payload.input)
        if step.reply is None and not step.observations:
            yield from _block("Output", payload.output)
    yield from _block("Error", payload.error)


def _node(visit: Visit[Passage], zero: Nanoseconds | None) -> Iterator[str]:
    node, facts = visit.node, _facts(visit, zero)
    if node.kind == "mark":
        yield " · ".join([f"◆ **Mark** {_code(node.name)}", *facts])
        yield from _block("", visit.content.payload.data)
        return
    if node.kind == "scope":
        yield f"{'#' * min(visit.depth + 2, _DEEPEST_HEADING)} {_code(node.name)}"
        if facts:
            yield " · ".join(facts)
    yield from _content(visit.content)


def _paragraphs(run: ExportedRun) -> Iterator[str]:
    traces, titled = {trace.id: trace for trace in run.traces}, set()
    for entering, visit in walk(run, ((step.node, step) for step in run.steps())):
        if entering:
            trace = traces[visit.node.trace_id]
            if trace.id not in titled:
                titled.add(trace.id)
                yield from _title(trace)
            yield from _node(visit, trace.start)


def write(run: ExportedRun) -> Iterator[bytes]:
    for number, paragraph in enumerate(_paragraphs(run)):
        yield (b"\n" if number else b"") + paragraph.encode(errors="backslashreplace") + b"\n"
