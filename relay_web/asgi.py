"""The ASGI application: the gate, and behind it Django, the viewers' consumers and the producers' endpoints."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "relay_web.settings")
django.setup(set_prefix=False)

from relay_web import routing  # noqa: E402 (these need Django set up)
from relay_web.gate import Gate, Receive, Scope, Send  # noqa: E402
from traces.live.wakeups import wakeups  # noqa: E402

_gate = Gate(routing.find)


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] not in ("http", "websocket"):
        raise ValueError(f"{scope['type']} connections are not served.")
    # A proxy's or a client's word for where the application is mounted would let Django and the gate see two paths.
    scope["root_path"] = ""
    wakeups.start()
    await _gate(scope, receive, send)
