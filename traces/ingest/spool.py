"""An event or a document that arrives in pieces."""

from contextlib import suppress
from tempfile import SpooledTemporaryFile

from traces.formats.limits import Limits

IN_MEMORY_BYTES = 256 * 2**10


class Spool:
    """Keeps a large one on disk until its turn, so memory does not grow with the number of connections.

    `limit` names a field of Limits. Past it the pieces are only counted.
    """

    def __init__(self, limits: Limits, limit: str, what: str) -> None:
        self.size = 0
        self._limits, self._limit, self._what = limits, limit, what
        self._file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115 (open until `close`)
        self._fault: OSError | None = None

    def __len__(self) -> int:
        return self.size

    @property
    def is_past_limit(self) -> bool:
        # The end of a line is no part of its event.
        return bool(self.size > getattr(self._limits, self._limit) + len(b"\r"))

    def add(self, piece: bytes) -> None:
        self.size += len(piece)
        if self.is_past_limit or self._fault:
            self.close()
            return
        try:
            self._file.write(piece)
            self._file.flush()
        except OSError as fault:
            self._fault = fault

    def read(self) -> bytes:
        """Raises PastLimit, or OSError if there was no room for it."""
        if self.is_past_limit:
            raise self._limits.past(self._limit, self._what)
        if self._fault:
            raise self._fault
        self._file.seek(0)
        return self._file.read()

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()
