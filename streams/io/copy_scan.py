"""Many responses read back from `fetched` in one pass, where `Copies` would take a round trip for each."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby

from confluent_kafka import Consumer, KafkaError, Message, TopicPartition

from ...schemas.errors import MessageError, ServiceError
from ...schemas.messages import Copy, Fetched
from ...schemas.settings import Settings
from ..admin.topics import Topic
from . import clients
from .codecs import decode

_WORTH_A_SEEK = 500  # messages


def scan_copies(settings: Settings, copies: Iterable[Copy]) -> Iterator[Fetched | None]:
    """`copies` are in order of partition and offset. None stands for one that has left the topic."""
    topic = Topic.FETCHED.of(settings)
    with closing(clients.reader(settings)) as consumer, clients.kafka_errors(f"cannot read {topic}"):
        for partition, wanted in groupby(copies, lambda copy: copy.partition):
            message, offset, ended = None, -_WORTH_A_SEEK - 1, False
            for copy in wanted:
                if not ended and copy.offset > offset + _WORTH_A_SEEK:
                    consumer.assign([TopicPartition(topic, partition, copy.offset)])
                    message = _next(consumer, topic)
                    # An offset past the end, from a topic that was made again, leads back to the start.
                    ended = message is None or (offset := message.offset() or 0) < copy.offset
                while not ended and offset < copy.offset:
                    message = _next(consumer, topic)
                    ended = message is None
                    offset = (message.offset() or 0) if message else offset
                yield _response(message, copy) if message and offset == copy.offset else None
            consumer.unassign()


def _next(consumer: Consumer, topic: str) -> Message | None:
    deadline = time.monotonic() + 2 * clients.TIMEOUT
    while time.monotonic() < deadline:
        if (message := consumer.poll(0.5)) is None:
            continue
        if (error := message.error()) is None:
            return message
        if error.code() in (KafkaError._PARTITION_EOF, KafkaError._UNKNOWN_PARTITION):
            return None
        raise ServiceError(f"cannot read {topic}: {error.str()}")
    raise ServiceError(f"cannot read {topic}: Kafka sends nothing")


def _response(message: Message, copy: Copy) -> Fetched | None:
    try:
        fetched = decode(Fetched, message.value() or b"")
    except MessageError:
        return None
    return fetched if fetched.id == copy.fetch_id else None
