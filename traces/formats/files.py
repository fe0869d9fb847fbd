"""The one way in for files. Formats are told by content, and files that come together are read together."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice

from msgspec.structs import replace

from traces.formats.archives import Archives
from traces.formats.contract import Deferred
from traces.formats.inputs import Allowance, Content, InputFile
from traces.formats.limits import Limits, Unreadable
from traces.formats.onefile import FileReader
from traces.formats.records import Problem, ReadItem, Record, Skipped
from traces.formats.registry import FORMATS, titles
from traces.formats.scanner import as_problem
from traces.formats.sources import Sources

__all__ = ["NO_TRACES", "InputFile", "read_files"]

NO_TRACES = Problem(None, None, f"No file here is a trace in {titles('or')}.")
"""For an import that found neither a record nor a problem."""


class _Import:
    def __init__(self, files: Sequence[InputFile], allowance: Allowance) -> None:
        self.files, self.allowance = files, allowance
        self.gatherings = {each.name: each.gathering(files, allowance) for each in FORMATS if each.gathering}

    def _is_used(self, file: InputFile) -> bool:
        return any(file in each.used for each in self.gatherings.values())

    def read(self) -> Iterator[ReadItem]:
        refused: list[FileReader] = []
        for file in self.files:
            if not self._is_used(file):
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
        for gathering in self.gatherings.values():
            yield from gathering.finish()
        for reader in refused:
            if reader.refusal and not self._is_used(reader.file):
                is_told = reader.meant_as_trace or reader.file.named
                yield replace(reader.refusal, file=reader.file.name) if is_told else Skipped(reader.file.name)

    def _items(self, reader: FileReader) -> Iterator[Record | Problem]:
        number = 0
        for item in reader.read():
            if not isinstance(item, Deferred):
                yield item
                continue
            try:
                yield from self.gatherings[item.format].read(item.value, reader.file, number)
            except Unreadable as error:
                yield as_problem(error, item.line)
            number += 1


def read_files(
    files: Iterable[InputFile | Problem], limits: Limits, sources: Sources | None = None
) -> Iterator[ReadItem]:
    """All that the files hold."""
    given = list(islice(files, limits.archive_files + 1))
    if len(given) > limits.archive_files:
        yield as_problem(limits.past("archive_files", "The number of files"))
        return
    yield from (each for each in given if isinstance(each, Problem))
    with ExitStack() as stack:
        allowance = Allowance(limits, sources or Sources())
        plain = []
        for each in Archives(allowance, stack).expand(each for each in given if isinstance(each, InputFile)):
            if isinstance(each, InputFile):
                plain.append(each)
            else:
                yield each
        if not allowance.is_spent:
            yield from _Import(plain, allowance).read()
