"""Runs queries for async code."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from django.db import Error, connection

from traces.store import sql
from traces.store.commit import sqlite_lock

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class DatabaseThreads:
    """Threads that keep their connections. Django's own helpers open a new one for each call, which costs far more."""

    def __init__(self, name: str, count: int = 1) -> None:
        self._pool = ThreadPoolExecutor(count, name)

    async def run(self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        def call() -> Result:
            try:
                return work(*args, **kwargs)
            except Error:
                connection.close()  # so that the next call connects anew, once the database is back
                raise

        return await asyncio.get_running_loop().run_in_executor(self._pool, call)


class LoopWriter:
    """Makes a small write to SQLite in the event loop's own thread, if that needs no waiting.

    Going to another thread and back adds a third to each request, and a producer that posts its events one by one has
    three seconds for all of them.
    """

    def __init__(self) -> None:
        self._prepared: object = None

    def attempt(self, work: Callable[[], Result]) -> Result | None:
        """None if the work was not done, and is for a thread to do."""
        loop = asyncio.get_running_loop()
        asyncio._set_running_loop(None)  # or Django would refuse, and open a connection for each task
        try:
            with sqlite_lock.if_free() as is_free:
                if not is_free or not sql.is_sqlite():
                    return None
                if self._prepared is None or self._prepared is not connection.connection:
                    # Never wait for a lock, and empty the log while that takes only milliseconds.
                    sql.run("PRAGMA busy_timeout = 0")
                    sql.run("PRAGMA wal_autocheckpoint = 1000")
                    self._prepared = connection.connection
                return work()
        except Error:
            return None
        finally:
            asyncio._set_running_loop(loop)
