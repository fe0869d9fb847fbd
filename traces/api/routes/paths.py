from typing import Any

from django.urls import URLPattern, path
from django.urls.resolvers import RoutePattern


class _EitherWay(RoutePattern):
    """Matches with or without a trailing slash. A redirect would lose a request's body."""

    def match(self, path: str) -> Any:
        return super().match(path) or (super().match(path[:-1]) if path.endswith("/") else None)


def route(pattern: str, view: Any, name: str | None = None) -> URLPattern:
    """`view` is a function or a view class."""
    made = path(pattern, view.as_view() if isinstance(view, type) else view, name=name)  # type: ignore[attr-defined]
    made.pattern = _EitherWay(pattern, name=name, is_endpoint=True)
    return made
