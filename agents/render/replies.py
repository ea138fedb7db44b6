"""Picks the frontier's replies to this worker out of `outcomes`, which it reads only while it expects any."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from ...schemas.errors import MessageError, ServiceError
from ...schemas.messages import Outcome, Result
from ...schemas.settings import Settings
from ...streams.admin.topics import Topic
from ...streams.io.codecs import decode
from ...streams.io.follow import Tail

PREFIX = "render "
_OURS = f'"reply":"{PREFIX}'.encode()
_IDLE = 30.0


class Replies:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._expected: dict[str, asyncio.Future[Outcome]] = {}
        self._listening: asyncio.Task[None] | None = None
        self._starting = asyncio.Lock()
        self._is_closed = False

    async def aclose(self) -> None:
        self._is_closed = True
        if self._listening:
            await self._listening

    @asynccontextmanager
    async def expecting(self, reply: str) -> AsyncIterator[asyncio.Future[Outcome]]:
        """Gives the last outcome of a request that is sent within the block."""
        self._expected[reply] = future = asyncio.get_running_loop().create_future()
        try:
            async with self._starting:
                if self._listening is None:
                    tail = await asyncio.to_thread(Tail, self._settings, Topic.OUTCOMES)
                    self._listening = asyncio.create_task(self._listen(tail))
            yield future
        finally:
            del self._expected[reply]

    async def _listen(self, tail: Tail) -> None:
        busy_at = time.monotonic()
        try:
            while not self._is_closed and (self._expected or time.monotonic() - busy_at < _IDLE):
                for value in await asyncio.to_thread(tail.poll, 0.5):
                    if _OURS in value:
                        with suppress(MessageError):
                            self._take(decode(Outcome, value))
                busy_at = time.monotonic() if self._expected else busy_at
        except ServiceError as error:
            for future in self._expected.values():
                if not future.done():
                    future.set_exception(error)
        finally:
            self._listening = None
            await asyncio.to_thread(tail.close)

    def _take(self, outcome: Outcome) -> None:
        future = self._expected.get(outcome.reply)
        if future and not future.done() and outcome.outcome not in (Result.WAITING, Result.REDIRECTED):
            future.set_result(outcome)
