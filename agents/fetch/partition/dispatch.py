"""Starts visits: the host that has been due the longest, of all this worker's partitions, while a slot is free."""

import asyncio
import math
import time
from collections.abc import Collection, Iterable

from ....schemas.settings import Settings
from ..jobs.batches import Batch
from ..politeness.pressure import BackPressure, RateCap
from .partition import Partition

_STARTS_AT_ONCE = 50
# A handshake costs more CPU than several pages, so each turn of the event loop opens only a few connections.
# Otherwise responses would wait behind a thousand handshakes, and their hosts would seem slow.
_COLD_AT_ONCE = 2
_RECHECK = 0.25
_RECHECK_EMPTY = 1.0
_LATELY = 3.0
_LATE = 1.0
_REST = 2  # times as long as a batch of cancelled URLs took


class Dispatcher:
    def __init__(self, settings: Settings, pressure: BackPressure) -> None:
        self._slots = settings.fetch.concurrency
        self._slow_slots = max(1, int(self._slots * settings.lanes.slow_share))
        self._cap = RateCap(settings.fetch.rate)
        self._pressure = pressure
        self._nudged = asyncio.Event()
        self._limit, self._limited_at = "", 0.0
        self._drop_at = self._requested_at = 0.0

    def limit(self) -> str:
        """What has lately kept a host that was due from its turn."""
        return self._limit if time.time() < self._limited_at + _LATELY else ""

    def _limited(self, by: str) -> None:
        self._limit, self._limited_at = by, time.time()

    def nudge(self) -> None:
        self._nudged.set()

    async def run(self, partitions: Collection[Partition]) -> None:
        loop = asyncio.get_running_loop()
        while True:
            self._nudged.clear()
            wait = self._start_visits(partitions)
            if wait <= 0:
                await asyncio.sleep(0)
                continue
            # uvloop's timers count whole milliseconds, and would spin on less.
            timer = loop.call_later(
                min(wait + 0.001, _RECHECK if wait < math.inf else _RECHECK_EMPTY), self.nudge
            )
            await self._nudged.wait()
            timer.cancel()

    def _start_visits(self, partitions: Collection[Partition]) -> float:
        """Returns the time until there may be more to start."""
        # These take no request, so no limit on requests delays them.
        owned = [partition for partition in partitions if partition.is_owned]
        has_more = False
        for partition in owned:
            batches = partition.frontier.batches
            for kind in (Batch.SHARED, Batch.CUT):
                if batches.may_have(kind) and partition.active:
                    if visit := partition.frontier.next_batch(kind, time.time()):
                        partition.start(visit)
                    has_more = has_more or batches.may_have(kind)
        wait = min(self._drop_cancelled(owned), self._start_requests(partitions))
        return 0 if has_more else wait

    def _drop_cancelled(self, partitions: list[Partition]) -> float:
        """A worker drops one batch at a time, and leaves most of its time to any requests that it has to make."""
        now = time.time()
        if now < self._drop_at:
            return self._drop_at - now

        def rest(_: object) -> None:
            end = time.time()
            self._drop_at = end + (_REST * (end - now) if self._requested_at > now - _LATELY else 0)
            self.nudge()

        for partition in partitions:
            may_have = partition.frontier.batches.may_have(Batch.CANCELLED) and partition.active
            if may_have and (visit := partition.frontier.next_batch(Batch.CANCELLED, now)):
                self._drop_at = math.inf
                partition.start(visit).add_done_callback(rest)
                break
        return math.inf

    def _start_requests(self, partitions: Collection[Partition]) -> float:
        free = self._slots - sum(len(partition.visits) for partition in partitions)
        slow_free = self._slow_slots - sum(len(partition.slow_visits) for partition in partitions)
        due = {each: each.frontier.next_due(slow=slow_free > 0) for each in partitions if each.is_owned}
        cold_starts = self._cold_starts(due)
        for started in range(_STARTS_AT_ONCE):
            if self._pressure.paused:
                self._limited("pressure")
                return _RECHECK
            if not due:
                return _RECHECK
            cold = started < cold_starts
            if started == cold_starts:
                due = {partition: partition.frontier.next_due(slow=False, cold=False) for partition in due}
            partition, now = min(due, key=due.__getitem__), time.time()
            if due[partition] < now - _LATE:
                self._limited("slots" if free <= 1 else self._cause_of_lateness(now))
            if free <= 0:
                return _RECHECK
            if (wait := max(due[partition], self._cap.free_at) - now) > 0:
                return wait if cold or not started else 0
            if not partition.active:
                return _RECHECK
            if visit := partition.frontier.next_visit(now, slow=slow_free > 0, cold=cold):
                partition.start(visit)
                free -= 1
                slow_free -= visit.slow
                if visit.record:
                    self._requested_at = now
                    self._cap.spend(now)
                    self._pressure.spend()
            due[partition] = partition.frontier.next_due(slow=slow_free > 0, cold=cold)
        return 0

    def _cause_of_lateness(self, now: float) -> str:
        if self._cap.free_at > now - 0.02:
            return "rate"
        return "pressure" if self._pressure.rationing else "cpu"

    def _cold_starts(self, partitions: Iterable[Partition]) -> int:
        """While requests are rationed, connected hosts go first, so that their connections do not idle and close."""
        if not self._pressure.rationing:
            return _COLD_AT_ONCE
        now = time.time()
        has_connected = any(each.frontier.next_due(slow=False, cold=False) <= now for each in partitions)
        return 0 if has_connected else _COLD_AT_ONCE
