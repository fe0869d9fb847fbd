from typing import Any

endpoints: dict[str, Any] = {}
"""Plain ASGI applications by path, for HTTP and websockets alike."""
