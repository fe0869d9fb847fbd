"""What a request adds to a conversation, and what it only repeats.

A request may repeat all history, a window of it, a summary of it, or (where Relay trims it) only the present turn. So
requests are not compared as wholes. The landmark is the last reply: what follows its echo is new.
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from msgspec import Struct

from traces.tree.parts import Message, MessagePart


class Exchange(Struct):
    """One model call. `answered` is false if it failed, or had not ended when the next call began."""

    system: list[Message]
    turns: list[Message]
    reply: Message | None
    answered: bool

    @classmethod
    def of(cls, request: list[Message], reply: Message | None, answered: bool) -> "Exchange":
        system = list(takewhile(lambda message: message.role == "system", request))
        return cls(system, request[len(system) :], reply, answered)

    @property
    def calls(self) -> list[MessagePart]:
        return [part for part in self.reply.parts if part.type == "tool_call"] if self.reply else []

    @property
    def results(self) -> list[MessagePart]:
        """The tool results that this call is the first to be told."""
        latest = self.turns[_after_last_reply(self.turns) :]
        return [part for message in latest for part in message.parts if part.type == "tool_result"]


def _after_last_reply(turns: Sequence[Message]) -> int:
    return next((at + 1 for at in reversed(range(len(turns))) if turns[at].role == "assistant"), 0)


def _shared_start(one: Sequence[Message], other: Sequence[Message]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _gist(message: Message) -> object:
    """What is left of a reply when a client sends it back: clients drop reasoning, and rewrite spaces and arguments."""
    return [(part.id, part.name) for part in message.parts if part.type == "tool_call"] or message.text.strip()


def _after_echo(turns: list[Message], earlier: Exchange) -> list[Message] | None:
    if earlier.reply is None or not (gist := _gist(earlier.reply)):
        return None
    replies = (at for at in reversed(range(len(turns))) if turns[at].role == "assistant")
    if (echo := next((at for at in replies if _gist(turns[at]) == gist), None)) is None:
        return None
    if echo >= len(earlier.turns):
        return turns[echo + 1 :]
    # The history has shrunk, so it may hold a summary that was never shown.
    known = {message.text for message in earlier.turns}
    return [message for message in turns[:echo] if message.text and message.text not in known] + turns[echo + 1 :]


def _continuation(turns: list[Message], earlier: Exchange) -> list[Message] | None:
    """What `turns` add to an earlier call, or None if they do not go on from it."""
    if not turns or not earlier.turns:
        return _after_echo(turns, earlier)
    latest = _after_last_reply(turns)
    if not earlier.answered and earlier.turns[-1] in turns[latest:]:  # a retry
        return turns[turns.index(earlier.turns[-1], latest) + 1 :]
    if (added := _after_echo(turns, earlier)) is not None:
        return added
    if not latest and turns[-1] == earlier.turns[-1]:  # it was answered, and has been said again
        return turns[min(_shared_start(turns, earlier.turns), len(turns) - 1) :]
    if turns[: len(earlier.turns)] != earlier.turns:
        return None
    added = turns[len(earlier.turns) :]
    return added[1:] if earlier.reply and added and added[0].role == "assistant" else added


def new_messages(call: Exchange, earlier: Iterable[Exchange]) -> tuple[list[Message], list[Exchange]]:
    """The messages of a request that no earlier call showed, and the calls that were looked at to tell.

    `earlier` come newest first, and are read only as far as the one that the request goes on from. An agent may make
    calls on the side, so that need not be the first.
    """
    seen: list[Exchange] = []
    for exchange in earlier:
        seen.append(exchange)
        if (added := _continuation(call.turns, exchange)) is not None:
            break
    else:
        shared = max((_shared_start(call.turns, exchange.turns) for exchange in seen), default=0)
        added = call.turns[min(shared, len(call.turns) - 1) :]
    known_system = any(exchange.system == call.system for exchange in seen)
    return added if known_system else call.system + added, seen


def pair_up(calls: Sequence[MessagePart], answers: Sequence[MessagePart]) -> list[int | None]:
    """For each tool call, the index of its answer: by id, else by name in order where either side has no id."""
    free: dict[tuple[str, str | None], dict[int, None]] = {}
    for at, answer in enumerate(answers):
        for label in _labels(answer):
            free.setdefault(label, {})[at] = None

    def take(*labels: tuple[str, str | None]) -> int | None:
        at = next((at for label in labels for at in free.get(label, ())), None)
        if at is not None:
            for label in _labels(answers[at]):
                del free[label][at]
        return at

    by_id = [take(("id", call.id)) if call.id else None for call in calls]
    return [
        take(("unnumbered" if call.id else "name", call.name), ("unnumbered", None)) if at is None else at
        for call, at in zip(calls, by_id, strict=True)
    ]


def _labels(answer: MessagePart) -> tuple[tuple[str, str | None], ...]:
    return ("name", answer.name), ("id", answer.id) if answer.id else ("unnumbered", answer.name)
