"""Learns and tries parsers in a process that is killed at a deadline."""

import asyncio
import threading
from contextlib import AbstractContextManager
from typing import Any

from ...infra.processes.workers import GivenUp, WorkerPool
from ...schemas.errors import InputError

_DEADLINE = 30.0


class ParserWorker(AbstractContextManager["ParserWorker"]):
    """Blocks, and may be used from several threads. `call` names a function of agents.parse.studio."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._pool = WorkerPool("tidecrawl.agents.parse.studio:work", size=1, deadline=_DEADLINE)
        threading.Thread(target=self._loop.run_forever, name="parser-worker", daemon=True).start()
        asyncio.run_coroutine_threadsafe(self._pool.__aenter__(), self._loop).result()

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._pool.__aexit__(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    def call(self, function: str, *arguments: Any) -> Any:
        try:
            return asyncio.run_coroutine_threadsafe(self._pool.call(function, arguments), self._loop).result()
        except GivenUp as error:
            raise InputError(f"The work on the page was given up: {error.detail}") from None
