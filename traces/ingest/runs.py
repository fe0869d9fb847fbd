"""Which runs each open stream is feeding, so that they stop counting as running when their last producer goes."""

from collections.abc import Collection
from contextlib import suppress

from django.db import Error

from traces.ingest.committer import committer
from traces.models import Project
from traces.store import editing
from traces.store.producers import open_roots

_SPARE_LANDMARKS = 1000


class Runs:
    """Those of one stream. Use it from the server's loop."""

    _of_open_streams: set["Runs"] = set()

    def __init__(self, project_id: int) -> None:
        self._project_id = project_id
        self._landmarks: set[str] = set()
        self._room = _SPARE_LANDMARKS
        self._of_open_streams.add(self)

    async def add(self, landmarks: Collection[str]) -> None:
        self._landmarks.update(landmarks)
        if len(self._landmarks) > self._room:  # a stream may last for weeks
            with suppress(Error):
                self._landmarks = await committer.thread.run(open_roots, self._project_id, self._landmarks)
            self._room = 2 * len(self._landmarks) + _SPARE_LANDMARKS

    async def release(self) -> None:
        """If the database is away this is left undone, and the runs fall silent in time."""
        self._of_open_streams.discard(self)
        others = [runs._landmarks for runs in self._of_open_streams if runs._project_id == self._project_id]
        if self._landmarks:
            with suppress(Error, Project.DoesNotExist):
                await committer.thread.run(self._release, set().union(*others))

    def _release(self, still_fed: Collection[str]) -> None:
        left = open_roots(self._project_id, self._landmarks)
        if left and (left := left - open_roots(self._project_id, still_fed)):
            editing.release(self._project_id, left)
