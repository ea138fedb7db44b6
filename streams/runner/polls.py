"""Faust's consumer, changed so that it cannot lose a message. All use of its internals is in this file.

Left alone, faust-streaming 0.15 commits past messages that were never handled: it acks on an exception, skips
holes, takes offset gaps as acked, and drops what is queued at a rebalance or a pause. It also costs more per
event than most stages do. So its acks are off, and a whole poll travels to the agent as one event:

- A poll starts only when the one before it has been handled.
- A poll belongs to an epoch. Whatever may have dropped a poll starts a new epoch.
- The first poll of an epoch starts from the committed offsets, and only `Stage` commits.
"""

import asyncio
import contextlib
import logging
import math
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import aiokafka.errors
from aiokafka.consumer.fetcher import READ_COMMITTED
from aiokafka.structs import OffsetAndMetadata
from faust.transport.drivers.aiokafka import AIOKafkaConsumerThread, Consumer
from faust.types import TP
from faust.types.tuples import ConsumerMessage

from .throughput import Throughput

_LOST_POLL = 5.0
_FETCH_WAIT_MS = 400
_REPLAN = 0.2
# Asking Kafka for nothing is most of an idle stage's cost. A message ends either wait at once.
_QUIET_AFTER = 10.0
_QUIET_FETCH_WAIT_MS = 8000
_QUIET_POLL = 3.0
_BUSY_FETCH_BYTES = 1 << 20  # fewer and larger answers, each within the usual wait
_BUSY = 30  # messages a second
_FADING = 5.0  # seconds


class Mark(NamedTuple):
    """A committed offset, with the number of times that handling has begun there and never ended."""

    offset: int
    tries: int = 0


@dataclass(eq=False)
class Poll:
    epoch: int
    records: dict[TP, list[Any]]
    marks: dict[TP, Mark]  # of every assigned partition, in an epoch's first poll
    passed: dict[TP, int]  # positions reached with no message: past a transaction's marker, say
    taken: bool = False
    finished: asyncio.Event = field(default_factory=asyncio.Event)


class _Thread(AIOKafkaConsumerThread):
    logger = logging.getLogger("faust.consumer")
    heard = (0.0, 0.0)  # when the last answered heartbeat was sent, by the monotonic and the wall clock
    busy = False  # messages come fast, and the stage would linger for more anyway
    stirred = math.inf  # when a message last came or an epoch began

    def is_quiet(self) -> bool:
        return time.monotonic() > self.stirred + _QUIET_AFTER

    def _create_consumer(self, loop: asyncio.AbstractEventLoop) -> Any:
        consumer = super()._create_consumer(loop)
        bootstrap = consumer._client.bootstrap

        async def checked_bootstrap() -> None:
            # A broker that is coming back lists no broker yet, and aiokafka would never ask again.
            await bootstrap()
            if not consumer._client.cluster.brokers():
                raise aiokafka.errors.KafkaConnectionError("the cluster has no live broker")

        consumer._client.bootstrap = checked_bootstrap
        return consumer

    async def on_start(self) -> None:
        while True:
            try:
                await super().on_start()
                break
            except aiokafka.errors.KafkaConnectionError:  # the stage's watchdog bounds this wait
                await self._ensure_consumer().stop()
                await asyncio.sleep(1)
        consumer = self._ensure_consumer()
        fetcher = consumer._fetcher
        fetcher._isolation_level = READ_COMMITTED
        plan = fetcher._get_actions_per_node

        def timed_plan(assignment: Any) -> Any:
            # A partition that is left out of a fetch, as one with messages in hand is, waits for the next.
            if fetcher._records:
                self.stirred = time.monotonic()
            quiet = self.is_quiet()
            fetcher._fetch_max_wait_ms = _QUIET_FETCH_WAIT_MS if quiet else _FETCH_WAIT_MS
            fetcher._fetcher_timeout = _QUIET_POLL if quiet else _REPLAN  # an answer ends this wait too
            fetcher._fetch_min_bytes = _BUSY_FETCH_BYTES if self.busy and not quiet else 1
            return plan(assignment)

        fetcher._get_actions_per_node = timed_plan
        coordinator = consumer._coordinator
        beat = coordinator._do_heartbeat

        async def timed_beat() -> bool:
            sent = (time.monotonic(), time.time())
            if answered := await beat():
                self.heard = sent
            return bool(answered)

        coordinator._do_heartbeat = timed_beat

    async def on_thread_stop(self) -> None:
        if self._consumer is not None and self._consumer._coordinator is not None:
            # A static member keeps its place when it closes. One that means to stop must give it up.
            self._consumer._coordinator._group_instance_id = None
        await super().on_thread_stop()

    async def beat(self) -> None:
        await self._ensure_consumer()._coordinator._do_heartbeat()

    async def rewind(self) -> dict[TP, Mark]:
        consumer = self._ensure_consumer()
        assigned = consumer.assignment()
        committed = await consumer._coordinator.fetch_committed_offsets(assigned)
        marks = {}
        for partition in assigned:
            offset, note = committed.get(partition, (0, ""))
            mark = Mark(max(offset, 0), int(note) if note and note.isdigit() else 0)
            consumer.seek(partition, mark.offset)
            marks[TP(*partition)] = mark
        return marks

    async def positions(self) -> dict[TP, int]:
        subscription = self._ensure_consumer()._subscription
        if subscription.reassignment_in_progress:
            return {}
        assignment = subscription.subscription.assignment
        states = {TP(*partition): assignment.state_value(partition) for partition in assignment.tps}
        return {partition: state.position for partition, state in states.items() if state.has_valid_position}

    async def store(self, marks: dict[TP, Mark]) -> None:
        await self._ensure_consumer().commit(
            {
                aiokafka.TopicPartition(*partition): OffsetAndMetadata(offset, str(tries or ""))
                for partition, (offset, tries) in marks.items()
            }
        )

    async def starts(self, partitions: list[TP]) -> dict[TP, int]:
        wanted = [aiokafka.TopicPartition(*partition) for partition in partitions]
        found = await self._ensure_consumer().beginning_offsets(wanted)
        return {TP(*partition): offset for partition, offset in found.items()}


