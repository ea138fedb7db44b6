"""Reads a fixed part of some topics again, outside every group, so that no stage's offsets or lag change."""

import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from confluent_kafka import KafkaError, TopicPartition

from ...schemas.errors import ServiceError
from ...schemas.outcomes import moment
from ...schemas.settings import MIB, Settings
from ...schemas.state.status import Span
from ..admin.offsets import Offsets, Place
from ..admin.topics import Topic
from . import clients
from .lookup import Lookup
from .message import Message

# Producers stamp their own messages, so a partition is only roughly in order of time.
_DISORDER = timedelta(minutes=10)
_BYTES_A_BATCH = 32 * MIB
_SILENCE = 8 * clients.TIMEOUT
_REFUSED = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError._UNKNOWN_PARTITION)


class Holding(NamedTuple):
    """What a topic has lost of the time that was asked for."""

    topic: Topic
    deleted: int  # messages, some of which may be from before that time
    begins: datetime | None  # from when it is whole; None if a partition has lost everything


def place_of(span: Span) -> Place:
    return Topic(span.topic), span.partition


def span_of(place: Place, start: int, end: int) -> Span:
    return Span(topic=place[0], partition=place[1], start=start, end=max(start, end), position=start)


def spans_of(
    settings: Settings,
    offsets: Offsets,
    topics: Iterable[Topic],
    since: datetime | None,
    until: datetime | None,
) -> list[Span]:
    """The offsets that cover that time. They may also hold messages from outside it."""
    topics = list(topics)
    starts, ends = offsets.starts(topics), offsets.ends(topics)
    if since:
        starts = ends | _first_from(settings, ends, since)
    if until and until.timestamp() < time.time():
        ends |= _first_from(settings, ends, until + _DISORDER)
    return [span_of(place, starts[place], end) for place, end in ends.items()]


def _first_from(settings: Settings, places: Iterable[Place], at: datetime) -> dict[Place, int]:
    """Leaves out the partitions that have nothing so late."""
    named = {(topic.of(settings), partition): (topic, partition) for topic, partition in places}
    asked = [TopicPartition(*name, max(0, int(at.timestamp() * 1000))) for name in named]
    with (
        closing(clients.reader(settings)) as consumer,
        clients.kafka_errors("cannot look up a time in the topics"),
    ):
        found = clients.from_leader(lambda: consumer.offsets_for_times(asked, timeout=clients.TIMEOUT))
    return {named[each.topic, each.partition]: each.offset for each in found if each.offset >= 0}


def holdings(settings: Settings, offsets: Offsets, spans: list[Span]) -> list[Holding]:
    """Describes each topic that may not reach back as far as the spans were meant to."""
    topics = list(dict.fromkeys(Topic(span.topic) for span in spans))
    starts, ends = offsets.starts(topics), offsets.ends(topics)
    found = []
    with Lookup(settings) as lookup:
        for topic in topics:
            used = [span for span in spans if span.topic == topic and ends[place_of(span)]]
            bare = [place_of(span) for span in used if span.start <= starts[place_of(span)]]
            cut = [place for place in bare if starts[place]]
            if not cut and (not bare or len(bare) < len(used)):
                continue
            firsts = [lookup.first_from(place, starts[place]) for place in cut or bare]
            times = [moment(first.at) for first in firsts if first]
            begins = (max if cut else min)(times) if len(times) == len(firsts) else None
            found.append(Holding(topic, sum(starts[place] for place in cut), begins))
    return found


class Reader(AbstractContextManager["Reader"]):
    """Moves the position of each span as it reads, so it takes spans of its own."""

    def __init__(self, settings: Settings, spans: list[Span]) -> None:
        self.overtaken = 0  # messages that retention deleted ahead of it, for the caller to take
        self._open = {
            (Topic(span.topic).of(settings), span.partition): span
            for span in spans
            if span.position < span.end
        }
        self._jumps: dict[tuple[str, int], tuple[int, int]] = {}
        self._consumer = clients.reader(settings)
        self._consumer.assign([TopicPartition(*name, span.position) for name, span in self._open.items()])

    def __exit__(self, *error: object) -> None:
        self._consumer.close()

    @property
    def finished(self) -> bool:
        return not self._open

    def batches(self, most: int) -> Iterator[list[Message]]:
        while self._open:
            yield self.read(most)

    def read(self, most: int) -> list[Message]:
        messages: list[Message] = []
        size, heard = 0, time.monotonic()
        with clients.kafka_errors("cannot read the topics"):
            while self._open and len(messages) < most and size < _BYTES_A_BATCH:
                records = [] if (first := self._consumer.poll(0.2)) is None else [first]
                records += self._consumer.consume(most - len(messages) - len(records), 0)
                for record in records:
                    name, offset = (record.topic() or "", record.partition() or 0), record.offset() or 0
                    if (error := record.error()) and error.code() != KafkaError._PARTITION_EOF:
                        if error.fatal() or error.code() in _REFUSED:
                            raise ServiceError(f"cannot read {name[0]}: {error.str()}")
                    elif span := self._open.get(name):
                        heard = time.monotonic()
                        if not error and span.position <= offset < span.end:
                            at, value = max(record.timestamp()[1], 0) / 1000, record.value() or b""
                            messages.append(Message(*place_of(span), offset, at, record.key() or b"", value))
                            size += len(value)
                        self._move(name, span, offset, past=not error)
                if time.monotonic() - heard > _SILENCE:
                    raise ServiceError(f"cannot read {next(iter(self._open))[0]}: Kafka sends nothing")
            self._count_overtaken()
        return messages

    def _move(self, name: tuple[str, int], span: Span, offset: int, *, past: bool) -> None:
        if offset > span.position:
            self._jumps.setdefault(name, (span.position, min(offset, span.end)))
        span.position = max(span.position, min(offset + past, span.end))
        if span.position == span.end:
            del self._open[name]
            self._consumer.incremental_unassign([TopicPartition(*name)])

    def _count_overtaken(self) -> None:
        """Offsets also jump over transaction markers, so a jump is a loss only below the partition's start."""
        for name, (left, reached) in self._jumps.items():
            ask = partial(
                self._consumer.get_watermark_offsets, TopicPartition(*name), timeout=clients.TIMEOUT
            )
            self.overtaken += max(0, min(reached, clients.from_leader(ask)[0]) - left)
        self._jumps.clear()


def unread(settings: Settings, offsets: Offsets, stage: str) -> Iterator[Message]:
    """What a live stage has yet to handle."""
    committed = offsets.committed(stage)
    ends = offsets.ends({topic for topic, _ in committed})
    with Reader(settings, [span_of(place, at, ends[place]) for place, at in committed.items()]) as reader:
        for batch in reader.batches(1000):
            yield from batch
