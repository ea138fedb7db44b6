"""Sends any number of messages from a command, in parcels of bounded size."""

import time
from contextlib import AbstractContextManager

from ...schemas.errors import MessageError, ServiceError
from ...schemas.messages import Submission
from ...schemas.settings import MIB, Settings
from ..admin.topics import Topic
from .codecs import encode
from .outbox import Outbox

_PARCEL_BYTES = 32 * MIB


class Submitter(AbstractContextManager["Submitter"]):
    """Leaving its `with` block waits until all is delivered, and raises ServiceError if any of it was not."""

    def __init__(self, settings: Settings) -> None:
        self._outbox = Outbox(settings, blocking=True)
        self._parcel, self._bytes = self._outbox.parcel(), 0
        self._delivered, self._first_at = 0, time.time()  # of the earlier parcels

    def __exit__(self, *error: object) -> None:
        self.flush()

    @property
    def delivered(self) -> int:
        return self._delivered + len(self._parcel.offsets)

    @property
    def first_at(self) -> float:
        """When sending began, by the broker's clock if that is behind."""
        return min(self._first_at, self._parcel.first_at)

    def submit(self, submission: Submission) -> None:
        self.submit_line(submission.url, encode(submission))

    def submit_line(self, url: str, line: bytes) -> None:
        # One key for a host's URLs keeps them in the order given, without the cost of parsing them.
        key = url.split("/", 3)[:3][-1].rpartition("@")[2]
        self.send(Topic.URLS, key.encode(errors="replace"), line)

    def send(self, topic: Topic, key: bytes, value: bytes | None, partition: int = -1) -> None:
        self._parcel.send_bytes(self._outbox.names[topic], key, value, partition)
        self._bytes += len(value or b"")
        if self._bytes > _PARCEL_BYTES or self._parcel.error:
            self.flush()

    def flush(self) -> None:
        try:
            self._parcel.wait()
        except (MessageError, ServiceError) as error:
            raise ServiceError(
                f"{error}. {self.delivered:,} were delivered; sending all again is safe"
            ) from None
        self._delivered, self._first_at = self.delivered, self.first_at
        self._parcel, self._bytes = self._outbox.parcel(), 0
