"""Sends each connection to Django, to a viewer's consumer or to a producer's endpoint."""

import os
from typing import Any

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "relay_web.settings")
_django = get_asgi_application()

from traces.ingest.routing import endpoints  # noqa: E402 (these need Django set up)
from traces.live.routing import sockets  # noqa: E402
from traces.live.wakeups import wakeups  # noqa: E402


async def application(scope: Any, receive: Any, send: Any) -> None:
    wakeups.start()
    path = scope["path"].removesuffix("/")
    if path in endpoints:
        await endpoints[path](scope, receive, send)
    elif scope["type"] == "http":
        await _django(scope, receive, send)
    elif path in sockets:
        await sockets[path](scope, receive, send)
    else:
        await send({"type": "websocket.close"})
