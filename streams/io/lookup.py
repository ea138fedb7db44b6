"""Reads messages by their place. The cache is the responses that are read back from `fetched` in this way."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing
from itertools import groupby
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaError, TopicPartition

from ...schemas.errors import MessageError, ServiceError
from ...schemas.messages import Copy, Fetched
from ...schemas.settings import Settings
from ..admin.offsets import Place
from ..admin.topics import Topic
from . import clients
from .codecs import decode

_WORTH_A_SEEK = 500  # messages


class Found(NamedTuple):
    offset: int
    at: float
    value: bytes


class Lookup(AbstractContextManager["Lookup"]):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._consumer = clients.reader(settings, **{"max.partition.fetch.bytes": 65_536})

    def __exit__(self, *error: object) -> None:
        self._consumer.close()

    def first_from(self, place: Place, offset: int) -> Found | None:
        """The message at that offset or, if it is gone, another of the partition. None if there is none."""
        name = place[0].of(self._settings)
        with clients.kafka_errors(f"cannot read {name}"):
            self._consumer.assign([TopicPartition(name, place[1], offset)])
            try:
                return next_message(self._consumer, name)
            finally:
                self._consumer.unassign()


def next_message(consumer: Consumer, topic: str) -> Found | None:
    """None at the end of the assigned partition."""
    deadline = time.monotonic() + 2 * clients.TIMEOUT
    while time.monotonic() < deadline:
        if (message := consumer.poll(0.5)) is None:
            continue
        if (error := message.error()) is None:
            return Found(message.offset() or 0, message.timestamp()[1] / 1000, message.value() or b"")
        if error.code() in (KafkaError._PARTITION_EOF, KafkaError._UNKNOWN_PARTITION):
            return None
        raise ServiceError(f"cannot read {topic}: {error.str()}")
    raise ServiceError(f"cannot read {topic}: Kafka sends nothing")


class Copies(AbstractContextManager["Copies"]):
    """Blocks, and is safe to use from several threads. It connects at its first read."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lookup: Lookup | None = None
        self._lock = threading.Lock()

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
