"""The one safe way to run a Faust stage. For every batch:

1. The handler gets the raw messages.
2. It returns only when all that it sent has been delivered, and all that it stored is durable.
3. The offsets are committed.

A crash at any point repeats the batch, so what a handler writes must be idempotent. If the handler raises, the
batch is split until the message that fails alone is found, and that one goes to `dead`. A message that takes the
whole process down is found by a count of tries, kept beside the committed offset. Errors of the broker,
ClickHouse or the disk never blame a message: they end the process, for the supervisor to restart.
"""

import asyncio
import contextlib
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any, NamedTuple

from confluent_kafka import KafkaException
from faust.types import TP

from ...schemas.credentials import hide_credentials, showable_start
from ...schemas.errors import MessageError, ServiceError
from ...schemas.messages import Admitted, Dead, Gap
from ...schemas.outcomes import moment
from ...schemas.settings import Settings
from ..admin.topics import READS, Topic
from ..io.outbox import Outbox, Parcel
from ..io.unread import is_awaited
from .app import make_app
from .polls import Mark, Poll, PollConsumer

BATCH_TRIES = 2
SINGLE_TRIES = 3
_STOP_WAIT = 10.0
_OUTAGES = (ServiceError, OSError, KafkaException)

log = logging.getLogger(__name__)


class Message(NamedTuple):
    topic: Topic
    partition: int
    offset: int
    at: float
    key: bytes
    value: bytes

    @property
    def place(self) -> str:
        """Unique in its topic. The time keeps it so when the topic is deleted and made again."""
        return f"{self.partition}-{self.offset}-{round(self.at * 1000):x}"


Handler = Callable[[list[Message]], Awaitable[None]]


