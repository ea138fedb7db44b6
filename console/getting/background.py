"""Runs the library's `get` and `extract` on an event loop in a thread of their own.

So they work from any thread and beside the caller's own loop, and all calls share one memory of the hosts.
Starting the workers takes about a second, so they are kept from call to call until they have been idle a while.
"""

import asyncio
import atexit
import os
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from ...schemas.settings import Settings
from .getter import get_page
from .page import Page
from .reader import Reader

if TYPE_CHECKING:
    from .hosts import Hosts

IDLE_SECONDS = 10.0
_MOST_IDLE = 4

T = TypeVar("T")


@dataclass
class _Kept:
    opening: asyncio.Task[Any]
    manager: AbstractAsyncContextManager[Any]
    users: int = 0
    timer: asyncio.TimerHandle | None = None

    async def close(self) -> None:
        await asyncio.gather(self.opening, return_exceptions=True)
        await self.manager.__aexit__(None, None, None)


class Background:
    def __init__(self) -> None:
        self._loop = asyncio.SelectorEventLoop()
        self._kept: dict[bytes, _Kept] = {}  # by kind and settings
        self._closing: set[asyncio.Task[None]] = set()
        self._hosts: Hosts | None = None
        threading.Thread(target=self._loop.run_forever, name="tidecrawl", daemon=True).start()

    def extract(self, settings: Settings, body: bytes, url: str, headers: Sequence[tuple[str, str]]) -> Page:
        async def read() -> Page:
            async with self._reader(settings) as reader:
                return await reader.read(body, url, headers)

        return self._run(read())

    def get(self, settings: Settings, url: str, *, exempt: bool) -> Page:
        async def fetch_and_read() -> Page:
            async with self._reader(settings) as reader:
                # Imported here, so that `extract` never loads the HTTP client.
                from .client import Client
                from .hosts import Hosts

                hosts = self._hosts = self._hosts or Hosts()
                async with self._using(["client", settings], lambda: Client(settings, hosts)) as client:
                    return await get_page(client, reader, url, exempt=exempt)

        return self._run(fetch_and_read())

    def close(self) -> None:
        async def close_all() -> None:
            for key in list(self._kept):
                self._drop(key)
            await asyncio.gather(*self._closing)

        self._run(close_all())
        if self._hosts:
            self._hosts.close()

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # Ctrl-C ends the work too.

    def _reader(self, settings: Settings) -> AbstractAsyncContextManager[Reader]:
        key = ["reader", settings.extract, settings.fetch.user_agent, settings.fetch.max_bytes]
        return self._using(key, lambda: Reader(settings))

    @asynccontextmanager
    async def _using(
        self, name: object, make: Callable[[], AbstractAsyncContextManager[T]]
    ) -> AsyncIterator[T]:
        key = msgspec.json.encode(name, order="deterministic")
        if (kept := self._kept.get(key)) is None:
            for idle in [other for other, each in self._kept.items() if not each.users][:-_MOST_IDLE]:
                self._drop(idle)
            manager = make()
            kept = self._kept[key] = _Kept(asyncio.create_task(manager.__aenter__()), manager)
        if kept.timer:
            kept.timer.cancel()
        kept.users += 1
        try:
            yield await asyncio.shield(kept.opening)
        finally:
            kept.users -= 1
            if not kept.users:
                has_failed = kept.opening.done() and kept.opening.exception()
                kept.timer = self._loop.call_later(0 if has_failed else IDLE_SECONDS, self._drop, key)

    def _drop(self, key: bytes) -> None:
        if kept := self._kept.pop(key, None):
            if kept.timer:
                kept.timer.cancel()
            task = asyncio.create_task(kept.close())
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)


# By process id. A forked child has no thread for its parent's loop, and must not close that loop's sockets.
_by_process: dict[int, Background] = {}
_starting = threading.Lock()


def background() -> Background:
    with _starting:
        if os.getpid() not in _by_process:
            _by_process[os.getpid()] = Background()
        return _by_process[os.getpid()]


@atexit.register
def _close() -> None:
    if own := _by_process.get(os.getpid()):
        own.close()
