"""Cached pages for the studio, and the process that works on them."""

import threading
from contextlib import ExitStack, suppress
from functools import lru_cache

from ...agents.parse.worker_messages import Body, body_of
from ...infra.store import Store
from ...infra.store.tables import shops
from ...infra.store.tables.copies import Located, NotCached, copy_at, locate, read_copy
from ...schemas.messages import Copy
from ...schemas.parsers import fits
from ...schemas.settings import Settings
from ...streams.io.copies import Copies
from ..shops.parser_worker import ParserWorker

_LOOKED_AT = 500


class Sampler:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stack = ExitStack()
        self._copies = self._stack.enter_context(Copies(settings))
        self._bench: ParserWorker | None = None
        self._lock = threading.Lock()
        self._read = lru_cache(maxsize=32)(self._read_copy)

    def close(self) -> None:
        self._stack.close()

    def bench(self) -> ParserWorker:
        with self._lock:
            self._bench = self._bench or self._stack.enter_context(ParserWorker())
            return self._bench

    def _read_copy(self, url: str, copy: Copy) -> Body:
        return body_of(read_copy(self._copies, Located(url, copy, "")))

    def body(self, store: Store, url: str) -> Body:
        """Raises NotCached."""
        return self._read(*locate(store, self._settings, url)[:2])

    def picture(self, store: Store, url: str) -> bytes:
        """Packed. Raises NotCached."""
        copy = copy_at(store, url)  # one query, where following redirects takes several
        located = Located(url, copy, "") if copy else locate(store, self._settings, url)
        return read_copy(self._copies, located).body

    def bodies(self, store: Store, urls: list[str], most: int) -> list[Body]:
        found: list[Body] = []
        for url in urls[: 2 * most]:
            with suppress(NotCached):
                found += [self.body(store, url)] if len(found) < most else []
        return found

    def alike(self, store: Store, site: str, globs: tuple[str, ...], but: str, most: int) -> list[Body]:
        urls = shops.cached_urls(store, site, _LOOKED_AT)
        return self.bodies(
            store, [url for url in urls if url != but and (not globs or fits(globs, url))], most
        )
