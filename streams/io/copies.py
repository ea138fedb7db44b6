"""The cache: responses read back from `fetched` by their place."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import Self

from confluent_kafka import TopicPartition

from ...schemas.errors import MessageError
from ...schemas.messages import Copy, Fetched
from ...schemas.settings import Settings
from ..admin.topics import Topic
from . import clients
from .codecs import decode
from .lookup import Found, Lookup, next_message

_WORTH_A_SEEK = 500  # messages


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
        return _response(found, copy)


def scan_copies(settings: Settings, copies: Iterable[Copy]) -> Iterator[Fetched | None]:
    """Reads many in one pass, given in order of partition and offset. None stands for one that has left the topic."""
    topic = Topic.FETCHED.of(settings)
    with closing(clients.reader(settings)) as consumer, clients.kafka_errors(f"cannot read {topic}"):
        for partition, wanted in groupby(copies, lambda copy: copy.partition):
            found, ended = None, False
            for copy in wanted:
                if not ended and (found is None or copy.offset > found.offset + _WORTH_A_SEEK):
                    consumer.assign([TopicPartition(topic, partition, copy.offset)])
                    found = next_message(consumer, topic)
                    # An offset past the end, from a topic that was made again, leads back to the start.
                    ended = found is None or found.offset < copy.offset
                while not ended and found and found.offset < copy.offset:
                    found = next_message(consumer, topic)
                    ended = found is None
                yield _response(found, copy)
            consumer.unassign()


def _response(found: Found | None, copy: Copy) -> Fetched | None:
    if found is None or found.offset != copy.offset:
        return None
    try:
        fetched = decode(Fetched, found.value)
    except MessageError:
        return None
    return fetched if fetched.id == copy.fetch_id else None  # The ids differ if the topic was made again.
