"""Sending from asyncio, with proof of delivery. Nothing counts as sent until `delivered` has returned."""

import asyncio
import contextlib
from typing import Any

import msgspec
from confluent_kafka import KafkaError, KafkaException

from ...schemas.errors import MessageError, ServiceError
from ...schemas.settings import Settings
from ..admin.topics import Topic
from . import clients
from .codecs import encode

_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)


class Outbox:
    def __init__(self, settings: Settings) -> None:
        self.names = {topic: topic.of(settings) for topic in Topic}
        self.producer = clients.producer(settings)
        self._pump: asyncio.Task[None] | None = None

    def parcel(self) -> "Parcel":
        return Parcel(self)

    def pump(self) -> None:
        if self._pump is None or self._pump.done():
            self._pump = asyncio.create_task(self._serve_reports())

    async def _serve_reports(self) -> None:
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
        self._error: Exception | None = None
        self._done: asyncio.Future[None] | None = None
        self.offsets: list[int] = []
        self.partitions: list[int] = []

    def send(self, topic: Topic, key: str, message: msgspec.Struct, partition: int = -1) -> None:
        self.send_bytes(self._outbox.names[topic], key.encode(), encode(message), partition)

    def send_bytes(self, topic: str, key: bytes, value: bytes | None, partition: int = -1) -> None:
        try:
            self._outbox.producer.produce(topic, value, key, partition, on_delivery=self._report)
        except KafkaException as error:
            self._fail(topic, error.args[0])
        else:
            self._open += 1
            self._outbox.pump()

    async def delivered(self) -> None:
        """Raises MessageError if a message was too large, and ServiceError for any other refusal."""
        if self._open:
            self._done = asyncio.get_running_loop().create_future()
            await self._done
        if self._error:
            raise self._error

    def _report(self, error: KafkaError | None, message: Any) -> None:
        if error:
            self._fail(message.topic(), error)
        else:
            self.offsets.append(message.offset())
            self.partitions.append(message.partition())
        self._open -= 1
        if not self._open and self._done and not self._done.done():
            self._done.set_result(None)

    def _fail(self, topic: str, error: KafkaError) -> None:
        if error.code() not in _TOO_LARGE:
            self._error = ServiceError(f"Kafka did not take a message for {topic}: {error.str()}")
        elif self._error is None:
            self._error = MessageError(
                f"the message is over the size limit of {topic} "
                "(kafka.max_message_bytes, and the topic's max.message.bytes)"
            )
