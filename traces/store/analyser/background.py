"""The analyser's thread in a server."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from traces.models import Trace
from traces.store import failures
from traces.store.analyser.turns import pace_this_thread
from traces.store.analyser.work import Pass, is_anything_due

_POLL_SECONDS = 0.5
_RETRY_SECONDS = 5
_LAST_COMMIT_SECONDS = 2
_log = logging.getLogger(__name__)


def _work(stopping: threading.Event) -> None:
    while not stopping.is_set() and is_anything_due():
        for _ in Pass(Trace.objects.all(), in_background=True).steps():
            if stopping.is_set():
                return


def _watch(stopping: threading.Event) -> None:
    """It polls, and is not woken: that costs a live event nothing, and sees the commits of other processes too."""
    pace_this_thread()
    pause: float = 0
    while not stopping.wait(pause):
        try:
            _work(stopping)
            pause = _POLL_SECONDS
        except Exception as error:
            if pause != _RETRY_SECONDS:
                _log.warning(
                    "The analyser has stopped, and will try again: %s", error, exc_info=not failures.is_outage(error)
                )
            connection.close()
            pause = _RETRY_SECONDS
    connection.close()


@contextmanager
def analysing() -> Iterator[None]:
    """Within this, traces that are behind come up to date by themselves."""
    stopping = threading.Event()
    thread = threading.Thread(target=_watch, args=[stopping], name="analyser", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(_LAST_COMMIT_SECONDS)
