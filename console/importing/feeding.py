"""Puts imported responses in `fetched`, each with an outcome that says where it stands."""

from collections.abc import Callable
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from ...schemas.errors import ServiceError
from ...schemas.messages import Copy, Fetched, Result
from ...schemas.outcomes import moment, outcome_of
from ...schemas.settings import MIB, Settings
from ...streams.admin.topics import Topic
from ...streams.io import clients
from ...streams.io.codecs import encode
from ...streams.io.submitter import Submitter

_PATIENCE = 120.0
_BATCH = 500
_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)


class Feeder:
    """Raises ServiceError if Kafka refuses a message for anything but its size."""

    def __init__(self, settings: Settings, too_large: Callable[[str, str], None]) -> None:
        """`too_large` is told the file and the URL of a response that Kafka cannot hold."""
        self.stored = 0
        self._topic = Topic.FETCHED.of(settings)
        self._producer = clients.producer(settings, patience=_PATIENCE, linger_ms=20)
        self._outcomes = Submitter(settings)
        self._too_large = too_large
        self._reports: list[tuple[Fetched, str, KafkaError | None, Any]] = []
        self._count = self._bytes = 0
        # So that a batch does not overflow a small cache before anything has read it.
        self._most = min(16 * MIB, settings.cache.max_bytes // 8)

    @property
    def is_full(self) -> bool:
        return self._count >= _BATCH or self._bytes >= self._most

    def send(self, fetched: Fetched, file: str) -> None:
        value, report = encode(fetched), partial(self._report, fetched, file)
        self._count += 1
        self._bytes += len(value)
        try:
            self._producer.produce(self._topic, value, fetched.request.url.encode(), on_delivery=report)
        except KafkaException as error:
            report(error.args[0], None)

    def flush(self) -> None:
        with clients.kafka_errors(f"cannot send to {self._topic}"):
            while self._producer.flush(0.2):
                pass
        reports, self._reports, self._count, self._bytes = self._reports, [], 0, 0
        for fetched, file, error, message in reports:
            request = fetched.request
            if error is None:
                detail = f"captured {fetched.at:%Y-%m-%d %H:%M:%S} UTC, in {file}"
                outcome = outcome_of(request, Result.IMPORTED, "", detail, at=moment(request.at))
                outcome.copy = Copy(
                    fetch_id=fetched.id, at=fetched.at, partition=message.partition(), offset=message.offset()
                )
                self._outcomes.send(Topic.OUTCOMES, request.url.encode(), encode(outcome))
                self.stored += 1
            elif error.code() in _TOO_LARGE:
                self._too_large(file, request.url)
            else:
                raise ServiceError(
                    f"Kafka did not take a message for {self._topic}: {error.str()}. Importing again is safe"
                )
        self._outcomes.flush()

    def _report(self, fetched: Fetched, file: str, error: KafkaError | None, message: Any) -> None:
        self._reports.append((fetched, file, error, message))
