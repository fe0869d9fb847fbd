"""What one file holds, and one true reason if it holds nothing."""

import re
from collections.abc import Iterator
from functools import cache
from hashlib import sha256

from traces.formats.inputs import CHUNK, Content
from traces.formats.jsontext import dumps, loads
from traces.formats.limits import Unreadable
from traces.formats.otlp import requests as otlp
from traces.formats.recognition import ANY_CONTENT, NOT_A_TRACE, Value, ValueReader
from traces.formats.records import Problem, Record
from traces.formats.scanner import as_problem
from traces.formats.textfile import as_utf8
from traces.tree.identity import Source, source_of

_CLAIM = re.compile(
    rb'"schema_version"\s*:\s*"ATIF|"(?:atof_version|scope_category|resource(?:Spans|Logs))"\s*:|"kind"\s*:\s*"Scope'
)
_TRACE_NAME = re.compile(r"(?:^|/)(?:trajectory[^/]*\.json|[^./][^/]*\.at[io]f\.jsonl?)$")
_JSON_LINE = re.compile(rb"^[ \t\r]*[{\[]", re.MULTILINE)
_TAR = slice(257, 262)
_MOST_BAD_LINES = 100_000
_MOST_STRAY_LINES = 100


class FileReader:
    def __init__(self, content: Content) -> None:
        self.content, self.file, self.limits = content, content.file, content.allowance.limits
        self.refusal: Problem | None = None
        """After `read`, why nothing was found."""
        self.meant_as_trace = bool(_TRACE_NAME.search(self.file.path))
        """Whether the refusal is worth telling of a file that was only found in a folder."""

    def read(self) -> Iterator[Value]:
        """Problems are held back until something has been read: a file of the wrong kind has one on every line."""
        held: list[Problem] | None = []
        surplus = 0
        for value in self._values():
            if type(value) is not Problem:
                if held is not None:
                    yield from held
                    held = None
                surplus -= 1
                yield value
                continue
            if held is None:
                yield value
            else:
                held.append(value)
            surplus += 1
            if surplus > (_MOST_BAD_LINES if self.file.named or self.meant_as_trace else _MOST_STRAY_LINES):
                if held is None:
                    yield Problem(None, value.line, "Too many lines could not be read. The rest of the file is left.")
                break
        if held is not None:
            self.refusal = self._reason(held)

    def _reason(self, problems: list[Problem]) -> Problem:
        if self.content.damage:
            return Problem(None, None, self.content.damage)
        past_limit = next((each for each in problems if each.past_limit), None)
        return past_limit or (problems[0] if problems else Problem(None, None, "The file is empty."))

    def _values(self) -> Iterator[Value]:
        try:
            with self.content.open() as stream:
                if otlp.is_protobuf(stream.peek()):
                    self.meant_as_trace = True
                    yield from otlp.read_protobuf_file(stream, self._otlp_source(), self.limits)
                elif stream.peek()[_TAR] == b"ustar":
                    raise Unreadable("This is a tar archive. Unpack it, or use zip.")
                else:
                    text = as_utf8(stream)
                    head = text.peek()
                    is_json = bool(_JSON_LINE.search(head))
                    self.meant_as_trace |= is_json and bool(_CLAIM.search(head))
                    if not is_json and head.strip() and (len(head) < CHUNK // 4 or not self.file.named):
                        raise Unreadable(NOT_A_TRACE)
                    reader = ValueReader(self.limits, cache(self._event_source), cache(self._otlp_source))
                    for value in reader.read(text):
                        is_noise = not is_json and type(value) is Problem and not value.past_limit and value.line == 1
                        yield Problem(None, 1, NOT_A_TRACE) if is_noise else value
        except Unreadable as error:
            yield as_problem(error)
        if self.content.damage:
            yield Problem(None, None, self.content.damage)

    def _event_source(self) -> Source:
        """A digest of the events, however they are laid out, encoded or packed."""
        if self.file.source is not None:
            return self.file.source
        digest = sha256()
        with self.content.open() as stream:
            for value in ValueReader(self.limits, lambda: ANY_CONTENT, lambda: ANY_CONTENT).read(as_utf8(stream)):
                if type(value) is Record:
                    digest.update(dumps(loads(value.body), sort_keys=True))
        return source_of("content", digest.hexdigest())

    def _otlp_source(self) -> Source:
        """OTLP's ids are the same everywhere, so a digest that ignores spaces does for the little that has none."""
        if self.file.source is not None:
            return self.file.source
        digest = sha256()
        with self.content.open() as stream:
            text = stream if otlp.is_protobuf(stream.peek()) else as_utf8(stream)
            while piece := text.read(CHUNK):
                digest.update(piece.translate(None, b" \t\r\n"))
        return source_of("content", digest.hexdigest())