class Stage:
    def __init__(
        self,
        settings: Settings,
        name: str,
        instance: str,
        *,
        batch: int = 1000,
        linger: float = 0.02,
        busy_linger: float = 0,
    ) -> None:
        """`instance` stays the same across restarts, so that the group need not wait for the old process.

        A batch waits `linger` seconds to fill, or `busy_linger` while messages come fast.
        """
        self.settings = settings
        self.name = name
        self.instance = instance
        self.outbox = Outbox(settings)
        self.on_revoked: Callable[[], None] = lambda: None
        self.on_assigned: Callable[[set[int]], None] = lambda partitions: None
        self.on_stop: Callable[[], Awaitable[None]] | None = None
        self.counts: Counter[str] = Counter()  # since the process began, for /metrics
        self.gauges: dict[str, Callable[[], float]] = {}
        self._app = make_app(settings, name, instance, batch)
        self._consumer: PollConsumer = self._app.consumer  # type: ignore[assignment]
        self._consumer.lingers = linger, max(linger, busy_linger)
        self._marks: dict[TP, Mark] = {}
        self._noted: dict[TP, int] = {}  # partitions whose committed mark counts a try of ours
        self._proven: set[TP] = set()
        self._handling: asyncio.Task[None] | None = None
        self._assigned = False
        self._stopping = asyncio.Event()
        self._failure: BaseException | None = None
        self._tasks: set[asyncio.Task[Any]] = set()

    def holds_lease(self) -> bool:
        """True while no other worker can have been given this one's partitions."""
        return self._assigned and self._consumer.silence() < self.settings.kafka.session_timeout * 2 / 3

    def stop(self) -> None:
        self._stopping.set()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Runs work beside the agent. If it raises, the stage ends with that error."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            self._failure = self._failure or task.exception()
            self.stop()

    def bury(self, parcel: Parcel, message: Message, reason: str, *, part: str = "") -> None:
        """Sends a message, or the numbered part of one, to `dead`."""
        dead = self._dead(message, reason, part, self.settings.kafka.max_message_bytes // 2)
        parcel.send(Topic.DEAD, dead.id, dead)
        self.counts["dead_letters"] += 1

    def _dead(self, message: Message, reason: str, part: str, room: int) -> Dead:
        value = showable_start(message.value, room)
        return Dead(
            id=f"{self.name}:{message.topic}:{part or message.place}",
            at=moment(message.at),
            stage=self.name,
            topic=message.topic,
            partition=message.partition,
            offset=message.offset,
            reason=hide_credentials(reason)[:2000].encode(errors="replace").decode(),
            key=showable_start(message.key, 1000),
            value=value,
            truncated=value != message.value,
        )

    async def run(self, handle: Handler) -> None:
        """Runs until `stop`, or raises what made going on unsafe."""
        app = self._app
        names = [topic.of(self.settings) for topic in READS[self.name]]

        async def agent(polls: AsyncIterator[Poll]) -> None:
            async for poll in polls:
                poll.taken = True
                if poll.epoch == self._consumer.epoch and not self._stopping.is_set():
                    self._handling = self.spawn(self._take(poll, handle))
                    await asyncio.wait([self._handling])
                    if self._handling.cancelled():
                        self._consumer.new_epoch()
                poll.finished.set()

        app.agent(app.topic(*names, acks=False), name=self.name)(agent)  # type: ignore[arg-type]
        app.on_partitions_revoked.connect(self._revoked)  # type: ignore[arg-type]
        app.on_partitions_assigned.connect(self._given)  # type: ignore[arg-type]
        self.spawn(app.start())
        self.spawn(self._watch())
        try:
            await self._stopping.wait()
        finally:
            self.stop()
            await self._wind_down()
        if self._failure:
            raise self._failure

    async def _wind_down(self) -> None:
        await self._finish_batch(_STOP_WAIT / 2)
        for step in filter(None, [self.on_stop, self._app.stop]):
            await asyncio.wait([self.spawn(_awaited(step))], timeout=_STOP_WAIT)
        for task in self._tasks:
            task.cancel()

    async def _finish_batch(self, patience: float) -> None:
        if self._handling and (await asyncio.wait([self._handling], timeout=patience))[1]:
            self._handling.cancel()
        # A commit waits for as long as the broker is away.
        await asyncio.wait([self.spawn(self._acquit())], timeout=patience)

    async def _revoked(self, sender: Any, partitions: set[TP], **signal: Any) -> None:
        self._assigned = False
        self.on_revoked()
        await self._finish_batch(self.settings.kafka.session_timeout / 3)

    async def _given(self, sender: Any, partitions: set[TP], **signal: Any) -> None:
        self._assigned = True
        self.on_assigned({partition.partition for partition in partitions})
        self.spawn(self._consumer.beat())

    async def _watch(self) -> None:
        """Faust only notes a crash, and a failed join leaves it rebalancing for good."""
        patience = _join_patience(self.settings)
        stuck = 0
        while not self._app.crashed and not self._consumer.crashed:
            await asyncio.sleep(1)
            # While the broker is away there is nothing to gain from a restart, and fetched pages to lose.
            waiting = len(self.outbox.producer) > 0
            healthy = self.holds_lease() and not self._app.rebalancing
            stuck = 0 if healthy or waiting else stuck + 1
            if stuck > patience:
                raise ServiceError(f"could not join the group {self._app.conf.id} in {patience:.0f} s")
        raise ServiceError(
            f"the Kafka consumer failed: {self._app.crash_reason or self._consumer.crash_reason!r}"
        )

    async def _take(self, poll: Poll, handle: Handler) -> None:
        if poll.marks:
            self._marks, self._noted = poll.marks, {}
        await self._report_losses(poll)
        await self._commit({partition: Mark(offset) for partition, offset in poll.passed.items()})
        batches = {
            partition: [self._message(record) for record in records]
            for partition, records in poll.records.items()
        }
        if any(self._marks[partition].tries >= BATCH_TRIES for partition in batches):
            await self._take_singly(batches, handle)
            return
        if not batches or not await self._note_try(
            {p: 1 + self._marks[p].tries for p in batches.keys() - self._proven}
        ):
            return
        await self._isolate([message for batch in batches.values() for message in batch], handle)
        await self._commit({partition: Mark(batch[-1].offset + 1) for partition, batch in batches.items()})
        self._proven.update(batches)

    async def _take_singly(self, batches: dict[TP, list[Message]], handle: Handler) -> None:
        for partition, batch in batches.items():
            for message in batch:
                tries = max(self._marks[partition].tries, BATCH_TRIES)
                if tries >= BATCH_TRIES + SINGLE_TRIES:
                    await self._give_up(message, f"the {self.name} stage died {SINGLE_TRIES} times on it")
                elif await self._note_try({partition: tries + 1}):
                    await self._isolate([message], handle)
                else:
                    return
                if not await self._commit({partition: Mark(message.offset + 1)}):
                    return

    async def _isolate(self, messages: list[Message], handle: Handler) -> None:
        try:
            await handle(messages)
        except (Exception, asyncio.CancelledError) as error:
            _heed_cancellation()
            if _is_outage(error):
                raise
            if len(messages) == 1:
                known = isinstance(error, MessageError)
                await self._give_up(messages[0], str(error) if known else f"{type(error).__name__}: {error}")
                return
        else:
            _heed_cancellation()
            self.counts["messages"] += len(messages)
            return
        middle = len(messages) // 2
        await self._isolate(messages[:middle], handle)
        await self._isolate(messages[middle:], handle)

    async def _give_up(self, message: Message, reason: str) -> None:
        log.warning("%s[%d] at %d is dead: %s", message.topic, message.partition, message.offset, reason)
        if message.topic is Topic.DEAD:  # which would go round for ever
            return
        parcel = self.outbox.parcel()
        self.bury(parcel, message, reason)
        try:
            await parcel.delivered()
        except MessageError:  # the topic's own limit is lower than the setting
            parcel, dead = self.outbox.parcel(), self._dead(message, reason, "", 1000)
            parcel.send(Topic.DEAD, dead.id, dead)
            await parcel.delivered()

    async def _note_try(self, tries: dict[TP, int]) -> bool:
        self._noted.update(tries)
        return await self._store({p: Mark(self._marks[p].offset, count) for p, count in tries.items()})

    async def _acquit(self) -> dict[TP, int]:
        """Takes back the try that is counted against the messages in hand."""
        noted, self._noted = self._noted, {}
        if noted:
            await self._consumer.store(
                {partition: Mark(self._marks[partition].offset) for partition in noted}
            )
        return noted

    @contextlib.asynccontextmanager
    async def waiting(self) -> AsyncIterator[None]:
        """For a handler's long wait on something else: a crash meanwhile is not its messages' fault."""
        noted = await self._acquit()
        yield
        await self._note_try(noted)

    async def _commit(self, marks: dict[TP, Mark]) -> bool:
        self._marks.update(marks)
        self._noted = {partition: tries for partition, tries in self._noted.items() if partition not in marks}
        return await self._store(marks)

    async def _store(self, marks: dict[TP, Mark]) -> bool:
        if not marks or await self._consumer.store(marks):
            return True
        self._noted = {}  # another member may move these marks on
        self._consumer.new_epoch()
        return False

    async def _report_losses(self, poll: Poll) -> None:
        """A gap before a poll is a transaction's marker, or messages that retention deleted unread."""
        gaps = [p for p, records in poll.records.items() if records[0].offset > self._marks[p].offset]
        if not (doubtful := {*gaps, *poll.marks, *poll.passed}):
            return
        for partition, earliest in (await self._consumer.starts(list(doubtful))).items():
            offset = self._marks[partition].offset
            in_hand = poll.records.get(partition)
            start = min(earliest, in_hand[0].offset) if in_hand else earliest
            if start <= offset:
                continue
            reason = (
                f"LOST: retention deleted {start - offset:,} messages of {partition.topic}[{partition.partition}] "
                f"before the {self.name} stage read them. Raise the retention, or keep the stage running"
            )
            log.error(reason)
            self.counts["lost_messages"] += start - offset
            parcel = self.outbox.parcel()
            gap = Message(self._topic(partition.topic), partition.partition, offset, time.time(), b"", b"")
            self.bury(parcel, gap, reason, part=f"lost-{partition.partition}-{offset}")
            if gap.topic is Topic.FETCHED and is_awaited(self.name, has_read=offset > 0):
                # Only the frontier knows which URLs stood there, and any of its partitions may hold some.
                lost = Admitted(lost=[Gap(partition=partition.partition, start=offset, end=start)])
                for number in range(self.settings.kafka.partitions):
                    parcel.send(Topic.ADMITTED, "", lost, number)
            await parcel.delivered()
            await self._commit({partition: Mark(start)})

    def _topic(self, name: str) -> Topic:
        return Topic(name.removeprefix(self.settings.name + "."))

    def _message(self, record: Any) -> Message:
        at = max(record.timestamp or 0, 0) / 1000
        topic = self._topic(record.topic)
        return Message(topic, record.partition, record.offset, at, record.key or b"", record.value or b"")


def _join_patience(settings: Settings) -> float:
    return 4 * settings.kafka.session_timeout + 30


def _heed_cancellation() -> None:
    """What a handler returns or raises after it was cancelled says nothing about its messages."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


def _is_outage(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return error.subgroup(_OUTAGES) is not None
    return isinstance(error, _OUTAGES)


async def _awaited(step: Callable[[], Awaitable[Any]]) -> None:
    with contextlib.suppress(asyncio.CancelledError):
        await step()
