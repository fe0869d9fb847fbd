"""A file of ATOF lines that is being appended to."""

import codecs
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from traces.formats.atof.lines import read_lines
from traces.formats.jsontext import parse
from traces.formats.limits import Limits, Unreadable
from traces.formats.records import Problem, ReadItem
from traces.tree.identity import Source, source_of
from traces.tree.nodes import Json

_FIRST_LINES = 20
_SAMPLE_BYTES = 512
_ROTATION_SUFFIX = re.compile(r"(?<=\.jsonl)[.-].*|\.\d+$")


def _value(line: bytes, limits: Limits) -> Json:
    """None unless it is whole JSON."""
    try:
        return parse(line.removeprefix(codecs.BOM_UTF8), limits)
    except Unreadable:
        return None


def _first_event(stream: IO[bytes], limits: Limits) -> bytes | None:
    """None for a file of any other kind, such as a document that has an event on a line of its own."""
    for _ in range(_FIRST_LINES):
        line = stream.readline(limits.event_bytes).removeprefix(codecs.BOM_UTF8).strip()
        if line.endswith((b"[", b"{", b"},")) and line.startswith((b"[", b"{")):
            return None
        event = _value(line, limits) if line.startswith(b"{") else None
        if isinstance(event, dict) and event.get("kind") in ("scope", "mark") and "uuid" in event:
            return line
    return None


@dataclass
class Log:
    path: Path
    source: Source
    offset: int = 0
    """Of the first line that has not been read."""
    line: int = 1
    sample: bytes = b""

    @classmethod
    def of(cls, path: Path, stream: IO[bytes], limits: Limits) -> "Log | None":
        """None if the file is not ATOF lines, or has no whole event yet."""
        stream.seek(0)
        if (first := _first_event(stream, limits)) is None:
            return None
        # The next run at this path may use ids like `llm-003` again, and `a.jsonl.1` holds the run that `a.jsonl` did.
        resolved = path.resolve()
        name = resolved.parent / _ROTATION_SUFFIX.sub("", resolved.name)
        return cls(path, source_of("path", f"{name} {hashlib.sha256(first).hexdigest()}"))

    def _sample(self, stream: IO[bytes]) -> bytes:
        size = min(self.offset, _SAMPLE_BYTES)
        stream.seek(0)
        head = stream.read(size)
        stream.seek(self.offset - size)
        return head + stream.read(size)

    def is_continued_by(self, stream: IO[bytes]) -> bool:
        """Its size would not tell: a truncated file may have grown past its old length by now."""
        return self._sample(stream) == self.sample

    def read_on(self, stream: IO[bytes], limits: Limits) -> Iterator[ReadItem]:
        """What has been appended. A half-written line is left for next time."""
        most, name = limits.event_bytes + len(b"\r\n"), self.path.as_posix()
        stream.seek(self.offset)
        while line := stream.readline(most):
            if len(line) == most and not line.endswith(b"\n"):
                while line and not line.endswith(b"\n"):
                    line = stream.readline(most)
                if not line:
                    break
                yield Problem(name, self.line, str(limits.past("event_bytes", "The size of an event")), past_limit=True)
            elif line.endswith(b"\n") or isinstance(_value(line, limits), dict):
                yield from read_lines([line.removeprefix(codecs.BOM_UTF8)], self.source, limits, name, self.line)
            else:
                break
            self.offset, self.line = stream.tell(), self.line + line.endswith(b"\n")
        self.sample = self._sample(stream)
