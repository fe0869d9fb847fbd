"""The producers' routes, and what they share: who is sending, and how a refusal is answered and noted."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.dispatch import receiver

from traces.access.grants import refused
from traces.ingest import atif, atof, otlp
from traces.ingest.asgi import REFUSALS, Gone, Receive, Scope, Send, answer_detail, refusal_of
from traces.ingest.sender import Sender

Handler = Callable[[Sender, Scope, Receive, Send], Awaitable[None]]

_POLICY_VIOLATION = 1008


async def _answer_in_json(scope: Scope, send: Send, status: int, reason: str) -> None:
    await answer_detail(send, status, reason)


@dataclass(frozen=True, kw_only=True)
class Route:
    """A plain ASGI application."""

    takes: str
    transport: Callable[[Scope], str]
    post: Handler
    socket: Handler | None = None
    answer_refusal: Callable[[Scope, Send, int, str], Awaitable[None]] = _answer_in_json

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sender = Sender(scope, self.transport(scope))
        method, usage = scope.get("method"), f"POST {self.takes} here."
        handler = self.socket if scope["type"] == "websocket" else self.post if method == "POST" else None
        try:
            if handler:
                await handler(sender, scope, receive, send)
            elif method in ("GET", "HEAD"):  # `nemo-relay doctor` asks this way, and so does a curious person
                await answer_detail(send, 200, usage)
            else:
                await self._refuse(sender, scope, send, 405, usage)
        except Gone:
            sender.refused("The connection closed before the end of the request.")
        except REFUSALS as error:
            await self._refuse(sender, scope, send, *refusal_of(error))

    async def _refuse(self, sender: Sender, scope: Scope, send: Send, status: int, reason: str) -> None:
        sender.refused(reason)
        if scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
        else:
            await self.answer_refusal(scope, send, status, reason)


def _otlp_route(signal: otlp.Signal) -> Route:
    return Route(
        takes=f"OTLP {signal}",
        transport=lambda scope: f"otlp {signal}",
        post=partial(otlp.over_http, signal),
        answer_refusal=otlp.answer_refusal,
    )


endpoints = {
    "/ingest/atof": Route(
        takes="lines of ATOF", transport=atof.transport_of, post=atof.over_http, socket=atof.over_websocket
    ),
    "/ingest/atif": Route(takes="an ATIF trajectory", transport=lambda scope: "atif", post=atif.over_http),
    "/v1/traces": _otlp_route("traces"),
    "/v1/logs": _otlp_route("logs"),
}
"""By path, for HTTP and websockets alike."""


@receiver(refused)
def _note_refusal_at_gate(scope: Scope, reason: str, project_id: int | None, **_: Any) -> None:
    route = endpoints[scope["path"].removesuffix("/")]
    Sender(scope, route.transport(scope), project_id).refused(reason)
