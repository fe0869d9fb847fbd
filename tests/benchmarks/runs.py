"""Made-up agent runs in the shape that Relay sends: about 1 KB an event, and a fifth of them marks."""

import itertools
import random
import time

import msgspec

from traces.tree.times import MILLISECOND, format_time

_VOCABULARY = """agent build cache call change check client commit config data deploy error file find fix function
index input list load log merge model module order output parse patch path plan query read refund request result retry
route schema search server state step table test token tool trace update user value write"""
WORDS = _VOCABULARY.split()
TOOLS = ["read_file", "search_code", "run_tests", "edit_file", "lookup_order"]
MARKS = ["checkpoint.saved", "route.chosen", "cache.hit", "plan.updated"]
EVENTS_PER_TURN = 10


class Run:
    """One run with fresh version 7 ids, and a clock that only moves forward."""

    def __init__(self, seed=None):
        self.random = random.Random(seed)
        self.now = time.time_ns() - 86_400_000 * MILLISECOND if seed is None else 1_790_000_000_000 * MILLISECOND
        self.texts = [" ".join(self.random.choices(WORDS, k=150)) for _ in range(500)]
        self.serial = itertools.count(self.random.getrandbits(40))
        self.implicit_root = self.new_id()
        self.root = self.new_id()

    def new_id(self):
        digits = f"{self.now // MILLISECOND:012x}7000a{next(self.serial):015x}"
        return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"

    def text(self, length):
        return self.random.choice(self.texts)[:length]

    def event(self, name, parent, data, uuid=None, **fields):
        self.now += self.random.randrange(100_000, 20 * MILLISECOND)
        return {
            "atof_version": "0.1",
            "category": None,
            "category_profile": None,
            "data": data,
            "data_schema": None,
            "kind": "mark",
            "metadata": None,
            "name": name,
            "parent_uuid": parent,
            "propagation_root_uuid": self.root,
            "timestamp": format_time(self.now)[:-1] + "+00:00",
            "uuid": uuid or self.new_id(),
            **fields,
        }

    def half(self, half, uuid, name, category, parent, data, profile=None, failed=False):
        metadata = {"otel.status_code": "ERROR" if failed else "OK"} if half == "end" else None
        fields = {"kind": "scope", "scope_category": half, "attributes": [], "metadata": metadata}
        return self.event(name, parent, data, uuid, category=category, category_profile=profile, **fields)

    def mark(self, parent, number):
        return self.event(self.random.choice(MARKS), parent, {"n": number, "note": self.text(500)})

    def model_call(self, parent, messages):
        uuid, profile = self.new_id(), {"model_name": "gpt-4o"}
        request = {"content": {"messages": messages, "model": "gpt-4o"}, "headers": {}}
        yield self.half("start", uuid, "openai.chat", "llm", parent, request, profile)
        reply = {"role": "assistant", "content": self.text(500)}
        usage = {"prompt_tokens": 150 * len(messages), "completion_tokens": self.random.randrange(20, 200)}
        response = {"choices": [{"index": 0, "message": reply}], "model": "gpt-4o", "usage": usage}
        yield self.half("end", uuid, "openai.chat", "llm", parent, response, profile)

    def tool_call(self, parent):
        uuid, name = self.new_id(), self.random.choice(TOOLS)
        profile = {"tool_call_id": f"call_{uuid[-8:]}"}
        yield self.half("start", uuid, name, "tool", parent, {"query": self.text(500)}, profile)
        failed = self.random.random() < 0.01
        yield self.half("end", uuid, name, "tool", parent, {"result": self.text(700)}, profile, failed)

    def turn(self, number):
        uuid = self.new_id()
        yield self.half("start", uuid, "turn", "function", self.root, {"goal": self.text(500)})
        yield from self.model_call(uuid, [{"role": "user", "content": self.text(600)}])
        yield self.mark(uuid, number)
        yield from self.tool_call(uuid)
        yield from self.tool_call(uuid)
        yield self.mark(uuid, number)
        yield self.half("end", uuid, "turn", "function", self.root, {"summary": self.text(500)})

    def wide_turn(self, number):
        """A turn of nine children."""
        uuid = self.new_id()
        yield self.half("start", uuid, "turn", "function", self.root, {"goal": self.text(500)})
        for _ in range(3):
            yield from self.model_call(uuid, [{"role": "user", "content": self.text(600)}])
            yield from self.tool_call(uuid)
            yield self.mark(uuid, number)
        yield self.half("end", uuid, "turn", "function", self.root, {"summary": self.text(500)})

    def within_root(self, events):
        yield self.half("start", self.root, "bench-agent", "agent", self.implicit_root, None)
        yield from events
        yield self.half("end", self.root, "bench-agent", "agent", self.implicit_root, None)

    def events(self, count):
        """Exactly `count` events, which make about 0.6 times as many nodes."""
        turns, rest = divmod(count - 2, EVENTS_PER_TURN)
        whole = itertools.chain.from_iterable(map(self.turn, range(turns)))
        return self.within_root(itertools.chain(whole, (self.mark(self.root, n) for n in range(rest))))

    def with_nodes(self, count):
        """The events of exactly `count` nodes."""
        turns, rest = divmod(count - 1, 6)
        return self.events(2 + turns * EVENTS_PER_TURN + rest)

    def wide_turns(self, count):
        return self.within_root(itertools.chain.from_iterable(map(self.wide_turn, range(count))))

    def conversation(self, calls):
        """Model calls that each repeat the whole history."""

        def events():
            history = []
            for number in range(calls):
                history.append({"role": "user", "content": f"{number}. {self.text(400)}"})
                request, response = self.model_call(self.root, list(history))
                history.append(response["data"]["choices"][0]["message"])
                yield from (request, response)

        return self.within_root(events())


def lines(events):
    return (msgspec.json.encode(event) + b"\n" for event in events)


def save(path, events):
    with path.open("wb") as file:
        file.writelines(lines(events))
    return path
