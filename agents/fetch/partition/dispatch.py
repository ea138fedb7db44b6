"""Starts visits: the host that has been due the longest, of all this worker's partitions, while a slot is free."""

import asyncio
import math
import time
from collections.abc import Collection, Iterable

from ....schemas.settings import Settings
from ..politeness.pressure import BackPressure, RateCap
from .partition import Partition

_STARTS_AT_ONCE = 50
# A handshake costs more than several pages. With few a turn of the loop, a worker that is short of CPU keeps to the
# hosts that it is connected to, and its responses do not wait behind a thousand handshakes and seem slow.
_COLD_AT_ONCE = 2
_RECHECK = 0.25
_RECHECK_EMPTY = 1.0
_LATELY = 3.0
_LATE = 1.0


class Dispatcher:
    def __init__(self, settings: Settings, pressure: BackPressure) -> None:
        self._slots = settings.fetch.concurrency
        self._slow_slots = max(1, int(self._slots * settings.lanes.slow_share))
        self._cap = RateCap(settings.fetch.rate)
        self._pressure = pressure
        self._nudged = asyncio.Event()
        self._limit, self._limited_at = "", 0.0

    def limit(self) -> str:
        """What has lately kept a host that was due from its turn."""
        return self._limit if time.time() < self._limited_at + _LATELY else ""

    def _limited(self, by: str) -> None:
        self._limit, self._limited_at = by, time.time()

    def nudge(self) -> None:
        self._nudged.set()

    async def run(self, tenures: Collection[Partition]) -> None:
        loop = asyncio.get_running_loop()
        while True:
            self._nudged.clear()
            wait = self._start_visits(tenures)
            if wait <= 0:
                await asyncio.sleep(0)
                continue
            # uvloop's timers count whole milliseconds, and would spin on less.
            timer = loop.call_later(
                min(wait + 0.001, _RECHECK if wait < math.inf else _RECHECK_EMPTY), self.nudge
            )
            await self._nudged.wait()
            timer.cancel()

    def _start_visits(self, tenures: Collection[Partition]) -> float:
        """Gives the time until there may be more to start."""
        for tenure in tenures:  # cuts need no request, so nothing holds them back
            may_cut = tenure.ready.is_set() and tenure.frontier.may_cut and tenure.active
            if may_cut and (cut := tenure.frontier.cut(time.time())):
                tenure.start(cut)
            if may_cut and (cut or tenure.frontier.may_cut):
                self._start_requests(tenures)
                return 0
        return self._start_requests(tenures)

    def _start_requests(self, tenures: Collection[Partition]) -> float:
        free = self._slots - sum(len(tenure.visits) for tenure in tenures)
        slow_free = self._slow_slots - sum(len(tenure.slow_visits) for tenure in tenures)
        due = {tenure: _due(tenure, slow_free > 0) for tenure in tenures if tenure.ready.is_set()}
        cold_starts = self._cold_starts(due)
        for started in range(_STARTS_AT_ONCE):
            if self._pressure.paused:
                self._limited("pressure")
                return _RECHECK
            if not due:
                return _RECHECK
            cold = started < cold_starts
            if started == cold_starts:
                due = {tenure: _due(tenure, False, cold=False) for tenure in due}
            tenure, now = min(due, key=due.__getitem__), time.time()
            if due[tenure] < now - _LATE:
                self._limited("slots" if free <= 1 else self._cause_of_lateness(now))
            if free <= 0:
                return _RECHECK
            if (wait := max(due[tenure], self._cap.free_at) - now) > 0:
                return wait if cold or not started else 0
            if not tenure.active:
                return _RECHECK
            host = tenure.frontier.scheduler.take(now, slow=slow_free > 0, cold=cold)
            if host and (visit := tenure.frontier.plan(host, now)):
                tenure.start(visit)
                free -= 1
                slow_free -= visit.slow
                if visit.record:
                    self._cap.spend(now)
                    self._pressure.spend()
            due[tenure] = _due(tenure, slow_free > 0, cold=cold)
        return 0

    def _cause_of_lateness(self, now: float) -> str:
        if self._cap.free_at > now - 0.02:
            return "rate"
        return "pressure" if self._pressure.rationing else "cpu"

    def _cold_starts(self, tenures: Iterable[Partition]) -> int:
        """A ration goes to connected hosts first, so no more are in rotation than it can keep connected."""
        if not self._pressure.rationing:
            return _COLD_AT_ONCE
        now = time.time()
        return 0 if any(_due(tenure, False, cold=False) <= now for tenure in tenures) else _COLD_AT_ONCE


def _due(tenure: Partition, slow: bool, *, cold: bool = True) -> float:
    due = tenure.frontier.scheduler.next_due(slow=slow, cold=cold)
    return math.inf if due is None else due
