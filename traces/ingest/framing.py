"""Finds the events in what arrives: the lines of a body, or the messages of a websocket."""

import codecs
from collections.abc import Iterator, Sequence

from traces.formats.atof.lines import read_lines
from traces.formats.jsontext import one_line, parse
from traces.formats.limits import Limits, PastLimit, Unreadable
from traces.formats.records import Problem, ReadItem
from traces.ingest.asgi import Message
from traces.ingest.spool import IN_MEMORY_BYTES, Spool
from traces.tree.identity import Source

Frame = bytes | Spool


class Framer:
    """Collects frames until they are taken. An unfinished one waits for its other pieces."""

    def __init__(self, limits: Limits) -> None:
        self.size = 0
        """Of the complete frames."""
        self._limits = limits
        self._frames: list[Frame] = []
        self._unfinished: Frame = b""

    def _extend(self, piece: bytes) -> None:
        if isinstance(self._unfinished, Spool):
            self._unfinished.add(piece)
            return
        self._unfinished += piece
        if len(self._unfinished) > IN_MEMORY_BYTES:
            start, self._unfinished = self._unfinished, Spool(self._limits, "event_bytes", "The size of an event")
            self._unfinished.add(start)

    def _finish(self, piece: bytes) -> None:
        self._extend(piece)
        self._frames.append(self._unfinished)
        self.size += len(self._unfinished) + 1
        self._unfinished = b""

    def feed(self, message: Message) -> bool:
        """Take an ASGI message. False if it is the last."""
        more = message.get("more_body", False)
        if message["type"] == "websocket.receive":
            (self._extend if more else self._finish)(message.get("bytes") or (message.get("text") or "").encode())
            return True
        *lines, rest = message.get("body", b"").split(b"\n")
        for line in lines:
            self._finish(line)
        self._extend(rest)
        if not more and self._unfinished:  # a last line without its end, or one that was cut off and will be reported
            self._finish(b"")
        return bool(more)

    def take(self) -> list[Frame]:
        frames, self._frames, self.size = self._frames, [], 0
        return frames


def _lines_of(frame: bytes, limits: Limits) -> list[bytes]:
    """A websocket message may be one event laid out over several lines, or several events."""
    try:
        parse(frame, limits)
    except Unreadable:
        return frame.split(b"\n")
    return [one_line(frame)]


def read_frames(frames: Sequence[Frame], source: Source, limits: Limits, first_line: int) -> Iterator[ReadItem]:
    for number, frame in enumerate(frames, first_line):
        try:
            text = (frame.read() if isinstance(frame, Spool) else frame).removeprefix(codecs.BOM_UTF8)
        except PastLimit as error:
            yield Problem(None, number, str(error), past_limit=True)
        except OSError as error:
            yield Problem(None, number, f"There was no room for an event of {len(frame):,} bytes: {error.strerror}.")
        else:
            yield from read_lines(_lines_of(text, limits) if b"\n" in text else [text], source, limits, None, number)


def close_frames(frames: Sequence[Frame]) -> None:
    for frame in frames:
        if isinstance(frame, Spool):
            frame.close()
