"""Files to follow, and what came of them."""

import json
import os

from tests.support.events import jsonl, mark, start


def append(path, content):
    with path.open("ab") as file:
        file.write(content if isinstance(content, bytes) else jsonl(content))


def grow_old(path):
    os.utime(path, (1, 1))


def plain_run(name, at):
    """Every run has the same ids."""
    ids = {"uuid": "run-1", "parent_uuid": None}
    return [{**start(name, at), **ids}, {**mark(f"{name} mark", at + 1), "uuid": "m-1", "parent_uuid": "run-1"}]


def trajectory(*messages, **header):
    steps = [{"step_id": n, "source": "user", "message": text} for n, text in enumerate(messages, 1)]
    return json.dumps({"schema_version": "ATIF-v1.7", "agent": {"name": "a"}, "steps": steps, **header}, indent=1)


def outlines(api):
    return sorted(api.outline(trace["id"]) for trace in api.traces())


def messages_by_trace(api):
    def said(trace_id):
        return [api.node(trace_id, node["key"])["data"] for node in api.nodes(trace_id, "message")]

    return {trace["id"]: said(trace["id"]) for trace in api.traces()}


def messages(api):
    [said] = messages_by_trace(api).values()
    return said


def followed_paths(api):
    return api.get("/api/ui/followed")["results"]
