"""Takes all that a reader finds into the store, in commits short enough for live runs to go on beside it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from traces.formats.records import Problem, ReadItem, Record
from traces.models import Project
from traces.store import sql
from traces.store.writer import Batch, write

BATCH_RECORDS = 4000
BATCH_BYTES = 16 * 2**20
MOST_PROBLEMS = 1000


@dataclass
class Report:
    roots: list[str] = field(default_factory=list)
    """The root key of each trace that the input belongs to, new or not, in time order."""
    added: int = 0
    duplicates: int = 0
    masked: int = 0
    skipped: int = 0
    problems: list[Problem] = field(default_factory=list)
    """The first MOST_PROBLEMS."""
    problem_count: int = 0
    past_limit: bool = False

    def note(self, problem: Problem) -> None:
        self.problem_count += 1
        self.past_limit |= problem.past_limit
        if len(self.problems) < MOST_PROBLEMS:
            self.problems.append(problem)


def roots_holding(project_id: int, keys: Iterable[str]) -> list[str]:
    statement = """SELECT at, id, root FROM traces_trace
        WHERE id IN (SELECT trace_id FROM traces_node WHERE project_id = ? AND key IN ?*)"""
    found = {row for chunk in sql.chunks(keys, 20_000) for row in sql.run(statement, project_id, chunk)}
    return [root for _, _, root in sorted(found)]


def import_items(project: Project, items: Iterable[ReadItem], *, live: bool = False) -> Report:
    report = Report()
    landmarks: set[str] = set()
    pending: list[Record] = []
    size = 0

    def flush() -> None:
        [receipt] = write(project.pk, [Batch(pending)], live=live)
        report.added += receipt.added
        report.duplicates += receipt.duplicates
        report.masked += receipt.masked
        landmarks.update(receipt.landmarks)
        for problem in receipt.problems:
            report.note(problem)

    for item in items:
        if isinstance(item, Record):
            pending.append(item)
            size += len(item.body)
            if len(pending) >= BATCH_RECORDS or size >= BATCH_BYTES:
                flush()
                pending, size = [], 0
        elif isinstance(item, Problem):
            report.note(item)
        else:
            report.skipped += 1
    if pending:
        flush()
    report.roots = roots_holding(project.pk, landmarks)
    return report
