"""Writes a file whole. The settings import this, so it must not need Django."""

import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


def _leave(number: int, _frame: object) -> None:
    raise SystemExit(128 + number)


@contextmanager
def tidy_when_stopped() -> Iterator[None]:
    """Within this, SIGTERM and a closed terminal unwind the program as Ctrl+C does, so temporary files are removed."""
    is_main = threading.current_thread() is threading.main_thread()
    stops = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")] if is_main else []
    unhandled = [each for each in stops if signal.getsignal(each) is signal.SIG_DFL]
    for each in unhandled:
        signal.signal(each, _leave)
    try:
        yield
    finally:
        for each in unhandled:
            signal.signal(each, signal.SIG_DFL)


@contextmanager
def written_whole(path: Path, mode: int | None) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all, and one that was there is lost only to a whole one."""
    path = path.resolve()
    with tidy_when_stopped(), tempfile.TemporaryDirectory(dir=path.parent, prefix=".relay-web-") as folder:
        draft = Path(folder, "draft")
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
