"""Following files and folders as they are written."""

import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from traces.ingest.follow.follower import Follower
from traces.ingest.follow.watching import Watch
from traces.models import Project
from traces.store.report import Report

__all__ = ["Follower", "Watch", "follow"]


def follow(project: Project, paths: Sequence[Path], tell: Callable[[Report], None]) -> None:
    """Read what is there, and then what comes, until Ctrl+C or SIGTERM. `tell` hears of additions and problems."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    follower = Follower(project, paths, tell)
    with suppress(KeyboardInterrupt):
        follower.look()
        with Watch(follower) as watch:
            watch.wait()
