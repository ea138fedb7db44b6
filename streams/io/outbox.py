"""The one producer. Messages are sent in parcels, and none counts as sent until its parcel is delivered."""

import asyncio
import contextlib
import math
from collections.abc import Iterable
from typing import Any

import msgspec
from confluent_kafka import KafkaError, KafkaException

from ...schemas.errors import MessageError, ServiceError
from ...schemas.messages import Outcome
from ...schemas.settings import Settings
from ..admin.topics import Topic
from . import clients
from .codecs import encode

_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)
_COMMAND_TIMEOUT = 120.0


class Outbox:
    def __init__(self, settings: Settings, *, blocking: bool = False) -> None:
        """A stage's outbox runs on its event loop, and waits out an outage of any length.

        A `blocking` one is for commands. It needs no loop, and gives a message up after two minutes.
        """
        self.names = {topic: topic.of(settings) for topic in Topic}
        self.producer = (
            clients.producer(settings, patience=_COMMAND_TIMEOUT, linger_ms=20)
            if blocking
            else clients.producer(settings)
        )
        self._blocking = blocking
        self._polling: asyncio.Task[None] | None = None

    def parcel(self) -> "Parcel":
        return Parcel(self)

    def collect_reports(self) -> None:
        """Has the delivery reports passed to their parcels."""
        if self._blocking:
            self.producer.poll(0)
        elif self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())

    async def _poll(self) -> None:
        # Polling from the loop keeps the callbacks on its thread, and costs nothing while idle.
        pause = 0.004
        while len(self.producer):
            await asyncio.sleep(pause)
            # A fatal error is raised here, and then reported for each message that it failed.
            with contextlib.suppress(KafkaException):
                pause = 0.004 if self.producer.poll(0) else min(0.05, pause * 1.2)


class Parcel:
    """Messages whose delivery is awaited together."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._open = 0
        self._done: asyncio.Future[None] | None = None
        self.error: MessageError | ServiceError | None = None
        # These three describe the messages that have been delivered.
        self.offsets: list[int] = []
        self.partitions: list[int] = []
        self.first_at = math.inf

    def send(self, topic: Topic, key: str, message: msgspec.Struct, partition: int = -1) -> None:
        self.send_bytes(self._outbox.names[topic], key.encode(), encode(message), partition)

    def send_outcomes(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            self.send(Topic.OUTCOMES, outcome.url, outcome)

    def send_bytes(self, topic: str, key: bytes, value: bytes | None, partition: int = -1) -> None:
        try:
            self._outbox.producer.produce(topic, value, key, partition, on_delivery=self._report)
        except KafkaException as error:
            self._fail(topic, error.args[0])
        else:
            self._open += 1
            self._outbox.collect_reports()

    async def delivered(self) -> None:
        """Raises MessageError if a message was too large, and ServiceError for any other refusal."""
        if self._open:
            self._done = asyncio.get_running_loop().create_future()
            await self._done
        if self.error:
            raise self.error

    def wait(self) -> None:
        """The same as `delivered`, for a blocking outbox."""
        with clients.kafka_errors("cannot send to Kafka"):
            while self._open:
                self._outbox.producer.flush(0.2)
        if self.error:
            raise self.error

    def _report(self, error: KafkaError | None, message: Any) -> None:
        if error:
            self._fail(message.topic(), error)
        else:
            self.offsets.append(message.offset())
            self.partitions.append(message.partition())
            self.first_at = min(self.first_at, message.timestamp()[1] / 1000)
        self._open -= 1
        if not self._open and self._done and not self._done.done():
            self._done.set_result(None)

    def _fail(self, topic: str, error: KafkaError) -> None:
        if error.code() not in _TOO_LARGE:
            self.error = ServiceError(f"Kafka did not take a message for {topic}: {error.str()}")
        elif self.error is None:
            self.error = MessageError(
                f"the message is over the size limit of {topic} "
                "(kafka.max_message_bytes, and the topic's max.message.bytes)"
            )
