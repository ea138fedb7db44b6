"""Keeps the size cap of `fetched` from deleting a response that a stage has yet to read.

Kafka never deletes the newest `retention.bytes` of a partition for its size. So a response is stored only in a
partition where all that is unread then fits in that many bytes. Otherwise it waits, and no request starts.
"""

import asyncio
import logging
import math
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from ....schemas.errors import ServiceError
from ....schemas.messages import Copy
from ....streams.io.unread import Survey, UnreadResponses

_USABLE = 0.9  # of a partition's cap; the rest is for Kafka's own bytes
_LOW = 0.2  # of the cap; less space than this is kept for the requests in flight
_MARGIN = 1.5  # on the sampled size of responses that this process did not store
_RUNS = 64  # in a full partition
_WARN_AFTER = 5.0
_WARN_EVERY = 300.0

log = logging.getLogger(__name__)


@dataclass
class _Run:
    """Responses that this process stored one after another in a partition."""

    last_offset: int
    count: int = 0
    size: int = 0


@dataclass
class _Partition:
    runs: deque[_Run] = field(default_factory=deque)
    sending: int = 0  # bytes
    free: float = math.inf  # bytes that this worker may add before the next survey
    all_read: bool = True


class CacheSpace:
    def __init__(self, unread: UnreadResponses) -> None:
        self.share: Callable[[], float] = lambda: 1.0  # this worker's part of the crawl, and so of the space
        self._unread = unread
        self._partitions: defaultdict[int, _Partition] = defaultdict(_Partition)
        self._survey: Survey | None = None
        self._full_since = math.inf
        self._warned_at = -math.inf
        self._low = 0.0
        self._waiting = 0

    def is_full(self) -> bool:
        """Whether no request should start."""
        if not (self._survey and self._survey.extents):
            return False
        has_room = any(each.all_read or each.free >= self._low for each in self._partitions.values())
        return bool(self._waiting or self._survey.ageing) or not has_room

    def is_unread(self, copy: Copy) -> bool:
        """Whether a stage may have yet to read this response."""
        if self._survey is None:
            return True
        extent = self._survey.extents.get(copy.partition)
        return extent is not None and extent.read <= copy.offset < extent.end

    @asynccontextmanager
    async def reserved(self, size: int, preferred: Callable[[int], int]) -> AsyncIterator[int]:
        """Waits for a partition with space, and gives its number. `preferred` is given the count of partitions."""
        self._waiting += 1
        try:
            while (number := self._choose(size, preferred)) is None:
                await asyncio.sleep(0.1)
        finally:
            self._waiting -= 1
        partition = self._partitions[number]
        partition.free, partition.all_read = partition.free - size, False
        partition.sending += size
        try:
            yield number
        finally:
            partition.sending -= size

    def _choose(self, size: int, preferred: Callable[[int], int]) -> int | None:
        def fits(number: int) -> bool:
            # The newest message is never deleted for its size, however large it is.
            return self._partitions[number].all_read or self._partitions[number].free >= size

        if not (self._survey and self._survey.extents):
            return -1  # which leaves the choice to the producer
        if fits(first := preferred(len(self._survey.extents))):
            return first
        return next(filter(fits, self._survey.extents), None)

    def note_stored(self, copy: Copy, size: int) -> None:
        runs = self._partitions[copy.partition].runs
        if not runs or runs[-1].size > (self._survey.cap if self._survey else 0) / _RUNS:
            runs.append(_Run(copy.offset))
        run = runs[-1]
        run.last_offset = max(run.last_offset, copy.offset)
        run.count += 1
        run.size += size

    def learn(self, survey: Survey) -> None:
        self._survey, share = survey, max(self.share(), 1 / max(1, len(survey.extents)))
        self._low = survey.cap * _LOW * share
        self._partitions.pop(-1, None)
        for number, extent in survey.extents.items():
            partition, first = self._partitions[number], max(extent.start, extent.read)
            while partition.runs and partition.runs[0].last_offset < first:
                partition.runs.popleft()
            others = max(0, extent.end - first - sum(run.count for run in partition.runs))
            own = partition.sending + sum(run.size for run in partition.runs)
            free = survey.cap * _USABLE - own - others * survey.mean_size * _MARGIN
            partition.free = free * share
            partition.all_read = not (own or others)

    async def check(self) -> None:
        try:
            survey = await asyncio.to_thread(self._unread.survey)
        except ServiceError as error:
            log.info("%s", error)
            return
        self.learn(survey)
        now = time.monotonic()
        self._full_since = min(self._full_since, now) if self.is_full() else math.inf
        if now > max(self._full_since + _WARN_AFTER, self._warned_at + _WARN_EVERY):
            self._warned_at = now
            log.warning(
                "fetching is paused, because %s would delete what the %s stage has not read: "
                "run that stage, or raise the setting",
                survey.ageing or "cache.max_bytes",
                survey.slowest,
            )
