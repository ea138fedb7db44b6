"""Reading from outside any group: state logs, `control`, `status`, and the replies in `outcomes`."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

from confluent_kafka import KafkaError, TopicPartition

from ...schemas.errors import ServiceError
from ...schemas.settings import Settings
from ..admin.offsets import Offsets
from ..admin.topics import Topic
from . import clients

_CHUNK = 5000


class Entry(NamedTuple):
    offset: int
    key: bytes
    value: bytes | None  # None deletes the key


class Follower(AbstractContextManager["Follower"]):
    """Blocking, and for one thread at a time. It keeps its place between calls."""

    def __init__(
        self, settings: Settings, topic: Topic, partition: int = 0, offset: int = 0, *, wait: float = 0.02
    ) -> None:
        """The broker holds a request for news up to `wait` seconds, and `end` may queue behind it."""
        self._place = TopicPartition(topic.of(settings), partition, offset)
        self._consumer = clients.reader(settings, **{"fetch.wait.max.ms": int(1000 * wait)})
        self._consumer.assign([self._place])
        self.position = offset
        self._is_paused = False

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._consumer.close()

    def poll(self, timeout: float) -> list[Entry]:
        """What has come, waiting up to `timeout` for the first of it."""
        self._resume()
        messages = self._consumer.consume(_CHUNK, 0)
        if not messages and (first := self._consumer.poll(timeout)) is not None:
            messages = [first, *self._consumer.consume(_CHUNK, 0)]
        entries = []
        for message in messages:
            error, offset = message.error(), message.offset() or 0
            if error is None:
                entries.append(Entry(offset, message.key() or b"", message.value()))
                self.position = offset + 1
            elif error.code() == KafkaError._PARTITION_EOF:
                self.position = offset
            elif error.fatal() or error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise ServiceError(f"cannot read {self._place.topic}: {error.str()}")
        return entries

    def _resume(self) -> None:
        if self._is_paused:
            self._consumer.resume([self._place])
            self._is_paused = False

    def end(self) -> int:
        with clients.kafka_errors(f"cannot read {self._place.topic}"):
            ask = partial(self._consumer.get_watermark_offsets, self._place, timeout=clients.TIMEOUT)
            return int(clients.from_leader(ask)[1])

    def catch_up(self) -> Iterator[list[Entry]]:
        """All up to the partition's present end, in chunks."""
        self._resume()  # The request for the end wakes the client, which would otherwise sleep for a second.
        end = self.end()
        progress = time.monotonic()
        while self.position < end:
            if entries := self.poll(0.5):
                yield entries
                progress = time.monotonic()
            elif time.monotonic() - progress > 2 * clients.TIMEOUT:
                raise ServiceError(f"cannot read {self._place.topic}: Kafka sends nothing")
        # Until the next call, the client would keep asking the broker for news that nobody reads.
        self._consumer.pause([self._place])
        self._is_paused = True


class Tail:
    """All of a topic's partitions, from their present ends on. Blocking, and for one thread at a time."""

    def __init__(self, settings: Settings, topic: Topic) -> None:
        self._name = topic.of(settings)
        ends = Offsets(clients.connect(settings), settings).ends([topic])
        self._consumer = clients.reader(settings, **{"enable.partition.eof": False, "fetch.wait.max.ms": 500})
        self._consumer.assign([TopicPartition(self._name, number, end) for (_, number), end in ends.items()])

    def close(self) -> None:
        self._consumer.close()

    def poll(self, timeout: float) -> list[bytes]:
        """The values that have come, waiting up to `timeout` for the first."""
        first = self._consumer.poll(timeout)
        messages = [] if first is None else [first, *self._consumer.consume(_CHUNK, 0)]
        for error in filter(None, (message.error() for message in messages)):
            if error.fatal() or error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise ServiceError(f"cannot read {self._name}: {error.str()}")
        return [message.value() or b"" for message in messages if message.error() is None]


def read_to_end(settings: Settings, topic: Topic, offset: int = 0, *, partition: int = 0) -> Iterator[Entry]:
    """All that is now in a partition, from that offset."""
    with Follower(settings, topic, partition, offset) as follower:
        for chunk in follower.catch_up():
            yield from chunk
