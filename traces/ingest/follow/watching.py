"""Tells a follower when to look."""

import logging
import queue
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from django.db import Error, connection

from traces.ingest.follow.follower import Follower

POLL_SECONDS = 1.0
"""Network and container mounts give no notice of a change, so the folders are also walked."""
_REST_FACTOR = 4
"""A walk, with the reading of whole files, gets a fifth of the time at most."""
_log = logging.getLogger(__name__)


class Watch:
    """Follows in threads of its own, for as long as it is entered."""

    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._stop = threading.Event()
        self._changes: queue.SimpleQueue[set[Path]] = queue.SimpleQueue()
        folders = [path for path in follower.paths if path.is_dir()]
        # A file is watched through its folder, since rotation puts another file in its place.
        self._files = {path.resolve() for path in follower.paths if not path.is_dir()}
        watched = {True: folders, False: [path.parent for path in self._files]}
        self._threads = [
            threading.Thread(target=self._notice, args=(paths, recursive), name="watch")
            for recursive, paths in watched.items()
            if paths
        ]
        self._threads.append(threading.Thread(target=self._keep_looking, name="follow", daemon=True))

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._changes.put(set())
        for thread in self._threads:
            thread.join(10)  # a long read may be dropped: the file is still there next time

    def wait(self) -> None:
        while not self._stop.wait(POLL_SECONDS):
            pass

    def _notice(self, folders: Sequence[Path], recursive: bool) -> None:
        import watchfiles

        def is_wanted(_: object, path: str) -> bool:
            return not self._follower.is_own(Path(path)) if recursive else Path(path) in self._files

        try:
            for changes in watchfiles.watch(
                *folders,
                watch_filter=is_wanted,
                debounce=50,
                step=10,
                stop_event=self._stop,
                recursive=recursive,
                ignore_permission_denied=True,
            ):
                self._changes.put({Path(path) for _, path in changes})
        except (OSError, RuntimeError) as error:
            _log.warning("Changes to files are not announced, so they are looked for each second: %s", error)

    def _next_changes(self, until: float) -> set[Path]:
        try:
            changed = self._changes.get(timeout=max(0, until - time.monotonic()))
        except queue.Empty:
            return set()
        while not self._changes.empty():
            changed |= self._changes.get()
        return changed

    def _keep_looking(self) -> None:
        rested = due = time.monotonic()
        failure = ""
        while not self._stop.is_set():
            changed = self._next_changes(due)
            try:
                if not self._follower.look_at_logs(changed):
                    due = rested
                if (began := time.monotonic()) >= due:
                    self._follower.look()
                    rested = time.monotonic() + _REST_FACTOR * (time.monotonic() - began)
                    due, failure = rested + POLL_SECONDS, ""
            except Exception as error:
                if str(error) != failure:
                    _log.error("Followed files wait: %s", error, exc_info=not isinstance(error, Error))
                failure, due = str(error), time.monotonic() + POLL_SECONDS
                connection.close()
        connection.close()
