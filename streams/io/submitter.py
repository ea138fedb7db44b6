"""Sending from a command: URLs to `urls`, and the operator's decisions to `control`."""

import time
from typing import Any, Self

from confluent_kafka import KafkaError

from ...schemas.errors import ServiceError
from ...schemas.messages import Submission
from ...schemas.settings import MIB, Settings
from ..admin.topics import Topic
from . import clients
from .codecs import encode

_PATIENCE = 120.0
_MOST_OPEN = 32 * MIB


class Submitter:
    """Leaving its `with` block waits until all is delivered, and raises ServiceError if any of it was not."""

    def __init__(self, settings: Settings) -> None:
        self.delivered = 0
        self.first_at = time.time()  # by the broker's clock, if that is behind
        self._settings = settings
        self._producer = clients.producer(settings, patience=_PATIENCE, linger_ms=20)
        self._open = 0
        self._refusal = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.flush()

    def submit(self, submission: Submission) -> None:
        # One key for a host's URLs keeps them in the order given, without the cost of parsing them.
        key = submission.url.split("/", 3)[:3][-1].rpartition("@")[2]
        self.send(Topic.URLS, key.encode(), encode(submission))

    def send(self, topic: Topic, key: bytes, value: bytes | None, partition: int = -1) -> None:
        with clients.kafka_errors(f"cannot send to {topic.of(self._settings)}"):
            self._producer.produce(topic.of(self._settings), value, key, partition, on_delivery=self._report)
        self._open += len(value or b"")
        self._producer.poll(0)
        while self._open > _MOST_OPEN:
            self._producer.poll(0.1)
        self._check()

    def flush(self) -> None:
        while self._producer.flush(0.2):
            pass
        self._check()

    def _report(self, error: KafkaError | None, message: Any) -> None:
        self._open -= len(message)
        if error:
            self._refusal = (
                self._refusal or f"Kafka did not take a message for {message.topic()}: {error.str()}"
            )
        else:
            self.delivered += 1
            self.first_at = min(self.first_at, message.timestamp()[1] / 1000)

    def _check(self) -> None:
        if self._refusal:
            raise ServiceError(
                f"{self._refusal}. {self.delivered:,} were delivered; sending all again is safe"
            )
