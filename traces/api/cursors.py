"""A position in a list, as the text that `next` carries."""

import base64
from collections.abc import Callable, Sequence

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from traces.formats.jsontext import dumps, loads
from traces.tree.nodes import Json


def cursor_field() -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, help_text="From `next`.")


def cursor_of(position: Sequence[object]) -> str:
    return base64.urlsafe_b64encode(dumps(list(position))).decode()


def position_in(cursor: str, fits: Callable[[Json], bool]) -> Json:
    try:
        position = loads(base64.urlsafe_b64decode(cursor))
    except (ValueError, RecursionError):
        position = None
    if not fits(position):
        raise serializers.ValidationError({"cursor": "This is not a cursor of this list."})
    return position


def number_in(cursor: str | None) -> int:
    """For a list whose position is one number, and begins at 0."""

    def fits(given: Json) -> bool:
        return isinstance(given, list) and list(map(type, given)) == [int] and 0 <= given[0] < 2**63

    return int(position_in(cursor, fits)[0]) if cursor else 0


def next_url(request: Request, cursor: str | None, parameter: str = "cursor") -> str | None:
    """The same request, going on from `cursor`. None on the last page, which has no cursor."""
    return cursor and replace_query_param(request.build_absolute_uri(), parameter, cursor)
