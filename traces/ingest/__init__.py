"""Plain ASGI endpoints for producers."""
