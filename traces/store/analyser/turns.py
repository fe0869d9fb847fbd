"""How analysers keep out of each other's way, and out of the writers'."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import connection
from filelock import FileLock

from traces.store import sql

QUEUE = 0
"""What `claimed` takes in place of a trace's id, for the turn to choose from all traces."""

_CLAIMS = 2**62
"""Keeps these advisory locks apart from others."""
_QUIET_SECONDS = 0.008
_PATIENCE_SECONDS = 0.5


@contextmanager
def claimed(trace_id: int) -> Iterator[None]:
    """Waits for any other thread or process that has the claim, which a kill frees. It only spares double work."""
    if not sql.is_sqlite():
        with sql.alone_among_machines(_CLAIMS + trace_id):
            yield
        return
    path = settings.DATA_DIR / f"analyser-{trace_id}.lock"
    with FileLock(path).acquire(poll_interval=_QUIET_SECONDS / 2):
        yield
    if trace_id != QUEUE:
        with suppress(OSError):
            path.unlink()


def give_way() -> None:
    """Wait for a moment in which no process commits, but not for ever: a producer's burst has only seconds."""
    if connection.in_atomic_block:
        return  # the caller's transaction keeps the lock anyway
    deadline, counters = time.monotonic() + _PATIENCE_SECONDS, None
    while counters != (counters := sql.run("SELECT sum(counter) FROM traces_project")) and time.monotonic() < deadline:
        time.sleep(_QUIET_SECONDS)
