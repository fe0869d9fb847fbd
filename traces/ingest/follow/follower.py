"""Finds what has changed among the followed files, and stores it."""

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from django.conf import settings

from traces.formats.files import InputFile
from traces.formats.folders import files_at
from traces.formats.records import Problem
from traces.ingest.follow.logs import Log
from traces.ingest.follow.rewritten import Rereading, Version
from traces.models import Project
from traces.store import editing
from traces.store.importer import import_items
from traces.store.report import Report

_MOST_NEIGHBOURS = 20
_MOST_TOLD = 10_000
_DRAFT_NAME = re.compile(r"^\.|^tmp\w{8}\b|\.(tmp|temp|part|swp)\b|~$")
"""A document that is about to be renamed into place would otherwise be a trace of its own."""


class Follower:
    """Its state moves on only after a commit, so a look that raises the database's error may be repeated."""

    def __init__(self, project: Project, paths: Sequence[Path], tell: Callable[[Report], None]) -> None:
        self.paths = paths
        self._project, self._tell = project, tell
        self._seen: dict[Path, Version] = {}
        self._logs: dict[tuple[int, int], Log] = {}
        """By inode, which a renamed file keeps."""
        self._roots: dict[Path, list[str]] = {}
        self._told: set[Problem] = set()

    def is_own(self, path: Path) -> bool:
        """Closing the SQLite file anywhere in this process would give up the process's locks on it."""
        return path.resolve().is_relative_to(settings.DATA_DIR.resolve())

    def _report(self, report: Report) -> None:
        """A file that is read again has the same problems again."""
        fresh = [problem for problem in report.problems if problem not in self._told]
        self._told = {*(self._told if len(self._told) < _MOST_TOLD else ()), *fresh}
        if report.added or fresh:
            repeated = len(report.problems) - len(fresh)
            self._tell(replace(report, problems=fresh, problem_count=report.problem_count - repeated))

    def _read_log(self, version: Version) -> bool:
        """False if it is no log."""
        try:
            with version.path.open("rb") as stream:
                known = self._logs.get(version.inode)
                if known and known.is_continued_by(stream):
                    log: Log | None = replace(known, path=version.path)
                else:
                    log = Log.of(version.path, stream, settings.LIMITS)
                if log is None:
                    self._logs.pop(version.inode, None)
                    return False
                report = import_items(self._project, log.read_on(stream, settings.LIMITS), live=True)
        except OSError:  # the reader of whole files will say why
            return False
        if report.added and version.age_seconds > settings.SILENCE_SECONDS:
            editing.release(self._project.pk, report.roots)
        self._logs[version.inode], self._seen[version.path] = log, version
        self._report(report)
        return True

    def _finish_rotated(self, present: Collection[Version]) -> None:
        """A log that was renamed to a name that is not followed may have last lines that were not read."""
        for inode in self._logs.keys() - {version.inode for version in present}:
            for sibling in map(Version.of, self._logs[inode].path.parent.glob("*")):
                if sibling and sibling.inode == inode and not self.is_own(sibling.path):
                    self._read_log(sibling)
            self._logs.pop(inode, None)

    def _with_neighbours(self, changed: list[Version], others: list[Version]) -> set[Version]:
        """A trajectory is read with its sub-agents, images and trial's result, which lie in the folders nearby."""
        within: defaultdict[Path, list[Version]] = defaultdict(list)
        beneath: defaultdict[Path, list[Version]] = defaultdict(list)
        for version in others:
            within[version.path.parent].append(version)
            beneath[version.path.parent.parent].append(version)
        wanted = set(changed)
        for folder in {version.path.parent for version in changed}:
            near = [*within[folder], *within[folder.parent], *beneath[folder]]
            wanted.update(version for version in near if version.path not in self._roots)
            # Among many traces, reading all again for each new one would be quadratic.
            traced = (version for version in near if version.path in self._roots)
            wanted.update(heapq.nlargest(_MOST_NEIGHBOURS, traced, key=lambda version: version.modified))
        # Files that were joined would come apart if one were read without the others.
        roots = {root for version in wanted for root in self._roots.get(version.path, ())}
        return wanted | {version for version in others if not roots.isdisjoint(self._roots.get(version.path, ()))}

    def _present(self) -> dict[Version, InputFile]:
        present, report = {}, Report()
        for path in self.paths:
            try:
                found = list(files_at([path]))
            except FileNotFoundError:  # between a rotation and the next write
                continue
            for file in found:
                if isinstance(file, Problem):
                    report.note(file)
                elif not file.named and _DRAFT_NAME.search(Path(file.name).name):
                    continue
                elif (version := Version.of(Path(file.name))) and not self.is_own(version.path):
                    present[version] = file
        self._report(report)
        return present

    def look_at_logs(self, changed: Collection[Path]) -> bool:
        """Read on in logs that are known, without a walk through the folders. False if anything else has changed."""
        known = {log.path.resolve(): (inode, log.path) for inode, log in self._logs.items()}
        is_all = True
        for path in changed:
            inode, name = known.get(path.resolve(), (None, path))
            version = Version.of(name)
            is_all &= version is not None and version.inode == inode and self._read_log(version)
        return is_all

    def look(self) -> None:
        present = self._present()
        self._finish_rotated(present)
        changed = [each for each in present if self._seen.get(each.path) != each and not self._read_log(each)]
        unsettled: set[Version] = set()
        if changed:
            wanted = self._with_neighbours(changed, [each for each in present if each.inode not in self._logs])
            reading = Rereading(self._project, {each: file for each, file in present.items() if each in wanted})
            self._report(reading.run())
            self._roots |= reading.roots()
            unsettled = reading.unsettled
        self._seen = {version.path: version for version in present if version not in unsettled}
        self._roots = {each.path: self._roots[each.path] for each in present if each.path in self._roots}
