"""Runs a stage's Faust app: joins the group, passes each poll to `Batches`, watches for failures, and stops."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any

from faust.types import TP

from ...schemas.errors import ServiceError
from ...schemas.settings import Settings
from ..admin.topics import READS
from ..io.message import Message
from ..io.outbox import Outbox
from .app import make_app
from .batches import Batches, Handler
from .checkpoints import Checkpoints, Release
from .dead_letters import DeadLetters
from .faust_internals import Poll, PollConsumer

__all__ = ["Handler", "Message", "Release", "Stage"]

_STOP_WAIT = 10.0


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
        self.on_rewound: Callable[[], None] = lambda: None  # all that is uncommitted is about to come again
        self.on_assigned: Callable[[set[int]], None] = lambda partitions: None
        self.on_stop: Callable[[], Awaitable[None]] | None = None
        self.counts: Counter[str] = Counter()  # since the process began, for /metrics
        self.gauges: dict[str, Callable[[], float]] = {}
        self._app = make_app(settings, name, instance, batch)
        self._consumer: PollConsumer = self._app.consumer  # type: ignore[assignment]
        self._consumer.lingers = linger, max(linger, busy_linger)
        self._checkpoints = Checkpoints(self._consumer)
        self.waiting = self._checkpoints.waiting
        self.dead_letters = DeadLetters(settings, name, self.outbox, self.counts)
        self._handling: asyncio.Task[None] | None = None
        self._assigned = False
        self._stopping = asyncio.Event()
        self._failure: BaseException | None = None
        self._tasks: set[asyncio.Task[Any]] = set()

    def holds_lease(self) -> bool:
        """True while no other worker can have been given this one's partitions."""
        return self._assigned and self._consumer.silence() < self.settings.kafka.session_timeout * 2 / 3

    def hold(self, message: Message) -> Release:
        """For work that outlasts the handler. The message comes again after a restart, unless it was released."""
        return self._checkpoints.hold(TP(message.topic.of(self.settings), message.partition), message.offset)

    def stop(self) -> None:
        self._stopping.set()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Runs work beside the agent. If it raises, the stage ends with that error."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)
        return task

    def _task_ended(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            self._failure = self._failure or task.exception()
            self.stop()

    async def run(self, handle: Handler) -> None:
        """Runs until `stop`, or raises what made going on unsafe."""
        app = self._app
        topics = {topic.of(self.settings): topic for topic in READS[self.name]}
        batches = Batches(
            self.name, topics, handle, self._consumer, self._checkpoints, self.dead_letters, self.counts
        )

        async def agent(polls: AsyncIterator[Poll]) -> None:
            async for poll in polls:
                poll.taken = True
                if poll.epoch == self._consumer.epoch and not self._stopping.is_set():
                    if poll.marks:
                        self.on_rewound()
                    self._handling = self.spawn(batches.take(poll))
                    await asyncio.wait([self._handling])
                    if self._handling.cancelled():
                        self._consumer.new_epoch()
                poll.finished.set()

        app.agent(app.topic(*topics, acks=False), name=self.name)(agent)  # type: ignore[arg-type]
        app.on_partitions_revoked.connect(self._revoked)  # type: ignore[arg-type]
        app.on_partitions_assigned.connect(self._granted)  # type: ignore[arg-type]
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

    async def _finish_batch(self, timeout: float) -> None:
        if self._handling and (await asyncio.wait([self._handling], timeout=timeout))[1]:
            self._handling.cancel()
        # A commit waits for as long as the broker is away.
        await asyncio.wait([self.spawn(self._checkpoints.uncount_try())], timeout=timeout)

    async def _revoked(self, sender: Any, partitions: set[TP], **signal: Any) -> None:
        self._assigned = False
        self.on_revoked()
        await self._finish_batch(self.settings.kafka.session_timeout / 3)

    async def _granted(self, sender: Any, partitions: set[TP], **signal: Any) -> None:
        self._assigned = True
        self.on_assigned({partition.partition for partition in partitions})
        self.spawn(self._consumer.beat())

    async def _watch(self) -> None:
        """Faust only notes a crash, and a failed join leaves it rebalancing for good."""
        timeout = _join_patience(self.settings)
        stuck = 0
        while not self._app.crashed and not self._consumer.crashed:
            await asyncio.sleep(1)
            # While the broker is away there is nothing to gain from a restart, and fetched pages to lose.
            waiting = len(self.outbox.producer) > 0
            healthy = self.holds_lease() and not self._app.rebalancing
            stuck = 0 if healthy or waiting else stuck + 1
            if stuck > timeout:
                raise ServiceError(f"could not join the group {self._app.conf.id} in {timeout:.0f} s")
        raise ServiceError(
            f"the Kafka consumer failed: {self._app.crash_reason or self._consumer.crash_reason!r}"
        )


def _join_patience(settings: Settings) -> float:
    return 4 * settings.kafka.session_timeout + 30


async def _awaited(step: Callable[[], Awaitable[Any]]) -> None:
    with contextlib.suppress(asyncio.CancelledError):
        await step()
