"""Runs queries for async code."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from django.db import Error, connection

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
