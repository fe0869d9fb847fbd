"""Small logs of Claude Code and Codex, written line by line. Each line comes a second after the last."""

import copy
import json
import uuid
from datetime import UTC, datetime, timedelta

BEGINNING = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)


def uuid_of(name):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def timed_uuid(second):
    """A version 7 UUID, as Codex makes for sessions and turns."""
    digits = f"{int((BEGINNING.timestamp() + second) * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


class Log:
    def __init__(self, name, second):
        self.name, self.second, self.lines = name, second, []

    def stamp(self):
        self.second += 1
        return (BEGINNING + timedelta(seconds=self.second)).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def raw(self, **line):
        self.lines.append(line)
        return self

    def file(self, lines=None):
        """For `Api.upload`: the first so many lines, or all."""
        return self.name, "".join(f"{json.dumps(line)}\n" for line in self.lines[:lines]).encode()


def text(words):
    return {"type": "text", "text": words}


def use(call_id, name, **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


class ClaudeLog(Log):
    def __init__(self, session="first", agent=None, second=0):
        self.session = uuid_of(session)
        super().__init__(f"agent-{agent}.jsonl" if agent else f"{self.session}.jsonl", second)
        self.common = {"isSidechain": bool(agent)} | ({"agentId": agent} if agent else {})

    def line(self, kind, **fields):
        parent = next((line["uuid"] for line in reversed(self.lines) if "uuid" in line), None)
        place = {"uuid": uuid_of(f"{self.name} {len(self.lines)}"), "parentUuid": parent, "sessionId": self.session}
        about = {"timestamp": self.stamp(), "cwd": "/srv/ferry", "gitBranch": "timetable", "version": "2.1.0"}
        return self.raw(**{"type": kind, **place, **about, **self.common, **fields})

    def user(self, content, **fields):
        return self.line("user", message={"role": "user", "content": content}, **fields)

    def block(self, call, block, output=10, stop=None, model="claude-sonnet-4-5", cached=900, **fields):
        usage = {"input_tokens": 70, "cache_read_input_tokens": cached, "cache_creation_input_tokens": 30}
        message = {"id": f"msg_{call:_>24}", "role": "assistant", "model": model, "content": [block]}
        message |= {"stop_reason": stop, "usage": usage | {"output_tokens": output}}
        return self.line("assistant", message=message, **fields)

    def result(self, call_id, content, failed=False, **fields):
        result = {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}
        return self.user([result], **fields)

    def turn(self, prompt, call):
        """A prompt and its reply: 1,000 tokens in, and 10 out."""
        return self.user(prompt).block(call, text(f"Done: {prompt}"), stop="end_turn")

    def fork(self, session, second, keeps_session_ids=False):
        fork = ClaudeLog(session, second=second)
        fork.lines = [line | ({} if keeps_session_ids else {"sessionId": fork.session}) for line in self.lines]
        return fork


class CodexLog(Log):
    def __init__(self, second=0, **header):
        self.id = timed_uuid(second)
        super().__init__(f"rollout-{self.id}.jsonl", second)
        self.total = {"input_tokens": 0, "cached_input_tokens": 0, "output_tokens": 0}
        about = {"cwd": "/srv/ferry", "cli_version": "0.130.0", "git": {"branch": "timetable"}}
        self.line("session_meta", id=self.id, **about, **header)

    def line(self, kind, /, **payload):
        return self.raw(timestamp=self.stamp(), type=kind, payload=payload)

    def event(self, kind, **fields):
        return self.line("event_msg", type=kind, **fields)

    def item(self, kind, **fields):
        return self.line("response_item", type=kind, **fields)

    def said(self, role, words):
        kind = "output_text" if role == "assistant" else "input_text"
        return self.item("message", role=role, content=[{"type": kind, "text": words}])

    def ask(self, prompt, model="gpt-5"):
        self.event("task_started", turn_id=timed_uuid(self.second + 1)).line("turn_context", model=model)
        return self.said("user", prompt).event("user_message", message=prompt)

    def count(self, tokens_in=1000, tokens_out=10):
        last = {"input_tokens": tokens_in, "cached_input_tokens": 900, "output_tokens": tokens_out}
        self.total = {name: self.total[name] + last[name] for name in last}
        return self.event("token_count", info={"total_token_usage": self.total, "last_token_usage": last})

    def again(self):
        """The last count once more."""
        last = next(line for line in reversed(self.lines) if line["payload"].get("type") == "token_count")
        return self.line("event_msg", **last["payload"])

    def record(self, response, tokens_in=1000, tokens_out=10):
        usage = {"input_tokens": tokens_in, "cached_input_tokens": 900, "output_tokens": tokens_out}
        return self.line("token_usage_record", response_id=response, usage=usage)

    def call(self, call_id, name="exec_command", **arguments):
        return self.item("function_call", call_id=call_id, name=name, arguments=json.dumps(arguments))

    def output(self, call_id, output):
        return self.item("function_call_output", call_id=call_id, output=output)

    def turn(self, prompt, model="gpt-5"):
        """A prompt and its reply: 1,000 tokens in, and 10 out."""
        return self.ask(prompt, model).said("assistant", f"Done: {prompt}").count().event("task_complete")

    def fork(self, second, **header):
        fork = CodexLog(second, forked_from_id=self.id, **header)
        fork.lines += [line | {"timestamp": fork.lines[0]["timestamp"]} for line in copy.deepcopy(self.lines)]
        fork.total = self.total
        return fork


def rows(api, trace_id):
    """The tree as lines: each node's name, summary, flags, and its status if that is open or error."""
    depths, lines = {None: -1}, []
    for node in api.nodes(trace_id):
        depths[node["key"]] = depth = depths[node["parent"]] + 1
        signs = node["flags"] + [node["status"]] * (node["status"] in ("open", "error"))
        words = f": {node['summary']}" if node["summary"] else ""
        lines.append("  " * depth + node["name"] + words + "".join(f" [{sign}]" for sign in signs))
    return lines


def counted(*traces):
    """Calls, input tokens and output tokens."""
    tokens = [sum(trace["usage"][name] or 0 for trace in traces) for name in ("input_tokens", "output_tokens")]
    return sum(trace["call_count"] for trace in traces), *tokens
