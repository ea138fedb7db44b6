"""Reads single messages by their place."""

import time
from typing import NamedTuple, Self

from confluent_kafka import Consumer, KafkaError, TopicPartition

from ...schemas.errors import ServiceError
from ...schemas.settings import Settings
from ..admin.offsets import Place
from . import clients


class Found(NamedTuple):
    offset: int
    at: float
    value: bytes


class Lookup:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._consumer = clients.reader(settings, **{"max.partition.fetch.bytes": 65_536})

    def __enter__(self) -> Self:
        return self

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
