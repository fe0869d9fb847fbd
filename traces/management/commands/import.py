import json
import shutil
import sys
import tempfile
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
from django.conf import settings
from django.core.management import CommandError

from traces.api import present
from traces.formats.door import NO_TRACES, InputFile, read_files
from traces.formats.folders import files_at
from traces.formats.records import Problem
from traces.management.base import WRONG_CALL, StoreCommand
from traces.management.progress import with_progress
from traces.management.projects import project_made_if_new
from traces.management.terminal import harmless
from traces.models import Project
from traces.store.importer import Report, import_findings

_MOST_LINKS = 20


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _summary(report: Report) -> str:
    clauses = [f"{_count(report.added, 'record')} added", f"{report.duplicates:,} already there"]
    if report.masked:
        clauses.append(f"{_count(report.masked, 'credential')} masked")
    if report.skipped:
        clauses.append(f"{_count(report.skipped, 'other file')} passed over")
    if report.problem_count:
        clauses.append(_count(report.problem_count, "problem"))
    return f"{_count(len(report.roots), 'trace')}: {', '.join(clauses)}."


class Command(StoreCommand):
    help = "Import ATOF, ATIF and OTLP files, folders and archives. Exits 0 if all was read, and 1 after any problem."
    origin = "http://127.0.0.1:8417"
    """Where links lead, unless the site has a public URL."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths", nargs="+", metavar="PATH", type=Path, help="a file or a folder; - is standard input"
        )
        parser.add_argument("--follow", action="store_true", help="go on reading as the files grow, until Ctrl+C")
        parser.add_argument("--json", action="store_true", help="print the report as the API gives it")
        parser.add_argument("--project", metavar="NAME", help="the project to import into, which is made if it is new")

    def handle(self, *args: Any, paths: list[Path], follow: bool, **options: Any) -> None:
        paths = list(map(Path, paths))
        for path in paths:
            if not path.exists() and (follow or path != Path("-")):
                raise CommandError(f"There is no file or folder {harmless(str(path))}.", returncode=WRONG_CALL)
        project = project_made_if_new(options["project"], self.stderr)
        tell = self.print_json if options["json"] else self.print_text
        if follow:
            from traces.ingest.follow import follow as follow_paths

            follow_paths(project, paths, lambda report: tell(project, report))
            return
        report = self.read(project, paths)
        tell(project, report)
        if report.problem_count:
            raise SystemExit(1)

    def read(self, project: Project, paths: list[Path]) -> Report:
        with ExitStack() as stack:
            files: list[InputFile | Problem] = []
            for path in paths:
                is_pipe = not path.is_dir() and not path.is_file()
                files += [self.spooled(path, stack)] if is_pipe else files_at([path], settings.DATA_DIR)
            shown = stack.enter_context(with_progress(files))
            report = import_findings(project, read_files(shown, settings.LIMITS))
        if not report.roots and not report.problem_count:
            report.note(NO_TRACES)
        return report

    def spooled(self, path: Path, stack: ExitStack) -> InputFile:
        """A pipe can be read only once, and a file may be read twice."""
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "input")
        with copy.open("wb") as target:
            shutil.copyfileobj(sys.stdin.buffer if path == Path("-") else stack.enter_context(path.open("rb")), target)
        return InputFile(name=str(path), open=lambda: copy.open("rb"), size=copy.stat().st_size)

    def print_json(self, project: Project, report: Report) -> None:
        self.stdout.write(json.dumps(msgspec.to_builtins(present.import_report(project, report))))
        self.stdout.flush()

    def print_text(self, project: Project, report: Report) -> None:
        for problem in report.problems:
            place = ":".join(str(part) for part in (problem.file, problem.line) if part)
            self.stderr.write(harmless(f"{place}: {problem.message}" if place else problem.message), str)
        if unlisted := report.problem_count - len(report.problems):
            self.stderr.write(f"... and {_count(unlisted, 'more problem')}.", str)
        links = present.import_report(project, report).traces
        origin = settings.PUBLIC_URL or self.origin
        lines = [_summary(report), *(origin + link.url for link in links[:_MOST_LINKS])]
        if len(links) > _MOST_LINKS:
            lines.append(f"... and {len(links) - _MOST_LINKS:,} more. --json lists them all.")
        self.stdout.write("\n".join(lines))
        self.stdout.flush()
