"""Tells what each JSON value in a file is: an event, a trajectory, an OTLP request, or a wrapper of those."""

import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import chain

from traces.formats.atif.document import Document, check_version, claims_atif, is_step
from traces.formats.atof.events import event_record, time_doubt
from traces.formats.atof.lines import read_lines
from traces.formats.inputs import read_all
from traces.formats.jsontext import check_depth
from traces.formats.limits import Limits, Unreadable
from traces.formats.otlp import requests as otlp
from traces.formats.records import Problem, Record
from traces.formats.scanner import Scanner, Written, as_problem
from traces.formats.textfile import bounded_lines, is_spread
from traces.tree.identity import Source, source_of

Value = Record | Problem | Document

NOT_A_TRACE = "Not a trace: it is neither ATOF, ATIF nor OTLP."
ANY_CONTENT = source_of("content", "")
"""The source of an event whose ids are UUIDs, and so mean the same whatever file they are in."""

_WRAPPED = re.compile(r'"(?:steps|atof_version)"')
_MOST_WRAPPERS = 4


def _needs_source(record: Record) -> bool:
    """Derived keys are version 8 UUIDs."""
    parent = record.facts and record.facts.parent
    return not parent or parent[14] == "8" or record.key[14] == "8"


class ValueReader:
    def __init__(self, limits: Limits, event_source: Callable[[], Source], otlp_source: Callable[[], Source]) -> None:
        """The sources take a pass over the file, so they are asked for only when something depends on them."""
        self.limits, self.event_source, self.otlp_source = limits, event_source, otlp_source
        self._saw_event = False
        self._open: Document | None = None
        """A header line, and the step lines that have followed it."""
        self._open_size = 0

    def read(self, stream: io.BufferedReader) -> Iterator[Value]:
        """`stream` is in UTF-8. Raises Unreadable."""
        overlong: list[Problem] = []
        try:
            if is_spread(stream.peek()):
                yield from self._text(read_all(stream, self.limits, "document_bytes"), 1)
            else:
                yield from self._lines(bounded_lines(stream, self.limits, overlong))
        except Unreadable as error:
            overlong.append(as_problem(error))
        yield from self._close()
        yield from overlong

    def _lines(self, lines: Iterator[bytes]) -> Iterator[Value]:
        for number, line in enumerate(lines, 1):
            if line and not line.isspace():
                yield from self._text(line.rstrip(b"\r\n"), number)
            if self._saw_event:
                yield from self._events(lines, number + 1)
                return

    def _events(self, lines: Iterator[bytes], first_line: int) -> Iterator[Value]:
        """The fast way, for the rest of a file of events."""
        for item in read_lines(lines, ANY_CONTENT, self.limits, None, first_line):
            if type(item) is Record and _needs_source(item):
                rest = chain([item.body], lines)
                yield from read_lines(rest, self.event_source(), self.limits, None, item.line or 1)
                return
            yield item

    def _text(self, data: bytes, line: int) -> Iterator[Value]:
        try:
            scanner = Scanner(data.decode(), line)
        except UnicodeDecodeError as error:
            if error.end < len(data) or "end of data" not in error.reason:
                column = error.start - data.rfind(b"\n", 0, error.start)
                line += data.count(b"\n", 0, error.start)
                yield Problem(None, line, f"Not UTF-8 at line {line}, byte {column}. Save the file as UTF-8.")
                return
            scanner = Scanner(data[: error.start].decode(), line)  # cut off within a character
        del data
        try:
            while scanner.peek():
                yield from self._value(scanner, 0, wrapped=False)
        except json.JSONDecodeError as error:
            yield Problem(None, *scanner.fault(error))
        except RecursionError:
            yield as_problem(self.limits.past("json_depth", "The nesting of JSON"), scanner.line)

    def _value(self, scanner: Scanner, depth: int, *, wrapped: bool, listed: bool = False) -> Iterator[Value]:
        """Within a wrapper, what is no trace is the wrapper's own business, and no problem."""
        opener, line = scanner.peek(), scanner.line
        try:
            if opener == "[" and depth < _MOST_WRAPPERS:
                for _ in scanner.items():
                    yield from self._value(scanner, depth + 1, wrapped=wrapped, listed=True)
            elif opener == "{":
                yield from self._object(scanner, depth, wrapped=wrapped, listed=listed)
            else:
                scanner.take()
                if not wrapped and (listed or not scanner.peek()):
                    raise Unreadable(NOT_A_TRACE)
        except Unreadable as error:
            yield as_problem(error, line)

    def _object(self, scanner: Scanner, depth: int, *, wrapped: bool, listed: bool) -> Iterator[Value]:
        document, start = Document(scanner.line), scanner.offset
        try:
            document.fill(scanner)
        except json.JSONDecodeError as error:
            if scanner.is_cut_off(error):
                yield from self._salvage(scanner, document, start, depth)
            raise
        value = document.header
        is_event = "kind" in value and ("uuid" in value or "name" in value)
        if document.is_trajectory:
            yield from self._close()
            check_version(value)
            if scanner.offset - start > self.limits.document_bytes:
                raise self.limits.past("document_bytes", "The size of a trajectory")
            yield document
        elif otlp.is_request(value):
            yield from otlp.read_json(value, self.otlp_source(), self.limits, None, document.line)
        elif self._open and (is_step(value) or "final_metrics" in value):
            self._continue(self._open, document, scanner.text[start : scanner.offset].encode())
        elif claims_atif(value) and not wrapped and not self._holds_traces(scanner, start):
            yield from self._close()
            check_version(value)
            self._open, self._open_size = document, 0
        elif (is_event or "atof_version" in value) and (listed or not wrapped):
            yield from self._event(Written(value, scanner.text[start : scanner.offset].encode(), document.line))
        else:
            found = False
            for each in self._unwrap(scanner, start, depth):
                found = True
                yield each
            if not found and not wrapped:
                self._refuse(document)

    def _holds_traces(self, scanner: Scanner, start: int) -> bool:
        return bool(_WRAPPED.search(scanner.text, start, scanner.offset))

    def _unwrap(self, scanner: Scanner, start: int, depth: int) -> Iterator[Value]:
        if depth < _MOST_WRAPPERS and self._holds_traces(scanner, start):
            scanner.offset = start
            for _ in scanner.members():
                yield from self._value(scanner, depth + 1, wrapped=True)

    def _salvage(self, scanner: Scanner, document: Document, start: int, depth: int) -> Iterator[Value]:
        if not document.is_trajectory:
            scanner.offset = len(scanner.text)
            yield from self._unwrap(scanner, start, depth)
        elif document.steps or document.events:
            try:
                check_version(document.header)
            except Unreadable as error:
                yield as_problem(error, document.line)
            else:
                document.cut_off = True
                yield document

    def _refuse(self, document: Document) -> None:
        value = document.header
        if claims_atif(value):
            check_version(value)
            raise Unreadable("The ATIF trajectory has no list of steps.")
        if is_step(value):
            raise Unreadable("An ATIF step, with no header line before it.")
        if "uuid" in value or any(type(each) is dict and "atof_version" in each for each in value.values()):
            event_record(value, b"", ANY_CONTENT, self.limits)
        raise Unreadable(NOT_A_TRACE)

    def _event(self, event: Written) -> Iterator[Value]:
        if event.body.count(b"{") + event.body.count(b"[") > self.limits.json_depth:
            check_depth(event.value, self.limits)
        record = event_record(event.value, event.body, ANY_CONTENT, self.limits)
        if _needs_source(record):
            record = event_record(event.value, event.body, self.event_source(), self.limits)
        record.line, self._saw_event = event.line, True
        yield record
        if doubt := time_doubt(event.value):
            yield Problem(None, event.line, doubt)

    def _continue(self, header: Document, part: Document, body: bytes) -> None:
        self._open_size += len(body)
        if self._open_size > self.limits.document_bytes:
            raise self.limits.past("document_bytes", "The size of a trajectory")
        if is_step(part.header):
            header.steps.append(Written(part.header, body, part.line))
        else:
            header.header |= part.header
            header.written |= part.written

    def _close(self) -> Iterator[Value]:
        document, self._open = self._open, None
        if document:
            yield document if document.steps else Problem(None, document.line, "The ATIF trajectory has no steps.")
