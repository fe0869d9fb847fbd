"""The thread that parses live events and commits them, all that are waiting together."""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from django.db import InterfaceError, OperationalError

from traces.formats.records import Problem, ReadItem, Record
from traces.models import Project
from traces.store.importer import store_batches
from traces.store.report import Report
from traces.store.subjects import NotFound
from traces.store.threads import DatabaseThreads, LoopWriter
from traces.store.writer import Batch

GROUP_BYTES = 2 * 2**20
"""Enough to spread a commit's cost, and little enough that a burst delays nobody else for long."""
AT_ONCE_BYTES = 64 * 2**10
_log = logging.getLogger(__name__)


@dataclass
class Submission:
    project_id: int
    read: Callable[[], Iterable[ReadItem]]
    """Runs in the thread, and again if the database was away."""
    size: int
    awaited: bool = False
    """Its producer sends nothing more until it is answered."""


Outcome = Report | Exception
Result = TypeVar("Result")


async def run_afresh(thread: DatabaseThreads, work: Callable[..., Result], *arguments: object) -> Result:
    """A kept connection fails once after the database has restarted. That is no reason to refuse a producer."""
    try:
        return await thread.run(work, *arguments)
    except (OperationalError, InterfaceError):
        return await thread.run(work, *arguments)


def commit_group(group: Sequence[Submission]) -> list[Outcome]:
    """An outcome for each submission. Raises only if the database is away."""
    outcomes: dict[int, Outcome] = {}
    by_project: defaultdict[int, dict[int, list[ReadItem]]] = defaultdict(dict)
    for index, submission in enumerate(group):
        try:
            items = list(submission.read())
            by_project[submission.project_id][index] = items
        except Exception as error:
            outcomes[index] = error
    for project_id, found in by_project.items():
        batches = [[each for each in items if type(each) is Record] for items in found.values()]
        try:
            receipts = store_batches(project_id, list(map(Batch, batches)), live=True)
        except Project.DoesNotExist as error:
            outcomes.update(dict.fromkeys(found, NotFound(str(error))))
            continue
        for (index, items), receipt in zip(found.items(), receipts, strict=True):
            for problem in (each for each in items if type(each) is Problem):
                receipt.note(problem)
            outcomes[index] = receipt
    return [outcomes[index] for index in range(len(group))]


class Committer:
    """Use it from the server's loop. Each connection has one submission waiting at most, so they take turns."""

    def __init__(self) -> None:
        self.thread = DatabaseThreads("ingest")
        self._in_loop = LoopWriter()
        self._waiting: deque[tuple[Submission, asyncio.Future[Outcome]]] = deque()
        self._task: asyncio.Task[None] | None = None
        self._is_away = False

    async def submit(self, submission: Submission) -> Report:
        """Returns after the commit. Raises NotFound if the project has gone, or the database's error."""
        outcome = self._at_once(submission) or await self._in_turn(submission)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _at_once(self, submission: Submission) -> Outcome | None:
        is_idle = (self._task is None or self._task.done()) and not self._is_away
        if submission.awaited and submission.size <= AT_ONCE_BYTES and is_idle:
            return self._in_loop.attempt(lambda: commit_group([submission])[0])
        return None

    def _in_turn(self, submission: Submission) -> asyncio.Future[Outcome]:
        result: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._waiting.append((submission, result))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work())
        return result

    async def _commit(self, group: Sequence[Submission]) -> Sequence[Outcome]:
        try:
            outcomes = await run_afresh(self.thread, commit_group, group)
        except Exception as error:
            if not self._is_away:
                _log.error("Events cannot be stored, and producers are held back or refused: %s", error)
            self._is_away = True
            return [error] * len(group)
        if self._is_away:
            _log.warning("Events are being stored again.")
        self._is_away = False
        return outcomes

    async def _work(self) -> None:
        while self._waiting:
            taken, size = [], 0
            while self._waiting and size < GROUP_BYTES:
                taken.append(self._waiting.popleft())
                size += taken[-1][0].size
            outcomes = await self._commit([submission for submission, _ in taken])
            for (_, result), outcome in zip(taken, outcomes, strict=True):
                if not result.done():
                    result.set_result(outcome)


committer = Committer()
