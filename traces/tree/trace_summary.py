"""A trace in figures, kept up as nodes come so that a write costs the same in a trace of any size."""

from typing import Final, Literal, TypeVar

from msgspec import Struct

from traces.tree.conventions import text_at
from traces.tree.gaps import Gap, joined_gaps
from traces.tree.nodes import UNTIMED, Flag, Json, Node, Status
from traces.tree.times import Nanoseconds
from traces.tree.usage import Usage, as_dollars, as_tokens

TraceStatus = Literal["running", "incomplete", "error", "ok"]
Number = TypeVar("Number", int, float)

MOST_MODELS: Final = 20
_AMOUNTS: Final = ("input_tokens", "output_tokens", "cached_tokens", "cost_usd")
_COUNTS: Final = ("node_count", "mark_count", "error_count", "open_count", "call_count")


def _plus(total: Number | None, amount: Number | None, sign: int = 1) -> Number | None:
    return total if amount is None else (total or 0) + sign * amount


def joined_names(name: str | None, other: str | None) -> str | None:
    """The name of a trace that is made of renamed ones keeps each of theirs."""
    if not name or not other:
        return name or other
    held = name.split(" + ")
    return " + ".join([name, *(part for part in other.split(" + ") if part not in held)])


def _times(node: Node) -> list[Nanoseconds]:
    return [] if node.flags & Flag.COPIED else [time for time in (node.start, node.end) if time is not None]


def _settled_model(node: Node) -> str | None:
    """An open call names the model that was asked for, which may not be the one that answers."""
    return node.model if node.category == "llm" and node.status != "open" else None


