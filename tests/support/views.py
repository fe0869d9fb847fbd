"""Model calls written briefly, and the private endpoints of the views."""

import json
from urllib.parse import urlencode

from tests.support.events import end, start


def say(role, content, **fields):
    return {"role": role, "content": content, **fields}


def asks(*calls):
    """An assistant's message of tool calls, each (id, name, arguments)."""
    listed = [{"id": id_, "function": {"name": name, "arguments": arguments}} for id_, name, arguments in calls]
    return say("assistant", None, tool_calls=listed)


def scope(id_, at, until, parent, name=None, given=None, result=None, **fields):
    named = {"name": name or id_, **fields}
    return [start(id_, at, parent, data=given, **named), end(id_, until, parent, data=result, **named)]


def call(at, messages, reply, parent="run", **response):
    """A call in OpenAI's shape. With no reply, it failed."""
    message = say("assistant", reply) if isinstance(reply, str) else reply
    result = reply and {"choices": [{"message": message}], **response}
    status = {"otel.status_code": "OK" if reply else "ERROR"}
    given = {"content": {"messages": messages}}
    return scope(f"call {at}", at, at + 0.5, parent, "chat", given, result, category="llm", metadata=status)


def tool(at, name, given, result, call_id=None, parent="run"):
    profile = {"tool_call_id": call_id}
    return scope(f"tool {at}", at, at + 0.1, parent, name, given, result, category="tool", category_profile=profile)


def run(*groups, name="run", **fields):
    """Events and lists of events, under one agent."""
    opening, closing = scope(name, 0, 100_000, "implicit root", category="agent", **fields)
    inner = [event for group in groups for event in (group if isinstance(group, list) else [group])]
    return [opening, *inner, closing]


def ui(api, endpoint, **params):
    return api.get(f"/api/ui/{endpoint}?{urlencode(params, doseq=True)}")


def ids_by_key(api, **subject):
    nodes = ui(api, "update", limit=50_000, **subject)["nodes"]
    return dict(zip(nodes["key"], nodes["id"], strict=True))


def rows(api, **subject):
    """The kind and the id of each row of the conversation."""
    order = ui(api, "conversation/rows", **subject)
    return [(order["kind_names"][kind], row) for kind, row in zip(order["kinds"], order["ids"], strict=True)]


def passages(api, **subject):
    """What the page is given for each row, in reading order."""
    ids = " ".join(str(row) for _, row in rows(api, **subject))
    return ui(api, "conversation", ids=ids, **subject)["entries"]


def _text(pieces):
    return " ".join(f"{piece['name']}={piece['text']}" if piece["name"] else piece["text"] for piece in pieces)


def _tool_lines(tools):
    for each in tools:
        if each["scope"] is None:
            yield f"{each['name'] or ''}({_text(each['arguments'])}) -> {each['result'] and _text(each['result'])}"
            yield from [f"told: {_text(each['told'])}"] if each["told"] else []


def transcript(api, trace=None, **subject):
    """The conversation as a reader of the page meets it, a line for each message and tool call."""
    lines = []
    for entry in passages(api, **(subject or {"trace": trace})):
        reply = {"role": "assistant", "pieces": entry["reply"], "tools": entry["tools"]}
        for said in [] if entry["is_repeat"] else [*entry["messages"], reply]:
            lines += [f"{said['role']}: {_text(said['pieces'])}"] if said["pieces"] else []
            lines += _tool_lines(said["tools"])
    return lines


def conversation(api, trace, query=""):
    return api.pages(f"/api/v1/traces/{trace}/conversation?{query}")


def _line(entry):
    if entry["type"] == "mark":
        return f"* {entry['name']}"
    if entry["type"] == "message":
        return f"{entry['role']}: {entry['text']}"
    told = "" if entry["told"] is None else f", told {entry['told']}"
    return f"{entry['name']}({json.dumps(entry['input'])}) -> {entry['output']}{told}"


def lines(api, trace):
    """The public route's conversation, a line for each entry. A sub-agent's are indented."""
    entries = (each for each in conversation(api, trace) if each["type"] != "message" or each["text"])
    return ["  " * bool(entry["agent"]) + _line(entry) for entry in entries]
