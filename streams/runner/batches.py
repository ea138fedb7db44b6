"""Handles each poll as one batch, in the order that loses nothing:

1. The handler gets the raw messages.
2. It returns only when all that it sent has been delivered, and all that it stored is durable.
3. The offsets are committed.

A crash at any point repeats the batch, so what a handler writes must be idempotent. If the handler raises, the
batch is split until the message that fails alone is found, and that one goes to `dead`. A message that takes the
whole process down is found by a count of tries, kept beside the committed offset. Errors of the broker,
ClickHouse or the disk never blame a message: they end the process, for the supervisor to restart.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from confluent_kafka import KafkaException
from faust.types import TP

from ...schemas.admitted import Gap
from ...schemas.errors import MessageError, ServiceError
from ..admin.topics import Topic
from ..io.message import Message
from .checkpoints import Checkpoints
from .dead_letters import DeadLetters
from .faust_internals import Poll, PollConsumer

BATCH_TRIES = 2
SINGLE_TRIES = 3
_OUTAGES = (ServiceError, OSError, KafkaException)

Handler = Callable[[list[Message]], Awaitable[None]]


@dataclass
class Batches:
    _stage: str
    _topics: dict[str, Topic]  # by their full names
    _handle: Handler
    _consumer: PollConsumer
    _checkpoints: Checkpoints
    _dead_letters: DeadLetters
    _counts: Counter[str]

    def __post_init__(self) -> None:
        # Counting a try costs a commit, so it stops once this process has handled a batch of the partition.
        self._proven: set[TP] = set()

    async def take(self, poll: Poll) -> None:
        checkpoints = self._checkpoints
        if poll.marks:
            checkpoints.start_from(poll.marks)
        await self._report_losses(poll)
        await checkpoints.commit(poll.passed)
        batches = {
            partition: list(map(self._message, records)) for partition, records in poll.records.items()
        }
        if any(checkpoints[partition].tries >= BATCH_TRIES for partition in batches):
            await self._take_singly(batches)
            return
        tries = {partition: 1 + checkpoints[partition].tries for partition in batches.keys() - self._proven}
        if not batches or not await checkpoints.count_try(tries):
            return
        await self._isolate([message for batch in batches.values() for message in batch])
        await checkpoints.commit({partition: batch[-1].offset + 1 for partition, batch in batches.items()})
        self._proven.update(batches)

    async def _take_singly(self, batches: dict[TP, list[Message]]) -> None:
        for partition, batch in batches.items():
            for message in batch:
                tries = max(self._checkpoints[partition].tries, BATCH_TRIES)
                if tries >= BATCH_TRIES + SINGLE_TRIES:
                    reason = f"the {self._stage} stage died {SINGLE_TRIES} times on it"
                    await self._dead_letters.deliver(message, reason)
                elif await self._checkpoints.count_try({partition: tries + 1}):
                    await self._isolate([message])
                else:
                    return
                if not await self._checkpoints.commit({partition: message.offset + 1}):
                    return

    async def _isolate(self, messages: list[Message]) -> None:
        try:
            await self._handle(messages)
        except (Exception, asyncio.CancelledError) as error:
            _heed_cancellation()
            if _is_outage(error):
                raise
            if len(messages) == 1:
                known = isinstance(error, MessageError)
                reason = str(error) if known else f"{type(error).__name__}: {error}"
                await self._dead_letters.deliver(messages[0], reason)
                return
        else:
            _heed_cancellation()
            self._counts["messages"] += len(messages)
            return
        middle = len(messages) // 2
        await self._isolate(messages[:middle])
        await self._isolate(messages[middle:])

    async def _report_losses(self, poll: Poll) -> None:
        """A gap before a poll is a transaction's marker, or messages that retention deleted unread."""
        gaps = [p for p, records in poll.records.items() if records[0].offset > self._checkpoints[p].offset]
        if not (doubtful := {*gaps, *poll.marks, *poll.passed}):
            return
        for partition, earliest in (await self._consumer.starts(list(doubtful))).items():
            offset = self._checkpoints[partition].offset
            in_hand = poll.records.get(partition)
            start = min(earliest, in_hand[0].offset) if in_hand else earliest
            if start > offset:
                gap = Gap(partition=partition.partition, start=offset, end=start)
                await self._dead_letters.report_loss(self._topics[partition.topic], gap)
                await self._checkpoints.commit({partition: start})

    def _message(self, record: Any) -> Message:
        at = max(record.timestamp or 0, 0) / 1000
        topic = self._topics[record.topic]
        return Message(topic, record.partition, record.offset, at, record.key or b"", record.value or b"")


def _heed_cancellation() -> None:
    """What a handler returns or raises after it was cancelled says nothing about its messages."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


def _is_outage(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return error.subgroup(_OUTAGES) is not None
    return isinstance(error, _OUTAGES)
