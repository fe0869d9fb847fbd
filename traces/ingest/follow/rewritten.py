"""Followed files that are read whole at each change: trajectories, OTLP files, archives."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from django.conf import settings

from traces.formats.files import InputFile, read_files
from traces.formats.forms import FORMS
from traces.formats.jsontext import is_json
from traces.formats.records import Problem, ReadItem, Record
from traces.models import Project
from traces.store.importer import import_items, roots_holding, store_batches
from traces.store.report import Report
from traces.store.writer import Batch
from traces.tree.identity import Source, source_of

SETTLE_SECONDS = 2.0
"""A broken file that has not changed for this long is no longer taken for one that is being written."""
_MOST_HELD = 20_000


@dataclass(frozen=True)
class Version:
    """A file as a look at its folder found it."""

    path: Path
    inode: tuple[int, int]
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> "Version | None":
        try:
            status = path.stat()
        except OSError:
            return None
        return cls(path, (status.st_dev, status.st_ino), status.st_size, status.st_mtime_ns)

    @cached_property
    def source(self) -> Source:
        return source_of("path", str(self.path.resolve()))

    @property
    def age_seconds(self) -> float:
        return abs(time.time() - self.modified / 1e9)


def _is_whole(version: Version) -> bool:
    try:
        text = version.path.read_bytes() if version.size <= settings.LIMITS.document_bytes else b""
    except OSError:
        return False
    lines = [line for line in text.removeprefix(b"\xef\xbb\xbf").split(b"\n") if line.strip()]
    return bool(lines) and (is_json(b"\n".join(lines)) or all(map(is_json, lines)))


class Rereading:
    """One reading of files that may refer to each other. Each document takes the place of its earlier version."""

    def __init__(self, project: Project, files: Mapping[Version, InputFile]) -> None:
        self.unsettled: set[Version] = set()
        """Caught in the middle of a write, and to be read again."""
        self._first_keys: dict[Path, str] = {}
        self._project, self._files = project, files
        self._by_source = {version.source: version for version in files}
        self._by_name = {file.name: version for version, file in files.items()}
        self._problems: defaultdict[Version, list[Problem]] = defaultdict(list)
        self._held: defaultdict[Source, list[Record]] = defaultdict(list)
        self._written: set[Source] = set()
        self._added = 0

    def _is_sound(self, version: Version) -> bool:
        """Whether what was read is the whole of one version."""
        has_changed = Version.of(version.path) != version
        is_sound = not has_changed and (version not in self._problems or _is_whole(version))
        if has_changed or (not is_sound and version.age_seconds < SETTLE_SECONDS):
            self.unsettled.add(version)
        return is_sound

    def _write_held(self) -> None:
        whole: list[Record] = []
        further: list[Record] = []
        for source, records in self._held.items():
            version = self._by_source.get(source)
            if source not in self._written and (version is None or self._is_sound(version)):
                whole += records
            elif version in self.unsettled:
                continue
            elif source in self._written or not roots_holding(self._project.pk, {record.key for record in records}):
                further += records  # the part of a broken file is better than nothing, but not than an earlier whole
            else:
                continue
            self._written.add(source)
        self._held.clear()
        if batches := [batch for batch in (Batch(whole, replaces=True), Batch(further)) if batch.records]:
            self._added += sum(report.added for report in store_batches(self._project.pk, batches, live=True))

    def _lasting(self) -> Iterator[ReadItem]:
        """Yields the events that are the same in every version. The other records are held until their file ends."""
        files = [replace(file, source=version.source) for version, file in self._files.items()]
        count = 0
        for item in read_files(files, settings.LIMITS):
            if isinstance(item, Problem) and item.file in self._by_name:
                self._problems[self._by_name[item.file]].append(item)
                continue
            if isinstance(item, Record) and item.source in self._by_source:
                self._first_keys.setdefault(self._by_source[item.source].path, item.key)
            if not isinstance(item, Record) or FORMS[item.form].unique:
                yield item
                continue
            if count > _MOST_HELD and item.source not in self._held:
                self._write_held()
                count = 0
            self._held[item.source].append(item)
            count += 1

    def roots(self) -> dict[Path, list[str]]:
        """After `run`: each file that held any record, with its trace's root unless that trace was deleted."""
        return {path: roots_holding(self._project.pk, [key]) for path, key in self._first_keys.items()}

    def run(self) -> Report:
        report = import_items(self._project, self._lasting(), live=True)
        self._write_held()
        report.added += self._added
        for version, problems in self._problems.items():
            self._is_sound(version)
            for problem in problems if version not in self.unsettled else ():
                report.note(problem)
        return report
