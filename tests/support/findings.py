"""Agents that go wrong, as ATOF events."""

import json

from tests.support.events import end, key, start

ANTHROPIC_KEY = "sk-ant-" + "api03-Qm7Vt2Lw9Rk4Zp8Hd3Nc6Bf1Gy5Js0Xe7Ua2Ti9Oo4"
FAILED = {"otel.status_code": "ERROR"}


class Agent:
    """Each call's request has the whole history. Nodes are named `agent 1`, `agent 2` and so on."""

    def __init__(self, name="agent", parent="implicit root", at=0):
        self.name, self.parent, self.at, self.count = name, parent, at, 0
        self.events = [start(name, at, parent, category="agent")]
        self.messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": f"Go, {name}."}]

    def _scope(self, category, name, given, result, **ending):
        self.count += 1
        own, fields = f"{self.name} {self.count}", {"category": category, "name": name}
        self.events += [
            start(own, self.at + 1, self.name, data=given, **fields),
            end(own, self.at + 2, self.name, data=result, **fields, **ending),
        ]
        self.at += 2
        return key(own)

    def call(self, tokens=1000, read=None, asks=(), model="gpt-5", finish="stop", out=10, **request):
        message = {"role": "assistant", "content": f"Reply {self.count} of {self.name}."}
        if asks:
            message["tool_calls"] = [
                {"id": f"{self.name}-{self.count}-{at}", "function": {"name": name, "arguments": json.dumps(given)}}
                for at, (name, given) in enumerate(asks)
            ]
        usage = {"prompt_tokens": tokens, "completion_tokens": out}
        usage |= {} if read is None else {"prompt_tokens_details": {"cached_tokens": read}}
        reply = {"model": model, "choices": [{"message": message, "finish_reason": finish}], "usage": usage}
        called = self._scope("llm", "chat", {"model": model, "messages": list(self.messages), **request}, reply)
        self.messages.append(message)
        self.waiting = [each["id"] for each in message.get("tool_calls", ())]
        return called

    def tool(self, name, given, result, failed=False, traced=True):
        self.messages.append({"role": "tool", "tool_call_id": self.waiting.pop(0), "content": result})
        return traced and self._scope("tool", name, given, result, metadata=FAILED if failed else None)

    def run(self, command, result="ok", failed=False, name="bash", traced=True, **call):
        """A model call, and the one tool that it asks for."""
        given = {"command": command} if isinstance(command, str) else command
        self.call(asks=[(name, given)], **call)
        return self.tool(name, given, result, failed, traced)

    def hear(self, words):
        self.messages.append({"role": "user", "content": words})

    def ended(self):
        return [*self.events, end(self.name, self.at + 1, self.parent, category="agent")]


def looping(rounds=3, name="agent"):
    agent = Agent(name)
    for _ in range(rounds):
        agent.run("pytest -q", "2 failed")
    return agent


def findings(api, trace_id):
    return api.pages(f"/api/v1/traces/{trace_id}/findings")


def found_in(api, agent, *others):
    return findings(api, api.load([*agent.ended(), *(event for other in others for event in other.ended())]))
