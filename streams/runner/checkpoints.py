"""A stage's committed offsets. Beside each is a count of tries, which finds a message that kills the process."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable

from faust.types import TP

from .aiokafka_internals import Mark
from .faust_internals import PollConsumer

Release = Callable[[], Awaitable[None]]


class Checkpoints:
    """A method that returns False was refused because the group has moved on, so the messages will come again."""

    def __init__(self, consumer: PollConsumer) -> None:
        self._consumer = consumer
        self._marks: dict[TP, Mark] = {}
        self._counted: dict[TP, int] = {}  # the partitions whose committed mark counts the try in progress
        self._held: defaultdict[TP, set[int]] = defaultdict(set)
        self._storing = asyncio.Lock()

    def __getitem__(self, partition: TP) -> Mark:
        return self._marks[partition]

    def start_from(self, marks: dict[TP, Mark]) -> None:
        self._marks, self._counted = marks, {}
        self._held = defaultdict(set)

    def hold(self, partition: TP, offset: int) -> Release:
        """No commit passes this offset until it is released."""
        held = self._held
        held[partition].add(offset)

        async def release() -> None:
            was_first = offset == min(held[partition])
            held[partition].discard(offset)
            if was_first and held is self._held:
                await self._store({partition: Mark(self._marks[partition].offset)})

        return release

    async def commit(self, offsets: dict[TP, int]) -> bool:
        marks = {partition: Mark(offset) for partition, offset in offsets.items()}
        self._marks.update(marks)
        self._counted = {each: tries for each, tries in self._counted.items() if each not in marks}
        return await self._store(marks)

    async def count_try(self, tries: dict[TP, int]) -> bool:
        self._counted.update(tries)
        return await self._store(
            {each: Mark(self._marks[each].offset, count) for each, count in tries.items()}
        )

    async def uncount_try(self) -> dict[TP, int]:
        """Takes back the try that is counted against the messages being handled, and returns it."""
        counted, self._counted = self._counted, {}
        if counted:
            await self._send({each: Mark(self._marks[each].offset) for each in counted})
        return counted

    @contextlib.asynccontextmanager
    async def waiting(self) -> AsyncIterator[None]:
        """For a handler's long wait on something else: a crash meanwhile is not its messages' fault."""
        counted = await self.uncount_try()
        yield
        await self.count_try(counted)

    async def _store(self, marks: dict[TP, Mark]) -> bool:
        if not marks or await self._send(marks):
            return True
        self._counted = {}  # Another member may move these marks on.
        self._consumer.new_epoch()
        return False

    async def _send(self, marks: dict[TP, Mark]) -> bool:
        # In turn, or an earlier commit could overtake the last one.
        async with self._storing:
            firsts = {each: min(self._held[each], default=mark.offset) for each, mark in marks.items()}
            return await self._consumer.store(
                {each: Mark(min(firsts[each], mark.offset), mark.tries) for each, mark in marks.items()}
            )
