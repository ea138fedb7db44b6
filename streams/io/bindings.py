"""The claims on `control` that bind a crawl to its database.

Kafka has no compare-and-set, so the order of the topic decides between two claims that are made together. Each
claim has a key of its own, which keeps compaction from changing that order.
"""

import logging
from collections.abc import Iterable
from typing import Self

from ...schemas.errors import MessageError
from ...schemas.settings import Settings
from ...schemas.state.binding import BINDING, Binding
from ..admin.topics import Topic
from .codecs import decode, encode
from .follow import Entry, read_to_end
from .submitter import Submitter

log = logging.getLogger(__name__)


class Bindings:
    def __init__(self, settings: Settings) -> None:
        self.position = 0
        self._settings = settings
        self._claims: dict[bytes, Binding] = {}  # in the order of the topic

    @property
    def current(self) -> Binding | None:
        return max(self._claims.values(), key=lambda claim: claim.generation, default=None)

    def apply(self, entries: Iterable[Entry]) -> None:
        for offset, key, value in entries:
            self.position = max(self.position, offset + 1)
            try:
                if key.startswith(BINDING) and value:
                    self._claims[key] = decode(Binding, value)
                else:
                    self._claims.pop(key, None)
            except MessageError as error:
                log.warning("ignoring the message at offset %d of `control`: %s", offset, error)

    def load(self) -> Self:
        """Reads all that is there now."""
        self.apply(read_to_end(self._settings, Topic.CONTROL, self.position))
        return self

    def claim(self, binding: Binding) -> None:
        """Afterwards `current` is this claim, or one that came before it."""
        with Submitter(self._settings) as submitter:
            submitter.send(Topic.CONTROL, BINDING + binding.mark.encode(), encode(binding))
            submitter.flush()
            for key, older in self._claims.items():
                if older.generation < binding.generation:
                    submitter.send(Topic.CONTROL, key, None)
        self.load()