class PollConsumer(Consumer):
    logger = logging.getLogger("faust.consumer")
    _thread: _Thread
    lingers = (0.0, 0.0)  # while messages are few, and while they are many
    epoch = 0
    _rewound = -1
    _next: dict[TP, int]
    _serial = 0
    _last: Poll | None = None

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._pace = Throughput(_FADING)
        super().__init__(*arguments, **options)

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def new_epoch(self) -> None:
        self.epoch += 1
        self._thread.stirred = time.monotonic()
        if self._last and not self._last.taken:
            self._last.finished.set()

    def silence(self) -> float:
        """Seconds since the group's coordinator is known to have counted this member in."""
        monotonic, wall = self._thread.heard
        # The monotonic clock stands still while a machine sleeps, and the wall clock can be set back.
        return max(time.monotonic() - monotonic, time.time() - wall)

    async def beat(self) -> None:
        await self._ask(self._thread.beat)

    async def store(self, marks: dict[TP, Mark]) -> bool:
        """Commits. False if the group has moved on, in which case the messages come again."""
        return await self._ask(self._thread.store, marks) is not False

    async def starts(self, partitions: list[TP]) -> dict[TP, int]:
        while (starts := await self._ask(self._thread.starts, partitions)) is False:
            await asyncio.sleep(0.5)
        return dict(starts)

    async def _ask(self, method: Any, *arguments: Any) -> Any:
        try:
            return await self._thread.call_thread(method, *arguments)
        except (aiokafka.errors.GroupAuthorizationFailedError, aiokafka.errors.TopicAuthorizationFailedError):
            raise
        except (aiokafka.errors.KafkaError, TimeoutError) as error:
            self.log.info("Kafka refused %s: %r", method.__name__, error)
            return False

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self.new_epoch()
        await super().on_partitions_revoked(revoked)

    async def perform_seek(self) -> None:
        self.new_epoch()

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's check for stalls reads the acks that are off here."""

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:
        if self._last and not self._last.finished.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._last.finished.wait(), _LOST_POLL)
            if not self._last.taken:
                self.new_epoch()
            return {}
        epoch, marks = self.epoch, {}
        if self._rewound != epoch:
            if not (marks := await self._ask(self._thread.rewind)):
                await asyncio.sleep(0.2)
                return {}
            self._rewound, self._next = epoch, {partition: mark.offset for partition, mark in marks.items()}
        try:
            timeout = _QUIET_POLL if self._thread.is_quiet() else timeout
            records = await self._gather(active_partitions, 0 if marks else timeout)
            positions = {} if records else await self._ask(self._thread.positions) or {}
        except BaseException:
            self.new_epoch()  # what was gathered is gone, and Faust may restart its fetcher
            raise
        # A position goes back when the committed offset was past the end of the log.
        passed = {partition: at for partition, at in positions.items() if at != self._next.get(partition, at)}
        self._next |= passed | {partition: batch[-1].offset + 1 for partition, batch in records.items()}
        if not (records or marks or passed):
            return {}
        self._thread.stirred = time.monotonic()
        self._last = Poll(epoch, records, marks, passed)
        return {next(iter(records or marks or passed)): [self._last]}

    async def _gather(self, partitions: set[TP] | None, timeout: float) -> dict[TP, list[Any]]:
        """Once something has come, lingers for more: each poll costs a delivery and a commit."""
        records: dict[TP, list[Any]] = {}
        room = self.app.conf.broker_max_poll_records or 1
        busy = self._pace.a_second() > _BUSY
        linger, deadline = self.lingers[busy], None
        self._thread.busy = busy and 1000 * linger > _FETCH_WAIT_MS
        while True:
            for partition, more in (await super()._getmany(partitions, timeout)).items():
                records.setdefault(TP(*partition), []).extend(more)
                room -= len(more)
                self._pace.add(len(more))
            deadline = deadline or time.monotonic() + linger
            if not records or room <= 0 or time.monotonic() >= deadline:
                return records
            await asyncio.sleep(min(linger, max(0.2, linger / 4)))
            timeout = 0

    def _to_message(self, tp: TP, record: Any) -> ConsumerMessage:
        self._serial += 1  # in place of an offset, since Faust drops an event whose offset goes back
        generation = self.app.consumer_generation_id
        return ConsumerMessage(
            tp.topic,
            tp.partition,
            self._serial,
            0.0,
            0,
            [],
            None,
            record,
            None,
            0,
            0,
            tp,
            generation_id=generation,
        )
