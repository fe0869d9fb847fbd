"""Failures of the store that are nobody's mistake, and pass: a database that is away, and a full disk."""

import errno
import sqlite3
from typing import NamedTuple

from django.db import InterfaceError, OperationalError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_POSTGRES_DISK_FULL = "53100"
# SQLite reports a quota, a file-size limit, and no room for its shared memory as plain failures to write.
_SQLITE_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)


class Failure(NamedTuple):
    status: int
    message: str


DISK_FULL = Failure(
    507, "The server's disk is full, or takes no more writes. What was stored is unharmed. Make room, and try again."
)
AWAY = Failure(503, "The database is not answering. Try again shortly.")


def explain(error: BaseException) -> Failure | None:
    """None for any other error, which is a fault to be logged."""
    if isinstance(error, OSError):
        return DISK_FULL if error.errno in _NO_ROOM else None
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    code = getattr(error.__cause__, "sqlite_errorcode", None) or getattr(error.__cause__, "sqlstate", None)
    return DISK_FULL if code in (*_SQLITE_NO_ROOM, _POSTGRES_DISK_FULL) else AWAY
