"""What counts in a node's content once times and ids are set aside, and how two contents differ."""

import fnmatch
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Final, Literal

from msgspec import Struct

from traces.tree.nodes import Json, Node, Payload
from traces.tree.parts import structured

_ID: Final = "<id>"
_UUID: Final = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_ID_FIELD: Final = re.compile(r"(^|[._-])(uu)?ids?$")
_TIME_FIELD: Final = re.compile(r"(^|[._-])(timestamp|time|duration|elapsed|latency)([._-]|$)|_at$")
_MADE_UP_BY_PROVIDERS: Final = frozenset(
    {"id", "call_id", "tool_call_id", "tool_use_id", "responseId", "previous_response_id", "system_fingerprint"}
    | {"created", "created_at", "createTime", "signature", "encrypted_content", "headers"}
)
_ARGUMENTS: Final = frozenset({"arguments", "args", "input"})
_COPIES: Final = ("annotated_request", "annotated_response")
"""Relay's own reading of a request and a response, which would report each difference a second time."""


class FieldChange(Struct):
    """`a` is null for what was added, and `b` for what was removed."""

    path: str
    change: Literal["added", "removed", "changed"]
    a: Json
    b: Json


def field_pattern(paths: Iterable[str]) -> re.Pattern[str] | None:
    """Matches paths such as `data.hops.*.port`, with or without their first step. `hops[0]` is `hops.0`."""
    dotted = [re.sub(r"\[(\d+|\*)\]", r".\1", path).removeprefix("$.") for path in paths]
    return re.compile(rf"([^.]+\.)?(?:{'|'.join(map(fnmatch.translate, dotted))})") if dotted else None


def name_without_ids(name: str) -> str:
    return _UUID.sub(_ID, name) if len(name) >= 36 else name


@lru_cache(maxsize=4096)
def _role_of(name: str) -> Literal["id", "time", "copy"] | None:
    return (
        "id" if _ID_FIELD.search(name) else "time" if _TIME_FIELD.search(name) else "copy" if name in _COPIES else None
    )


def _steady(value: Json, ids: set[str], dropped: frozenset[str] = frozenset()) -> Json:
    """A copy with `ids` hidden, the fields named in `dropped` left out, and 2.0 written as 2."""
    kind = type(value)
    if kind is str:
        return _ID if value in ids else value
    if kind is dict:
        return {
            # A tool's arguments are the model's own words, whatever their fields are called.
            name: _steady(field, ids, frozenset() if name in _ARGUMENTS and type(field) is dict else dropped)
            for name, field in value.items()
            if name not in dropped
        }
    if kind is list:
        return [_steady(item, ids, dropped) for item in value]
    return int(value) if kind is float and value.is_integer() else value


def _without_ids_and_times(value: Json, ids: set[str]) -> Json:
    """Adds the ids that it takes out to `ids`."""
    if isinstance(value, list):
        return [_without_ids_and_times(item, ids) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for name, field in value.items():
        if (role := _role_of(name)) == "id" and isinstance(field, str):
            ids.add(field)
        elif role is None:
            kept[name] = _without_ids_and_times(field, ids)
    return kept


def _without(value: Json, path: str, ignored: re.Pattern[str]) -> Json:
    if isinstance(value, dict):
        kept = (name for name in value if not ignored.fullmatch(f"{path}{name}"))
        return {name: _without(value[name], f"{path}{name}.", ignored) for name in kept}
    if isinstance(value, list):
        places = (at for at in range(len(value)) if not ignored.fullmatch(f"{path}{at}"))
        return [_without(value[at], f"{path}{at}.", ignored) for at in places]
    return value


def content_of(node: Node, payload: Payload, ignored: re.Pattern[str] | None = None) -> dict[str, Json]:
    """All that is compared of a node.

    In metadata and profiles, a field's name tells an id or a time. A payload is the producer's own, and its `order_id`
    may be the very point, so there only the ids that the node's envelope gives are hidden.
    """
    ids = {node.key} if payload.parent_uuid is None else {node.key, payload.parent_uuid}
    parts = [("data", payload.data), ("input", payload.input), ("output", payload.output)]
    for label, envelope in (("metadata", payload.metadata), ("category_profile", payload.category_profile)):
        if envelope is not None and (kept := _without_ids_and_times(envelope, ids)) != {}:
            parts.append((label, kept))
    dropped = _MADE_UP_BY_PROVIDERS if node.category == "llm" and node.kind == "scope" else frozenset()
    content = {
        "name": name_without_ids(node.name),
        "category": node.category,
        "status": None if node.status == "unset" else node.status,
        "error": payload.error,
        "model": node.model,
        "severity": node.severity,
        "role": node.role,
        "data_schema": payload.data_schema,
    }
    content = {label: value for label, value in content.items() if value is not None}
    for label, value in parts:
        if value is not None:
            content[label] = _steady(value, ids, dropped)
    return content if ignored is None else dict(_without(content, "", ignored))


def _list_changes(a: list[Json], b: list[Json], path: str) -> Iterator[FieldChange]:
    """One item put in or taken out is reported as that, and not as a change of all after it."""
    tail = 0
    while len(a) != len(b) and tail < min(len(a), len(b)) and _same(a[-1 - tail], b[-1 - tail]):
        tail += 1
    a, b = a[: len(a) - tail], b[: len(b) - tail]
    return field_changes(
        {str(at): item for at, item in enumerate(a)}, {str(at): item for at, item in enumerate(b)}, path
    )


def _same(a: Json, b: Json) -> bool:
    return a == b and next(field_changes(a, b), None) is None


def field_changes(a: Json, b: Json, path: str = "") -> Iterator[FieldChange]:
    """Each place where two values differ. JSON in a string is looked into."""
    if isinstance(a, dict) and isinstance(b, dict):
        for name in a | b:
            place = f"{path}.{name}" if path else name
            if name not in b:
                yield FieldChange(place, "removed", a[name], None)
            elif name not in a:
                yield FieldChange(place, "added", None, b[name])
            else:
                yield from field_changes(a[name], b[name], place)
    elif isinstance(a, list) and isinstance(b, list):
        yield from _list_changes(a, b, path)
    elif type(a) is not type(b) or a != b:
        inner_a, inner_b = structured(a), structured(b)
        if inner_a is not a and inner_b is not b and inner_a != inner_b:
            yield from field_changes(inner_a, inner_b, path)
        else:
            yield FieldChange(path, "changed", a, b)


def changes_between(a: dict[str, Json] | None, b: dict[str, Json] | None) -> Iterator[FieldChange]:
    """How the contents of a pair differ. Of a node that one run lacks, all is listed but its name."""
    changes = field_changes(a or {}, b or {})
    return (change for change in changes if change.path != "name" or (a is not None and b is not None))
