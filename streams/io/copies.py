"""The cache: responses read back from `fetched` by their place."""

import threading
from typing import Self

from ...schemas.errors import MessageError
from ...schemas.messages import Copy, Fetched
from ...schemas.settings import Settings
from ..admin.topics import Topic
from .codecs import decode
from .lookup import Lookup


class Copies:
    """Blocks, and is safe to use from several threads. It connects at its first read."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lookup: Lookup | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            if self._lookup:
                self._lookup.__exit__()
            self._lookup = None

    def read(self, copy: Copy) -> Fetched | None:
        """None if it has left the topic."""
        with self._lock:
            self._lookup = self._lookup or Lookup(self._settings)
            found = self._lookup.first_from((Topic.FETCHED, copy.partition), copy.offset)
        if found is None or found.offset != copy.offset:
            return None
        try:
            fetched = decode(Fetched, found.value)
        except MessageError:
            return None
        return fetched if fetched.id == copy.fetch_id else None  # or the topic was made again
