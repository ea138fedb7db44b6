"""Resolves hosts' names before their visits, so that a slow name holds no slot."""

from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

from ....infra.http import Fetcher
from ....infra.http.resolver import Resolved


class Lookups:
    def __init__(
        self, fetcher: Fetcher, spawn: Callable[[Coroutine[Any, Any, None]], object], most: int
    ) -> None:
        """At most `most` names are looked up at once."""
        self.known = fetcher.known_addresses
        self._fetcher = fetcher
        self._spawn = spawn
        self._free = most
        self._line: deque[tuple[str, Callable[[Resolved], None]]] = deque()

    def start(self, name: str, done: Callable[[Resolved], None]) -> None:
        self._line.append((name, done))
        if self._free:
            self._free -= 1
            self._spawn(self._work())

    async def _work(self) -> None:
        while self._line:
            name, done = self._line.popleft()
            done(await self._fetcher.resolve(name))
        self._free += 1
