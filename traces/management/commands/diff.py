import json
import re
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Final

import msgspec
from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import Error

from relay_web.saving import tidy_when_stopped
from traces.formats.files import read_files
from traces.formats.folders import files_at
from traces.management.base import WRONG_CALL, StoreCommand, migrate
from traces.management.diff_report import DiffReport, Found, as_lines
from traces.management.importing import print_problems
from traces.management.terminal import harmless
from traces.models import Project
from traces.store import comparing, sql
from traces.store.subjects import NotFound, Subject, trace_subject
from traces.store.temporary import TemporaryStore, temporary_store
from traces.tree.compare.content import changes_between, field_pattern
from traces.tree.compare.trees import ComparedRun, Pair, align, first_divergence
from traces.tree.identity import split_address
from traces.tree.nodes import Json, Node

_MOST_FIELDS: Final = 1000
_PAIRS_AT_ONCE: Final = 100


@dataclass
class Side:
    subject: Subject
    store: Callable[[], AbstractContextManager[None]]
    """Makes the store that holds it the one in use."""

    def contents(self, nodes: Sequence[Node | None], ignored: re.Pattern[str] | None) -> dict[int, dict[str, Json]]:
        with self.store():
            return {
                node.id: content for node, content in comparing.contents(self.subject, filter(None, nodes), ignored)
            }


def _refusal(message: str) -> CommandError:
    return CommandError(harmless(message), returncode=WRONG_CALL)


def _found(
    pairs: list[Pair], sides: list[Side], runs: list[ComparedRun], ignored: re.Pattern[str] | None
) -> Iterator[Found]:
    for chunk in sql.chunks(pairs, _PAIRS_AT_ONCE):
        ours = sides[0].contents([pair.a for pair in chunk], ignored)
        theirs = sides[1].contents([pair.b for pair in chunk], ignored)
        for pair in chunk:
            changes = changes_between(ours[pair.a.id] if pair.a else None, theirs[pair.b.id] if pair.b else None)
            yield Found(
                changes=pair.differences,
                kind=pair.node.kind,
                path=runs[1 if pair.b else 0].path(pair.node),
                from_path=runs[0].path(pair.a) if pair.a and "moved" in pair.differences else None,
                a=pair.a.key if pair.a else None,
                b=pair.b.key if pair.b else None,
                fields=list(islice(changes, _MOST_FIELDS)),
            )


class Command(BaseCommand):
    help = "Compare two runs, times and ids aside. Exits 0 if they are alike, 1 if they differ, and 2 on a wrong call."
    requires_system_checks = []
    suppressed_base_arguments = StoreCommand.suppressed_base_arguments

    def add_arguments(self, parser: ArgumentParser) -> None:
        for name in ("a", "b"):
            parser.add_argument(name, metavar=name.upper(), help="a trace's id, or a file or folder, which is not kept")
        parser.add_argument("--marks-only", action="store_true", help="report only how the marks differ")
        parser.add_argument(
            "--ignore", action="append", default=[], metavar="NAME", help="leave out nodes so named; * is a wildcard"
        )
        parser.add_argument(
            "--ignore-field", action="append", default=[], metavar="PATH", help="leave out a field, such as data.nonce"
        )
        parser.add_argument("--with-quiet", action="store_true", help="compare the quiet names too, such as llm.chunk")
        parser.add_argument("--json", action="store_true", help="print the differences as JSON, with whole values")

    def handle(self, *args: Any, a: str, b: str, marks_only: bool, **options: Any) -> None:
        quiet = () if options["with_quiet"] else settings.QUIET_NAMES
        fields = field_pattern(options["ignore_field"])

        @cache
        def ignored(name: str) -> bool:
            return name in quiet or any(name == each or fnmatchcase(name, each) for each in options["ignore"])

        try:
            with tidy_when_stopped(), ExitStack() as self.resources:
                report = self.compare([self.side("a", a), self.side("b", b)], ignored, fields, marks_only)
        except (Error, OSError) as error:  # 1 would tell a script that the runs differ
            raise _refusal(f"The runs could not be read: {error}") from error
        if options["json"]:
            self.stdout.write(json.dumps(msgspec.to_builtins(report)))
        else:
            self.stdout.write("\n".join(as_lines(report, "mark" if marks_only else "node")))
        if not report.equal:
            raise SystemExit(1)

    @cached_property
    def temporary(self) -> TemporaryStore:
        return self.resources.enter_context(temporary_store())

    def side(self, label: str, given: str) -> Side:
        path = Path(given)
        if given and path.exists():
            subject, report = self.temporary.take(label, read_files(list(files_at([path])), settings.LIMITS))
            print_problems(self, report)
            if not subject.traces:
                raise _refusal(f"There is no trace in {given}.")
            return Side(subject, self.temporary.in_use)
        if split_address(given) is None:
            raise _refusal(f"{given} is neither a file nor the id of a trace.")
        migrate()
        try:
            return Side(trace_subject(Project.objects.all(), given), nullcontext)
        except NotFound:
            raise _refusal(f"There is no trace {given} in the store.") from None

    def compare(
        self, sides: list[Side], ignored: Callable[[str], bool], fields: re.Pattern[str] | None, marks_only: bool
    ) -> DiffReport:
        runs = []
        for side in sides:
            with side.store():
                runs.append(comparing.run_of(side.subject, ignored, fields, marks_only=marks_only))
        pairs = align(*runs, marks_only=marks_only)
        first = first_divergence(pairs)
        differing = [pair for pair in pairs if pair.differences]
        return DiffReport(
            equal=not differing,
            compared=sum(pair.node.kind == "mark" or not marks_only for pair in pairs),
            first_divergence=None if first is None else sum(bool(pair.differences) for pair in pairs[:first]),
            differences=list(_found(differing, sides, runs, fields)),
        )
