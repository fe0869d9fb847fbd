"""Stands before every route and socket, and decides from the headers alone, before any of a body is read."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import Error
from django.http import HttpResponse
from django.utils.encoding import escape_uri_path

from traces import errors
from traces.access import grants, origins
from traces.access.rules import SAFE_METHODS, Denied, Rule
from traces.middleware import protect
from traces.store.subjects import NotFound

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[Any]]
Send = Callable[[Any], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]

SMALL_BODY = 2**20
"""The limit wherever the sender has not been shown to be allowed to write."""


def _body_limit(scope: Scope, rule: Rule | None) -> tuple[int, Denied]:
    if rule in (Rule.PROJECT, Rule.SHARED) and scope["method"] not in SAFE_METHODS:
        return settings.LIMITS.upload_bytes, Denied(str(settings.LIMITS.past("upload_bytes", "The upload's size")), 413)
    return SMALL_BODY, Denied("This route takes a body of at most 1 MiB.", 413)


def _limited(scope: Scope, headers: dict[str, str], rule: Rule | None, receive: Receive) -> Receive:
    room, too_large = _body_limit(scope, rule)
    length = headers.get("content-length", "")
    if length.isdecimal() and (len(length) > 20 or int(length) > room):
        raise too_large

    async def counting() -> Any:
        nonlocal room
        message = await receive()
        room -= len(message.get("body", b""))
        if room < 0:
            raise too_large
        return message

    return counting


async def _respond(response: HttpResponse, send: Send) -> None:
    response["Content-Length"] = str(len(response.content))
    headers = [(name.encode(), value.encode()) for name, value in response.items()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": response.content})


async def _refuse(scope: Scope, send: Send, status: int, reason: str) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
        return
    query = scope["query_string"].decode("latin-1")
    response = errors.refusal(escape_uri_path(scope["path"]) + (query and f"?{query}"), status, reason)
    protect(response, scope["path"])
    await _respond(response, send)


@dataclass(frozen=True)
class Target:
    application: Application
    rule: Rule | None
    outlasts_outage: bool = False
    """It holds a stream back while the database is away, and checks the sender's rights before it stores anything."""


async def _admit(scope: Scope, headers: dict[str, str], target: Target | None) -> Target:
    if reason := origins.wrong_host(headers):
        raise Denied(reason, 400)
    if reason := origins.wrong_site(scope, headers):
        raise Denied(reason)
    if target is None:
        raise NotFound("There is nothing at this address.")
    if target.rule is None:
        raise Denied("This route does not say who may use it, so nobody may.")
    try:
        await grants.admit(scope, target.rule)
    except Error:
        if not target.outlasts_outage:
            raise
    return target


class Gate:
    def __init__(self, find: Callable[[Scope], Target | None]) -> None:
        self._find = find

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = origins.headers_of(scope)
        origins.see_through_proxy(scope, headers)
        target = self._find(scope)
        answered = False

        async def noting(message: Any) -> None:
            nonlocal answered
            answered = True
            await send(message)

        try:
            admitted = await _admit(scope, headers, target)
            # A producer's stream has no length, and its endpoint limits each event.
            if scope["type"] == "http" and admitted.rule is not Rule.INGEST:
                receive = _limited(scope, headers, admitted.rule, receive)
            await admitted.application(scope, receive, noting)
        except Exception as error:
            if answered or not (known := errors.understand(error)):
                raise
            status, reason = known
            if target and target.rule is Rule.INGEST:
                project_id = error.project_id if isinstance(error, Denied) else None
                grants.refused.send_robust(Gate, scope=scope, status=status, reason=reason, project_id=project_id)
            await _refuse(scope, send, status, reason)