class TraceSummary(Struct, gc=False):
    id: int = 0
    project_id: int = 0
    version: int = 0
    """The project's counter at the last change."""
    epoch: int = 0
    """The counter at the last change that a cursor cannot follow, such as a merge."""
    received: Nanoseconds = 0
    live_until: Nanoseconds = 0
    pinned: bool = False
    custom_name: str | None = None
    fed_by: int | None = None
    """The server process that a producer sends this run to. See `store/gaps.py`."""
    gaps: list[Gap] | None = None

    root: str = ""
    root_name: str = ""
    root_status: Status = "unset"
    root_start: Nanoseconds | None = None
    root_end: Nanoseconds | None = None
    at: int = UNTIMED
    """Where the trace sorts in its session."""
    session: str | None = None
    agent: str | None = None
    task: str | None = None
    reward: float | None = None
    exception: str | None = None
    prompt: str | None = None
    prompt_order: str = ""

    first: Nanoseconds | None = None
    last: Nanoseconds | None = None
    node_count: int = 0
    mark_count: int = 0
    error_count: int = 0
    open_count: int = 0
    call_count: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None
    model_names: list[str] = []
    run_facts: dict[str, Json] | None = None

    @property
    def name(self) -> str:
        return self.custom_name or self.root_name

    @property
    def start(self) -> Nanoseconds | None:
        return self.first if self.root_start is None else self.root_start

    @property
    def end(self) -> Nanoseconds | None:
        return self.last if self.root_end is None and self.root_status != "open" else self.root_end

    @property
    def usage(self) -> Usage:
        # Rounding hides the order in which floats were added.
        cost = None if self.cost_usd is None else round(self.cost_usd, 10)
        return Usage(self.input_tokens, self.output_tokens, self.cached_tokens, cost)

    @property
    def stated_usage(self) -> Usage | None:
        """The totals that the file itself states."""
        stated = (self.run_facts or {}).get("stated_usage")
        if not isinstance(stated, dict):
            return None
        tokens_in, tokens_out, cached, cost = map(stated.get, _AMOUNTS)
        return Usage(as_tokens(tokens_in), as_tokens(tokens_out), as_tokens(cached), as_dollars(cost))

    def status(self, now: Nanoseconds) -> TraceStatus:
        if self.root_status == "error":
            return "error"
        if self.open_count:
            return "running" if now < self.live_until else "incomplete"
        return "ok"

    def set_root(self, root: Node) -> None:
        self.root, self.root_name, self.root_status = root.key, root.name, root.status
        self.root_start, self.root_end, self.at = root.start, root.end, root.at
        self.session = root.session or (root.parent_key if root.anchor else None)
        self.run_facts = run_facts = root.run_facts
        self.agent = text_at(run_facts, "agent") or (root.name if root.category == "agent" else None)
        self.task, self.exception = text_at(run_facts, "task"), text_at(run_facts, "exception")
        reward = run_facts.get("reward") if run_facts else None
        self.reward = float(reward) if isinstance(reward, int | float) and abs(reward) < 1e300 else None

    def offer_prompt(self, prompt: str, node: Node) -> None:
        self._keep_earlier_prompt(prompt, f"{node.at + 2**63:020d}{node.position:020d}{node.key}")

    def _keep_earlier_prompt(self, prompt: str, order: str) -> None:
        if self.prompt is None or order <= self.prompt_order:
            self.prompt, self.prompt_order = prompt, order

    def _cover(self, time: Nanoseconds | None) -> None:
        if time is not None:
            if self.first is None or time < self.first:
                self.first = time
            if self.last is None or time > self.last:
                self.last = time

    def _count(self, node: Node, sign: int) -> None:
        self.node_count += sign
        if node.kind == "mark":
            self.mark_count += sign
        elif node.status == "error":
            self.error_count += sign
        elif node.status == "open":
            self.open_count += sign
        if node.category == "llm" and node.kind == "scope" and not node.flags & Flag.COPIED:
            self.call_count += sign
            self.input_tokens = _plus(self.input_tokens, node.input_tokens, sign)
            self.output_tokens = _plus(self.output_tokens, node.output_tokens, sign)
            self.cached_tokens = _plus(self.cached_tokens, node.cached_tokens, sign)
            self.cost_usd = _plus(self.cost_usd, node.cost_usd, sign)

    def add(self, node: Node) -> None:
        self._count(node, 1)
        if not node.flags & Flag.COPIED:
            self._cover(node.start)
            self._cover(node.end)
        if node.model and (model := _settled_model(node)) and model not in self.model_names:
            self.model_names = sorted([*self.model_names, model])[:MOST_MODELS]

    def remove(self, node: Node, successor: Node | None = None) -> bool:
        """Take `node` out, before its `successor` is added. False if only counting afresh gives exact figures."""
        self._count(node, -1)
        kept = _times(successor) if successor else []
        for time in _times(node):
            if time == self.first and not (kept and min(kept) <= time):
                return False
            if time == self.last and not (kept and max(kept) >= time):
                return False
        if node.category != "llm":
            return True
        return (
            successor is not None
            and not successor.flags & Flag.COPIED
            and _settled_model(node) in (None, _settled_model(successor))
            and all(getattr(node, name) is None or getattr(successor, name) is not None for name in _AMOUNTS)
        )

    def clear_figures(self) -> None:
        self.first = self.last = None
        self.model_names = []
        for name in _COUNTS:
            setattr(self, name, 0)
        for name in _AMOUNTS:
            setattr(self, name, None)

    def inherit(self, other: "TraceSummary") -> None:
        """Keep what is not in the records, from a trace that this one succeeds."""
        self.pinned |= other.pinned
        self.custom_name = joined_names(self.custom_name, other.custom_name)
        self.live_until = max(self.live_until, other.live_until)
        self.fed_by = self.fed_by or other.fed_by
        if other.gaps:
            self.gaps = joined_gaps(self.gaps, other.gaps)
        self.received = min(self.received, other.received)

    def absorb(self, other: "TraceSummary") -> None:
        self.inherit(other)
        self.node_count += other.node_count
        self.mark_count += other.mark_count
        self.error_count += other.error_count
        self.open_count += other.open_count
        self._cover(other.first)
        self._cover(other.last)
        if other.call_count:
            self.call_count += other.call_count
            for name in _AMOUNTS:
                setattr(self, name, _plus(getattr(self, name), getattr(other, name)))
        if other.model_names:
            self.model_names = sorted({*self.model_names, *other.model_names})[:MOST_MODELS]
        if other.prompt is not None:
            self._keep_earlier_prompt(other.prompt, other.prompt_order)
