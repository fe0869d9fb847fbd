"""The one way in for files. Formats are told by content, and files that come together are read together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import islice

from msgspec.structs import replace

from traces.formats.archives import Archives
from traces.formats.atif import forms
from traces.formats.atif.attachments import Companions, media_type, paths_in
from traces.formats.atif.document import Document
from traces.formats.atif.harbor import Trials
from traces.formats.atif.joining import Families, FoundTrajectory
from traces.formats.atif.layout import make_record
from traces.formats.atif.reader import DocumentReader
from traces.formats.inputs import Allowance, Content, InputFile, read_all
from traces.formats.jsontext import parse
from traces.formats.limits import Limits, Unreadable
from traces.formats.onefile import FileReader
from traces.formats.records import Problem, ReadItem, Record, Skipped
from traces.formats.scanner import Written, as_problem
from traces.formats.textfile import as_utf8
from traces.tree.identity import source_of

__all__ = ["NO_TRACES", "InputFile", "read_files"]

NO_TRACES = Problem(None, None, "No file here is a trace in ATOF, ATIF or OTLP.")
"""For an import that found neither a record nor a problem."""


class _Import:
    def __init__(self, files: Sequence[InputFile], allowance: Allowance) -> None:
        self.files, self.allowance, self.limits = files, allowance, allowance.limits
        self.trials = Trials(files, self._small_json)
        self.companions = Companions(files)
        self.used = set(self.trials.used)
        """Files that are no traces, and part of one."""
        self.found: dict[str, FoundTrajectory] = {}

    def _small_json(self, file: InputFile) -> Written | None:
        with suppress(Unreadable), Content(file, self.allowance).open() as stream:
            body = read_all(as_utf8(stream), self.limits, "event_bytes").strip()
            return Written(parse(body, self.limits), body, 1)
        return None

    def read(self) -> Iterator[ReadItem]:
        refused: list[FileReader] = []
        for file in self.files:
            if file not in self.trials.used:
                reader = FileReader(Content(file, self.allowance))
                for item in self._items(reader):
                    if isinstance(item, Record):
                        item.file = file.name
                        yield item
                    else:
                        yield replace(item, file=file.name)
                if reader.refusal:
                    reader.meant_as_trace |= self.allowance.is_spent
                    refused.append(reader)
                if self.allowance.is_spent:
                    break
        yield from self._join()
        for reader in refused:
            if reader.refusal and reader.file not in self.used:
                is_told = reader.meant_as_trace or (reader.file.named and not self.trials.holding(reader.file.path))
                yield replace(reader.refusal, file=reader.file.name) if is_told else Skipped(reader.file.name)

    def _items(self, reader: FileReader) -> Iterator[Record | Problem]:
        number = 0
        for value in reader.read():
            if not isinstance(value, Document):
                yield value
                continue
            try:
                yield from self._document(value, reader.file, number)
            except Unreadable as error:
                yield as_problem(error, value.line)
            number += 1

    def _document(self, document: Document, file: InputFile, number: int) -> Iterator[Record | Problem]:
        trial, source = self.trials.holding(file.path), file.source
        if source is None:
            # Two trials can have the very same trajectory, and are two runs all the same.
            source, number = source_of("content", document.digest() + (trial.digest if trial else "")), 0
        reader = DocumentReader(document, source, number, self.limits)
        yield from reader.read()
        self.found.setdefault(
            reader.trajectory.root, FoundTrajectory(reader.trajectory, file.path, trial.folder if trial else None)
        )
        wanted = dict.fromkeys((key, path) for key, value in reader.contents for path in paths_in(value))
        for key, path in wanted:
            if companion := self.companions.find(file, path):
                yield from self._attachment(companion, make_record(key, forms.ATTACHMENT, b"", source, path))

    def _attachment(self, file: InputFile, record: Record) -> Iterator[Record | Problem]:
        try:
            with Content(file, self.allowance).open() as stream:
                if media_type(stream.peek()) is None:
                    return
                self.used.add(file)
                record.body = read_all(stream, self.limits, "event_bytes")
        except Unreadable as error:
            yield as_problem(type(error)(f"The attachment {file.name}: {error}"))
            return
        # Each node that shows a file keeps a copy, so each copy counts.
        self.allowance.charge(len(record.body))
        yield record

    def _join(self) -> Iterator[Record]:
        families = Families(list(self.found.values()))
        yield from families.records()
        tops: defaultdict[str | None, list[FoundTrajectory]] = defaultdict(list)
        for each in self.found.values():
            if families.top(each) is each:
                tops[each.trial].append(each)
        for folder, trial in self.trials.by_folder.items():
            yield from trial.records(tops[folder])


def read_files(files: Iterable[InputFile | Problem], limits: Limits) -> Iterator[ReadItem]:
    """All that the files hold."""
    given = list(islice(files, limits.archive_files + 1))
    if len(given) > limits.archive_files:
        yield as_problem(limits.past("archive_files", "The number of files"))
        return
    yield from (each for each in given if isinstance(each, Problem))
    with ExitStack() as stack:
        allowance = Allowance(limits)
        plain = []
        for each in Archives(allowance, stack).expand(each for each in given if isinstance(each, InputFile)):
            if isinstance(each, InputFile):
                plain.append(each)
            else:
                yield each
        if not allowance.is_spent:
            yield from _Import(plain, allowance).read()
