"""Websockets. A viewer's is Daphne's own, and a producer's is a one-way stream."""

from typing import Any

from daphne.ws_protocol import WebSocketProtocol

from relay_web.server.inbox import Inbox, tune_for_producer

_SLICE_BYTES = 16 * 2**10


class Socket(WebSocketProtocol):  # type: ignore[misc]
    """Relay never reads its socket, so it is sent nothing: unread pings make its close a reset, losing the tail.

    Relay also sends a refused message again for ever, so none is refused here. A producer's messages are passed on as
    bytes, as they arrive, with `more_body` on all but the last piece of each. The application keeps what it can use.
    """

    application_queue: Inbox
    maxMessagePayloadSize: int
    is_producer = False
    _piece = b""

    def onOpen(self) -> None:
        super().onOpen()
        self.is_producer = self.application_queue.for_producer
        if self.is_producer:
            self.maxMessagePayloadSize = self.maxFramePayloadSize = 0
            self.utf8validateIncoming = False
            tune_for_producer(self.transport)

    def dataReceived(self, data: bytes) -> None:
        # Autobahn copies the rest of its buffer twice for each frame.
        for start in range(0, len(data), _SLICE_BYTES):
            self._dataReceived(data[start : start + _SLICE_BYTES])

    def _pass_on(self, *, more: bool) -> None:
        self.application_queue.put_nowait({"type": "websocket.receive", "bytes": self._piece, "more_body": more})
        self._piece = b""

    def onMessageFrameData(self, payload: bytes) -> None:
        if not self.is_producer:
            super().onMessageFrameData(payload)
            return
        if len(self._piece) >= _SLICE_BYTES:
            self._pass_on(more=True)
        self._piece += payload

    def onMessageEnd(self) -> None:
        if self.is_producer:
            self._pass_on(more=False)
        else:
            super().onMessageEnd()

    def sendMessage(self, *args: Any, **kwargs: Any) -> None:
        """The limit on a message's size is for what clients send. Autobahn would apply it to answers too."""
        limit, self.maxMessagePayloadSize = self.maxMessagePayloadSize, 0
        try:
            super().sendMessage(*args, **kwargs)
        finally:
            self.maxMessagePayloadSize = limit

    def check_timeouts(self) -> None:
        if not self.is_producer:
            super().check_timeouts()

    def onClose(self, wasClean: bool, code: int | None, reason: Any) -> None:
        if hasattr(self, "server"):  # not so after a handshake that was no websocket's
            super().onClose(wasClean, code, reason)

    def hang_up(self) -> None:
        """The server is stopping. Without a closing handshake, Relay notices two events sooner."""
        self.transport.abortConnection()
