"""The little of HTTP that the endpoints need. Django's request cycle is several times too slow for a POST per event."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from django.db import Error

from traces.access.rules import Denied
from traces.formats.jsontext import dumps
from traces.formats.limits import PastLimit, Unreadable
from traces.store.failures import explain
from traces.store.report import Report
from traces.store.subjects import NotFound

Scope = Mapping[str, Any]
Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

JSON = "application/json"
REFUSALS = (Denied, NotFound, Unreadable, Error, OSError)
"""What `refusal_of` explains."""
_HEADERS_BY_STATUS = {401: [("www-authenticate", "Bearer")], 405: [("allow", "GET, POST")], 503: [("retry-after", "1")]}


class Gone(Exception):
    """The client left before the end of its request."""


class Unsupported(Unreadable):
    """A content type or encoding that the route does not take."""


def refusal_of(error: Exception) -> tuple[int, str]:
    """The status and the reason."""
    if isinstance(error, Denied):
        return error.status, str(error)
    for kind, status in ((NotFound, 404), (PastLimit, 413), (Unsupported, 415), (Unreadable, 400)):
        if isinstance(error, kind):
            return status, str(error)
    failure = explain(error)
    if failure is None:
        raise error
    # OTLP exporters try again after a 503, and give up on a 507.
    return 503, failure.message


def header(scope: Scope, name: bytes) -> str:
    return next((value.decode("latin-1") for key, value in scope["headers"] if key == name), "")


async def answer(send: Send, status: int, body: bytes, content_type: str = JSON) -> None:
    headers: Iterable[tuple[str, str]] = (
        ("content-type", content_type),
        ("content-length", str(len(body))),
        ("x-content-type-options", "nosniff"),
        *_HEADERS_BY_STATUS.get(status, ()),
    )
    encoded = [(name.encode(), value.encode()) for name, value in headers]
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": body})


async def answer_detail(send: Send, status: int, detail: str) -> None:
    await answer(send, status, dumps({"detail": detail}))


async def answer_report(send: Send, report: Report) -> None:
    """A success unless there were problems and nothing else."""
    failed = report.problem_count and not (report.added or report.duplicates)
    status = (413 if report.past_limit else 400) if failed else 200
    problems = [{"line": problem.line, "message": problem.message} for problem in report.problems]
    counts = {"added": report.added, "duplicates": report.duplicates, "masked": report.masked}
    await answer(send, status, dumps({**counts, "problems": problems}))
