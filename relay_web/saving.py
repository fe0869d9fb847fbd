"""Writes a file whole. The settings import this, so it must not need Django."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def written_whole(path: Path, mode: int | None) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all, and one that was there is lost only to a whole one."""
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".relay-web-") as folder:
        draft = Path(folder, "draft")
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
