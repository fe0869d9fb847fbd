"""What came of taking some input: one commit, one request, or a whole import."""

from dataclasses import dataclass, field

from traces.formats.records import Problem

MOST_PROBLEMS = 1000


@dataclass
class Report:
    added: int = 0
    duplicates: int = 0
    masked: int = 0
    discarded: int = 0
    """Records of a deleted trace."""
    failed: int = 0
    """Records that were read, and that the writer failed on. Each is also a problem."""
    skipped: int = 0
    problems: list[Problem] = field(default_factory=list)
    """The first MOST_PROBLEMS."""
    problem_count: int = 0
    past_limit: bool = False
    landmarks: set[str] = field(default_factory=set)
    """Keys that lead to every trace that the records are in, also after later merges."""
    roots: list[str] = field(default_factory=list)
    """Once an import has ended, the root key of each trace that its input belongs to, new or not, in time order."""

    @property
    def taken(self) -> int:
        return self.added + self.duplicates

    def note(self, problem: Problem) -> None:
        self.problem_count += 1
        self.past_limit |= problem.past_limit
        if len(self.problems) < MOST_PROBLEMS:
            self.problems.append(problem)

    def add(self, later: "Report") -> None:
        """Take in the report of a further part of the same input."""
        self.added += later.added
        self.duplicates += later.duplicates
        self.masked += later.masked
        self.discarded += later.discarded
        self.failed += later.failed
        self.skipped += later.skipped
        self.landmarks |= later.landmarks
        for problem in later.problems:
            self.note(problem)
        self.problem_count += later.problem_count - len(later.problems)
        self.past_limit |= later.past_limit
