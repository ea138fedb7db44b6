"""Groups responses that arrive fast into one partition, since Kafka's cost is per produce request and partition."""

import asyncio
import random
from collections.abc import Mapping

from ....schemas.settings import Settings
from ....streams.admin.topics import Topic
from ....streams.runner.throughput import Throughput

Route = Mapping[Topic, int]
"""The partition to send to. A topic that is not in it goes by the message's key."""

_LONGEST_WAIT = 0.2
_BUSY = 30  # responses a second
_MOST = 50


class WriteBatcher:
    def __init__(self, settings: Settings, partitions: Mapping[Topic, int]) -> None:
        """`partitions` is how many each topic has."""
        self._partitions = partitions
        # The wait passes within the host's delay, and holds few of the slots.
        self._wait = min(_LONGEST_WAIT, settings.politeness.delay / 3)
        self._most = min(_MOST, settings.fetch.concurrency // 4)
        self._rate = Throughput(1.0)
        self._turn = random.randrange(1 << 16)  # so that workers do not all write to one partition
        self._members: list[asyncio.Future[Route]] = []
        self._timer: asyncio.TimerHandle | None = None

    async def join(self) -> Route:
        self._rate.add(1)
        if self._rate.a_second() < _BUSY or not self._wait or self._most < 2:
            return {}
        loop = asyncio.get_running_loop()
        self._timer = self._timer or loop.call_later(self._wait, self._release)
        self._members.append(member := loop.create_future())
        if len(self._members) >= self._most:
            self._release()
        route: Route = await member
        return route

    def _release(self) -> None:
        if self._timer:
            self._timer.cancel()
        members, self._members, self._timer = self._members, [], None
        self._turn += 1
        route = {topic: self._turn % count for topic, count in self._partitions.items()}
        for member in members:
            if not member.done():  # its visit may have been cancelled
                member.set_result(route)
