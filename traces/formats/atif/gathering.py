"""Reads the trajectories of one import, with the images and the other trajectories that they refer to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import cast

from traces.formats.atif import forms
from traces.formats.atif.attachments import Companions, media_type, paths_in
from traces.formats.atif.document import Document
from traces.formats.atif.harbor import Trials
from traces.formats.atif.joining import Families, FoundTrajectory
from traces.formats.atif.layout import make_record
from traces.formats.atif.reader import DocumentReader
from traces.formats.inputs import Allowance, Content, InputFile, as_utf8, read_all
from traces.formats.jsontext import parse
from traces.formats.limits import Unreadable
from traces.formats.records import Problem, Record
from traces.formats.scanner import Written, as_problem


class TrajectoryGathering:
    def __init__(self, files: Sequence[InputFile], allowance: Allowance) -> None:
        self.allowance, self.limits = allowance, allowance.limits
        self.trials = Trials(files, self._small_json)
        self.companions = Companions(files)
        self.used = set(self.trials.used)
        self.found: dict[str, FoundTrajectory] = {}

    def _small_json(self, file: InputFile) -> Written | None:
        with suppress(Unreadable), Content(file, self.allowance).open() as stream:
            body = read_all(as_utf8(stream), self.limits, "event_bytes").strip()
            return Written(parse(body, self.limits), body, 1)
        return None

    def read(self, value: object, file: InputFile, number: int) -> Iterator[Record | Problem]:
        document = cast("Document", value)
        trial = self.trials.holding(file.path)
        # Two trials can have the very same trajectory, and are two runs all the same.
        digest = document.digest() + (trial.digest if trial else "")
        source, number = self.allowance.sources.of_document(file, number, digest, document.opening())
        reader = DocumentReader(document, source, number, self.limits)
        yield from reader.read()
        self.found.setdefault(
            reader.trajectory.root, FoundTrajectory(reader.trajectory, file.path, trial.folder if trial else None)
        )
        wanted = dict.fromkeys((key, path) for key, content in reader.contents for path in paths_in(content))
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

    def finish(self) -> Iterator[Record]:
        families = Families(list(self.found.values()))
        yield from families.records()
        tops: defaultdict[str | None, list[FoundTrajectory]] = defaultdict(list)
        for each in self.found.values():
            if families.top(each) is each:
                tops[each.trial].append(each)
        for folder, trial in self.trials.by_folder.items():
            yield from trial.records(tops[folder])
