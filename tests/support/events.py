"""ATOF events, written briefly. Names stand for ids, and times are seconds into one day."""

import json
import uuid

DAY = 1_800_000_000


def key(name):
    return None if name is None else str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def _event(kind, name, at, parent, fields):
    timestamp = round((DAY + at) * 1_000_000)
    envelope = {"atof_version": "0.1", "kind": kind, "uuid": key(name), "parent_uuid": key(parent), "name": name}
    return {**envelope, "timestamp": timestamp, **fields}


def start(name, at, parent="implicit root", /, **fields):
    return _event("scope", name, at, parent, {"scope_category": "start", "category": "function", **fields})


def end(name, at, parent="implicit root", /, **fields):
    return _event("scope", name, at, parent, {"scope_category": "end", "category": "function", **fields})


def mark(name, at, parent="implicit root", /, **fields):
    return _event("mark", name, at, parent, fields)


def jsonl(events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()
