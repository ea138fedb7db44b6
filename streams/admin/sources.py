"""A company's own topics (`source.topics`), and where the bridge stands in them."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, TypeVar

from confluent_kafka import IsolationLevel, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

from ...schemas.errors import SettingError
from ...schemas.settings import Settings
from ..io.clients import TIMEOUT, Commits, from_leader, is_denial, kafka_errors
from .topics import BRIDGE, group_of

K = TypeVar("K")
Part = tuple[str, int]  # a topic's full name, and a partition


def parse_start(text: str) -> Any:
    """As an OffsetSpec."""
    if text in ("earliest", "latest"):
        return OffsetSpec.earliest() if text == "earliest" else OffsetSpec.latest()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise SettingError(
            f"source.start: {text!r} is not earliest, latest, or a time such as 2026-01-31T00:00Z"
        ) from None
    # UTC unless it says otherwise, so that workers in different zones agree.
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return OffsetSpec.for_timestamp(max(0, int(seconds * 1000)))


def behind_and_lost(at: dict[K, int], starts: dict[K, int], ends: dict[K, int]) -> tuple[int, int]:
    """For a reader at these offsets: how many messages are left, and how many retention deleted unread."""
    behind = sum(max(0, ends[key] - max(offset, starts[key])) for key, offset in at.items())
    return behind, sum(max(0, starts[key] - offset) for key, offset in at.items())


class Sources:
    def __init__(self, admin: AdminClient, settings: Settings) -> None:
        self._admin = admin
        self._source = settings.source
        self._group = group_of(settings, BRIDGE)
        self._commits = Commits(settings, self._group)

    def _parts(self) -> list[Part]:
        """Asked for each time, since a topic's owner may add partitions."""
        with kafka_errors("cannot list Kafka's topics"):
            found = self._admin.list_topics(timeout=TIMEOUT).topics
        return [(name, n) for name in self._source.topics if name in found for n in found[name].partitions]

    def _list(self, parts: Iterable[Part], spec: OffsetSpec, *, settled: bool = True) -> dict[Part, int]:
        if not (places := {part: TopicPartition(*part) for part in parts}):
            return {}
        level = IsolationLevel.READ_COMMITTED if settled else IsolationLevel.READ_UNCOMMITTED

        def ask() -> dict[Part, int]:
            answers = self._admin.list_offsets(
                dict.fromkeys(places.values(), spec), isolation_level=level, request_timeout=TIMEOUT
            )
            return {part: answers[place].result().offset for part, place in places.items()}

        with kafka_errors("cannot read the offsets of source.topics"):
            return from_leader(ask)

    def starts(self, parts: Iterable[Part]) -> dict[Part, int]:
        return self._list(parts, OffsetSpec.earliest())

    def positions(self) -> tuple[dict[Part, int], dict[Part, int]]:
        """The committed offsets, and the first offset to read of each partition that has none."""
        if not (parts := self._parts()):
            return {}, {}
        committed = self._commits.of([TopicPartition(*part) for part in parts])
        begun = {topic for topic, _ in committed}
        # All that is in a partition added since the first time came after that time.
        added = self.starts(part for part in parts if part[0] in begun and part not in committed)
        new = [part for part in parts if part[0] not in begun]
        ends = self._list(new, OffsetSpec.latest())
        chosen = self._list(new, parse_start(self._source.start))
        return committed, added | {part: at if at >= 0 else ends[part] for part, at in chosen.items()}

    def pin(self) -> None:
        """Commits the first offsets, so that `latest` means the first start and not each one."""
        if not (first := self.positions()[1]):
            return
        places = [TopicPartition(*part, offset) for part, offset in first.items()]
        with kafka_errors(f"cannot set the offsets of {self._group}"):
            try:
                self._commits.set(places)
            except KafkaException as error:  # a group with members refuses, and they commit these themselves
                if is_denial(error.args[0]):
                    raise

    def lag(self) -> tuple[int, int]:
        """Offsets not yet read, open transactions apart, and those that retention deleted unread."""
        committed, first = self.positions()
        at = committed | first
        starts, ends = self.starts(at), self._list(at, OffsetSpec.latest())
        beyond = self._list(
            [part for part in at if at[part] > ends[part]], OffsetSpec.latest(), settled=False
        )
        # An offset past the end belongs to a topic since deleted and made again.
        at |= {part: starts[part] for part, end in beyond.items() if at[part] > end}
        return behind_and_lost(at, starts, ends)
