"""A trace as a conversation: what each node adds to it.

A node's step depends only on a few neighbours, so any stretch of a long run can be read without the rest.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Final

from msgspec import Struct, field
from msgspec.structs import replace

from traces.tree.history import Exchange, new_messages, pair_up
from traces.tree.messages import (
    observations,
    opening_prompt,
    reply_message,
    request_messages,
    tool_call_id,
    turn_message,
)
from traces.tree.nodes import Flag, Node, Payload
from traces.tree.order import depth_first
from traces.tree.parts import Message, MessagePart

Content = tuple[Node, Payload]

_NEAR_CALLS: Final = 6
"""How many calls on the side may stand between a call and the one that goes on from it."""
_NEAR_NODES: Final = 400
_AT_ONCE: Final = 32
_KEPT: Final = 3 * _AT_ONCE
_ASKED: Final = ("message", "agent", "custom")


class ToolUse(Struct):
    call: MessagePart
    result: MessagePart | None = None
    scope: Node | None = None
    """The tool scope that ran it. That has a step of its own, so a transcript shows the use there."""


class Passage(Struct):
    node: Node
    payload: Payload
    messages: list[Message] = field(default_factory=list)
    """What a request adds, what a message says, or what a turn was asked."""
    repeated: int = 0
    """How many of the request's messages are shown elsewhere."""
    reply: Message | None = None
    """Without its tool calls, which are in `uses`."""
    uses: list[ToolUse] = field(default_factory=list)
    observations: list[MessagePart] = field(default_factory=list)
    """Results that belong to no call."""


class Outline:
    """The scopes and messages of a subject in tree order, and its model calls in threads.

    A thread is the calls under one path of agents' and tools' names. The top level does not count, so the turns of a
    session are one thread.
    """

    def __init__(self, rows: Iterable[tuple[int, int | None, str | None, str]]) -> None:
        """`rows` are (id, parent's id, category or "message", name), in sibling order."""
        by_id = {row[0]: row for row in rows}
        links = ((node_id, parent if parent in by_id else None) for node_id, parent, _, _ in by_id.values())
        self.ids: list[int] = []
        self.sorts: list[str | None] = []
        self.calls: dict[int, tuple[int, list[int], int]] = {}
        """For each call's id: its place in `ids`, its thread, and its place in that."""
        self.caller: dict[int, int] = {}
        """For each tool's id, that of the last call before it."""
        self.said_before: dict[int, int] = {}
        """For each message's id, that of the last one in its thread with its name."""
        last_said: dict[tuple[int, str], int] = {}
        threads: defaultdict[int, list[int]] = defaultdict(list)
        paths: dict[tuple[int, str], int] = {}
        above = [0]
        last_call = None
        for node_id, depth in depth_first(links):
            _, _, sort, name = by_id[node_id]
            del above[depth + 1 :]
            path = above[-1]
            if sort == "llm":
                self.calls[node_id] = len(self.ids), threads[path], len(threads[path])
                threads[path].append(last_call := node_id)
            elif sort == "tool" and last_call is not None:
                self.caller[node_id] = last_call
            elif sort == "message":
                if (path, name) in last_said:
                    self.said_before[node_id] = last_said[path, name]
                last_said[path, name] = node_id
            nested = depth and sort in ("agent", "tool")
            above.append(paths.setdefault((path, name), len(paths) + 1) if nested else path)
            self.ids.append(node_id)
            self.sorts.append(sort)

    def earlier(self, call: int) -> list[int]:
        """Newest first."""
        _, thread, at = self.calls[call]
        return thread[max(at - _NEAR_CALLS, 0) : at][::-1]

    def later(self, call: int) -> list[int]:
        _, thread, at = self.calls[call]
        return thread[at + 1 : at + 1 + _NEAR_CALLS]

    def before(self, call: int, since: int | None, sorts: Sequence[str]) -> list[int]:
        """The nodes of some sorts that stand between the call `since` and this one."""
        end = self.calls[call][0]
        start = max(0 if since is None else self.calls[since][0], end - _NEAR_NODES)
        return [self.ids[at] for at in range(start, end) if self.sorts[at] in sorts]

    def tools_after(self, call: int) -> list[int]:
        """Up to the next call of its thread."""
        start, later = self.calls[call][0], self.later(call)
        end = min(self.calls[later[0]][0] if later else len(self.ids), start + _NEAR_NODES)
        return [self.ids[at] for at in range(start, end) if self.sorts[at] == "tool"]


