"""Puts imported responses in `fetched`, each with an outcome that says where it stands."""

from collections.abc import Callable

from ...schemas.errors import MessageError, ServiceError
from ...schemas.messages import Copy, Fetched, Outcome, Result
from ...schemas.outcomes import moment, outcome_of
from ...schemas.settings import MIB, Settings
from ...streams.admin.topics import Topic
from ...streams.io.codecs import encode
from ...streams.io.outbox import Outbox, Parcel

_BATCH = 500


class Feeder:
    """Raises ServiceError if Kafka refuses a message for anything but its size."""

    def __init__(self, settings: Settings, too_large: Callable[[str, str], None]) -> None:
        """`too_large` is told the file and the URL of a response that Kafka cannot hold."""
        self.stored = 0
        self._topic = Topic.FETCHED.of(settings)
        self._outbox = Outbox(settings, blocking=True)
        self._too_large = too_large
        self._sent: list[tuple[Fetched, str, Parcel]] = []
        self._bytes = 0
        # So that a batch does not overflow a small cache before anything has read it.
        self._most = min(16 * MIB, settings.cache.max_bytes // 8)

    @property
    def is_full(self) -> bool:
        return len(self._sent) >= _BATCH or self._bytes >= self._most

    def send(self, fetched: Fetched, file: str) -> None:
        value, parcel = encode(fetched), self._outbox.parcel()
        parcel.send_bytes(self._topic, fetched.request.url.encode(), value)
        self._sent.append((fetched, file, parcel))
        self._bytes += len(value)

    def flush(self) -> None:
        sent, self._sent, self._bytes = self._sent, [], 0
        outcomes = self._outbox.parcel()
        try:
            for fetched, file, parcel in sent:
                try:
                    parcel.wait()
                except MessageError:
                    self._too_large(file, fetched.request.url)
                else:
                    if fetched.rendered_from:  # its response has the outcome, and stays the URL's copy
                        continue
                    outcomes.send(Topic.OUTCOMES, fetched.request.url, _outcome(fetched, file, parcel))
                    self.stored += 1
            outcomes.wait()
        except (MessageError, ServiceError) as error:
            raise ServiceError(f"{error}. Importing again is safe") from None


def _outcome(fetched: Fetched, file: str, parcel: Parcel) -> Outcome:
    detail = f"captured {fetched.at:%Y-%m-%d %H:%M:%S} UTC, in {file}"
    outcome = outcome_of(fetched.request, Result.IMPORTED, "", detail, at=moment(fetched.request.at))
    outcome.copy = Copy(
        fetch_id=fetched.id, at=fetched.at, partition=parcel.partitions[0], offset=parcel.offsets[0]
    )
    return outcome
