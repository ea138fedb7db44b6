"""The bridge stage: `source.topics` in; `urls` out, with `dead` for the rest.

Faust cannot read compacted or transactional topics safely, so this stage is a confluent-kafka consumer. Like the
other stages, it reads a batch, waits until all its output is delivered, and only then commits.
"""

import asyncio
import contextlib
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from ...schemas.credentials import showable_start
from ...schemas.dead_letters import Dead
from ...schemas.labels import loss_reason
from ...schemas.messages import Submission
from ...schemas.outcomes import moment
from ...schemas.settings import Settings
from ...streams.admin.access import guard
from ...streams.admin.sources import Part, Sources
from ...streams.admin.topics import BRIDGE, Topic, group_of
from ...streams.io import clients
from ...streams.io.codecs import encode
from ...streams.io.submitter import Submitter
from .registry import RegistryUnavailableError
from .url_finder import Reader

_BATCH = 2000
_DEAD_BYTES = 32_768  # fits any topic's limit; the whole message stands at its offset
_WARN_EVERY = 60.0

log = logging.getLogger(__name__)


class Bridge:
    name = BRIDGE

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.counts: Counter[str] = Counter()
        self.gauges: dict[str, Callable[[], float]] = {}
        self._reader = Reader(settings)
        self._sources = Sources(clients.connect(settings), settings)
        self._submitter = Submitter(settings)
        self._stopping = threading.Event()
        self._batch: list[Any] = []
        self._next: dict[Part, int] = {}
        self._uncommitted: set[Part] = set()
        self._joined = False
        self._polled_at = 0.0

    def stop(self) -> None:
        self._stopping.set()

    def holds_lease(self) -> bool:
        """True while it is in its group and not held up by Kafka or the registry."""
        return self._joined and time.monotonic() - self._polled_at < self.settings.kafka.session_timeout

    def work(self) -> None:
        session = int(self.settings.kafka.session_timeout * 1000)
        config = {
            "group.id": group_of(self.settings, BRIDGE),
            "isolation.level": "read_committed",
            "session.timeout.ms": session,
            "heartbeat.interval.ms": session // 10,
            "max.poll.interval.ms": 86_400_000,  # a batch waits out an outage of the registry
            "topic.metadata.refresh.interval.ms": 10_000,  # to see added partitions
            "fetch.wait.max.ms": 200,
        }
        with (
            clients.kafka_errors("cannot read source.topics"),
            contextlib.closing(clients.reader(self.settings, **config)) as consumer,
        ):
            topics = sorted(set(self.settings.source.topics))
            consumer.subscribe(
                topics, on_assign=self._assigned, on_revoke=self._revoked, on_lost=self._revoked
            )
            while not self._stopping.is_set():
                self._polled_at = time.monotonic()
                self._poll_batch(consumer)
                if self._forward():
                    self._commit(consumer)

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        committed, first = self._sources.positions()
        known = committed | first
        parts = [(each.topic, each.partition) for each in partitions]
        self._next = {part: known.get(part, 0) for part in parts}
        self._uncommitted = self._next.keys() & first.keys()
        consumer.assign([TopicPartition(*part, offset) for part, offset in self._next.items()])
        self._joined = True

    def _revoked(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        """The partitions' next owner reads the uncommitted messages again."""
        self._joined = False
        self._batch, self._next, self._uncommitted = [], {}, set()

    def _poll_batch(self, consumer: Consumer) -> None:
        self._batch = []
        while len(self._batch) < _BATCH and (event := consumer.poll(0 if self._batch else 0.2)) is not None:
            error = event.error()
            if error is None or error.code() == KafkaError._PARTITION_EOF:
                self._batch.append(event)
            elif error.fatal() or clients.is_denial(error):
                raise KafkaException(error)
            else:
                log.warning("%s", error.str())

    def _forward(self) -> bool:
        """Delivers the batch. False if a stop came first."""
        gaps = []
        for event in self._batch:
            part, offset = (event.topic(), event.partition()), event.offset()
            if offset > self._next[part]:
                gaps.append((part, self._next[part], offset))
            # A partition's end moves the offset past transaction markers and aborted messages.
            self._next[part] = offset if event.error() else offset + 1
            self._uncommitted.add(part)
            if not event.error() and not self._forward_message(event):
                return False
        self._report_losses(gaps)
        self._submitter.flush()
        return True

    def _forward_message(self, message: Any) -> bool:
        if (value := message.value()) is None:
            self.counts["tombstones"] += 1
            return True
        part, offset, stamp = (message.topic(), message.partition()), message.offset(), message.timestamp()[1]
        # The time keeps it unique when the topic is deleted and made again.
        place = f"{part[0]}:{part[1]}-{offset}-{max(stamp, 0):x}"
        if (results := self._read(value, place)) is None:
            return False
        reasons = [each.refusal.detail for each in results if each.refusal]
        for submission in results:
            if submission.refusal:
                submission.refusal.at = min(max(stamp, 0) / 1000, time.time())
            self._submitter.submit(submission)
        if reasons:
            more = f" (and {len(reasons) - 1:,} more of its URLs)" if len(reasons) > 1 else ""
            self._dead_letter(place, part, offset, reasons[0][:2000] + more, message.key() or b"", value)
        self.counts["messages"] += 1
        return True

    def _read(self, value: bytes, place: str) -> list[Submission] | None:
        warn_at = 0.0
        while True:
            try:
                return list(self._reader.read(value, place))
            except RegistryUnavailableError as error:
                if time.monotonic() >= warn_at:
                    log.warning("%s. Waiting for it", error)
                    warn_at = time.monotonic() + _WARN_EVERY
            if self._stopping.wait(1):
                return None

    def _report_losses(self, gaps: list[tuple[Part, int, int]]) -> None:
        """A gap is compaction or a transaction, unless the partition now starts after it began."""
        starts = self._sources.starts({part for part, _, _ in gaps})
        for part, begin, end in gaps:
            if (lost := min(starts[part], end) - begin) > 0:
                reason = loss_reason(lost, *part, BRIDGE)
                log.error(reason)
                self.counts["lost_messages"] += lost
                self._dead_letter(f"{part[0]}:lost-{part[1]}-{begin}", part, begin, reason, b"", b"", lost)

    def _dead_letter(
        self, place: str, part: Part, offset: int, reason: str, key: bytes, value: bytes, lost: int = 0
    ) -> None:
        shown = showable_start(value, _DEAD_BYTES)
        dead = Dead(
            id=f"{BRIDGE}:{place}",
            at=moment(time.time()),  # an old message's own time could be past the table's retention
            stage=BRIDGE,
            topic=part[0],
            partition=part[1],
            offset=offset,
            lost=lost,
            reason=reason.encode(errors="replace").decode(),
            key=showable_start(key, 1000),
            value=shown,
            truncated=shown != value,
        )
        self._submitter.send(Topic.DEAD, dead.id.encode(), encode(dead))
        self.counts["dead_letters"] += 1

    def _commit(self, consumer: Consumer) -> None:
        if not (offsets := [TopicPartition(*part, self._next[part]) for part in self._uncommitted]):
            return
        try:
            answers = consumer.commit(offsets=offsets, asynchronous=False)
        except KafkaException as error:  # it is tried again, unless the group has moved on
            if clients.is_denial(error.args[0]):
                raise
        else:
            self._uncommitted = {(each.topic, each.partition) for each in answers if each.error}


def make_stage(settings: Settings, instance: str) -> Bridge:
    return Bridge(settings)


async def run(stage: Bridge, folder: Path) -> None:
    watch = asyncio.create_task(guard(stage.settings, BRIDGE))
    work = asyncio.create_task(asyncio.to_thread(stage.work))
    try:
        for finished in asyncio.as_completed([watch, work]):
            await finished
            if work.done():
                return work.result()
    finally:
        stage.stop()
        watch.cancel()