def _as_answer(scope: Node, payload: Payload) -> MessagePart:
    failed = scope.status == "error"
    return MessagePart("tool_result", id=tool_call_id(payload), name=scope.name, value=payload.output, failed=failed)


def _without(messages: Iterable[Message], unwanted: Callable[[Message, MessagePart], bool]) -> list[Message]:
    kept = (Message(each.role, [part for part in each.parts if not unwanted(each, part)]) for each in messages)
    return [message for message in kept if message.parts]


class Transcript:
    def __init__(self, outline: Outline, load: Callable[[Sequence[int]], Iterable[Content]]) -> None:
        """`load` gives the nodes that have some ids, with their payloads."""
        self._outline = outline
        self._load = load
        self._contents: OrderedDict[int, Content] = OrderedDict()
        self._exchanges: dict[int, Exchange] = {}
        self._last_asked: tuple[int | None, dict[int, ToolUse]] = None, {}

    def steps(self, ids: Iterable[int]) -> Iterator[Passage]:
        """Cheapest in tree order. An id that the subject lacks is passed over."""
        return (self._step(node, payload) for node, payload in self._read(ids))

    def _read(self, ids: Iterable[int]) -> Iterator[Content]:
        rest, kept = iter(ids), self._contents
        while batch := list(islice(rest, _AT_ONCE)):
            if lacking := [node_id for node_id in batch if node_id not in kept]:
                kept.update((content[0].id, content) for content in self._load(lacking))
            found = [kept[node_id] for node_id in batch if node_id in kept]
            for node, _ in found:
                kept.move_to_end(node.id)
            while len(kept) > _KEPT:
                self._exchanges.pop(kept.popitem(last=False)[0], None)
            yield from found

    def _exchange(self, node: Node, payload: Payload) -> Exchange:
        if (exchange := self._exchanges.get(node.id)) is None:
            reply = reply_message(payload)
            answered = node.status != "error" and (reply is not None or payload.output is not None)
            exchange = Exchange.of(request_messages(payload), reply, answered)
            if node.id in self._contents:
                self._exchanges[node.id] = exchange
        return exchange

    def _calls(self, ids: Iterable[int]) -> Iterator[tuple[Node, Exchange]]:
        """One at a time: the first is nearly always enough, and a request can be large."""
        return ((node, self._exchange(node, payload)) for each in ids for node, payload in self._read([each]))

    def _step(self, node: Node, payload: Payload) -> Passage:
        step = Passage(node, payload)
        if node.kind == "message":
            self._fill_message(step)
        elif node.id in self._outline.calls:
            self._fill_call(step)
        elif node.kind == "scope" and node.category == "tool":
            step.uses = [self._tool_use(node, payload)]
        elif node.kind == "scope" and node.category in _ASKED and (prompt := opening_prompt(payload)):
            parents = self._read([] if node.parent_id is None else [node.parent_id])
            if not any(above.category in _ASKED and opening_prompt(its) == prompt for above, its in parents):
                step.messages = [Message("user", [MessagePart("text", prompt)])]
        return step

    def _fill_message(self, step: Passage) -> None:
        """Relay's ATIF writes the user's turn again before every model call."""
        node, message = step.node, turn_message(step.node.role, step.payload)
        step.observations = observations(step.payload)
        previous = [self._outline.said_before[node.id]] if node.id in self._outline.said_before else []
        copied_from = self._read(previous if node.flags & Flag.COPIED else [])
        if any(turn_message(other.role, payload) == message for other, payload in copied_from):
            step.repeated = 1
        else:
            step.messages = [message]

    def _fill_call(self, step: Passage) -> None:
        exchange = self._exchange(step.node, step.payload)
        if exchange.system or exchange.turns:
            step.messages = self._added(step.node, exchange)
            step.repeated = len(exchange.system) + len(exchange.turns) - len(step.messages)
        if exchange.reply:
            step.reply = Message("assistant", [part for part in exchange.reply.parts if part.type != "tool_call"])
        step.uses = self._uses(step.node, exchange)
        step.observations = observations(step.payload)

    def _added(self, node: Node, exchange: Exchange) -> list[Message]:
        earlier = self._outline.earlier(node.id)

        def as_known(call: Node, its: Exchange) -> Exchange:
            overlaps = call.end is not None and node.start is not None and call.end > node.start
            return replace(its, answered=False) if overlaps else its

        added, seen = new_messages(exchange, (as_known(*each) for each in self._calls(earlier)))
        since = earlier[len(seen) - 1] if seen else None

        results = [part for message in added for part in message.parts if part.type == "tool_result"]
        shown = pair_up([call for each in seen for call in each.calls], results)
        answers = {id(results[at]) for at in shown if at is not None}
        if len(answers) < len(results):
            ran = {tool_call_id(payload) for _, payload in self._read(self._outline.before(node.id, since, ["tool"]))}
            answers.update(id(result) for result in results if result.id and result.id in ran)
        added = _without(added, lambda _, part: id(part) in answers)

        if added:
            asked = self.steps(self._outline.before(node.id, since, _ASKED))
            said = {(each.role, part.text.strip()) for step in asked for each in step.messages for part in each.parts}
            added = _without(added, lambda each, part: part.type == "text" and (each.role, part.text.strip()) in said)
        return added

    def _uses(self, node: Node, exchange: Exchange, *, as_told: bool = False) -> list[ToolUse]:
        """Results are looked for in later requests only if some call has no scope, or if `as_told` asks for them."""
        uses = [ToolUse(call) for call in exchange.calls]
        if not uses:
            return uses
        scopes = [
            (scope, _as_answer(scope, payload)) for scope, payload in self._read(self._outline.tools_after(node.id))
        ]
        for use, at in zip(uses, pair_up(exchange.calls, [answer for _, answer in scopes]), strict=True):
            use.scope = None if at is None else scopes[at][0]
        if as_told or any(use.scope is None for use in uses):
            told = (later.results for _, later in self._calls(self._outline.later(node.id)))
            results = next(filter(None, told), [])
            for use, at in zip(uses, pair_up(exchange.calls, results), strict=True):
                use.result = None if at is None else results[at]
        return uses

    def _tool_use(self, node: Node, payload: Payload) -> ToolUse:
        """What the scope did not record is taken from the calls on either side."""
        call = MessagePart("tool_call", id=tool_call_id(payload), name=node.name, value=payload.input)
        use = ToolUse(call, None if payload.output is None else _as_answer(node, payload))
        lacking = payload.input is None or payload.output is None
        if lacking and (asked := self._asked_by(self._outline.caller.get(node.id)).get(node.id)):
            use.call = asked.call if payload.input is None else call
            use.result = use.result or asked.result
        return use

    def _asked_by(self, call: int | None) -> dict[int, ToolUse]:
        """A call's uses of tools, by the id of their scope. Its tools follow it, so the last answer is kept."""
        if call is not None and call != self._last_asked[0]:
            uses = (use for each in self._calls([call]) for use in self._uses(*each, as_told=True))
            self._last_asked = call, {use.scope.id: use for use in uses if use.scope}
        return self._last_asked[1]
