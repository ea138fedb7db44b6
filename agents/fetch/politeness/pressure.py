"""Limits on the whole worker's rate: the operator's cap, and back-pressure from the stages that read `fetched`."""

import asyncio
import logging
import math
import time
from collections.abc import Callable

from confluent_kafka.admin import AdminClient

from ....schemas.errors import ServiceError
from ....schemas.settings import Settings
from ....streams.admin.offsets import Lag, Offsets
from ....streams.admin.topics import READS, Topic

_CHECK_EVERY = 2.0
_CHECK_CLOSELY = 1.0
# A reader commits whole batches, seconds apart. Were the space that one frees used at once, the pause until the next
# would outlast every idle connection. So it is handed out over several checks.
_SPREAD = 4
_WARN_EVERY = 300.0

log = logging.getLogger(__name__)


class RateCap:
    def __init__(self, rate: float) -> None:
        self._gap = 1 / rate if rate else 0.0
        self.free_at = 0.0

    def spend(self, now: float) -> None:
        # A timer wakes late. Making up for a little of that keeps the rate without allowing a burst.
        self.free_at = max(self.free_at, now - 0.02) + self._gap


def behind(lags: dict[str, Lag], max_lag: int) -> tuple[list[str], list[str]]:
    """The stages past the limit: those that run, which hold fetching back, and the stopped ones, which don't."""
    late = [stage for stage, lag in lags.items() if lag.behind > max_lag]
    running = [stage for stage in late if lags[stage].workers]
    return running, [stage for stage in late if stage not in running]


def _near(max_lag: int) -> int:
    return max_lag * 9 // 10


def ration(lags: dict[str, Lag], max_lag: int, share: float = 1.0) -> float:
    """How many visits may start before the next check: any number, until a running stage is near the limit.

    `share` is this worker's share of the partitions, so that all workers together take one ration.
    """
    near, _ = behind(lags, _near(max_lag))
    if not near:
        return math.inf
    space = max_lag + 1 - max(lags[stage].behind for stage in near)
    return max(0, math.ceil(share * space / _SPREAD))


class BackPressure:
    def __init__(self, settings: Settings, cache_is_full: Callable[[], bool] = lambda: False) -> None:
        self.left = math.inf  # requests that may start before the next check
        self._cache_is_full = cache_is_full
        self._active = False
        self._settings = settings

    @property
    def rationing(self) -> bool:
        return self.left < math.inf

    @property
    def paused(self) -> bool:
        return self.left <= 0 or self._cache_is_full()

    def spend(self) -> None:
        self.left -= 1
        self._active = True

    async def watch(self, admin: AdminClient, share: Callable[[], float]) -> None:
        readers = [stage for stage, topics in READS.items() if Topic.FETCHED in topics]
        offsets = await asyncio.to_thread(Offsets, admin, self._settings)
        max_lag, warned_at = self._settings.fetch.max_lag, 0.0
        while True:
            await asyncio.sleep(_CHECK_CLOSELY if self.rationing else _CHECK_EVERY)
            if not (self._active or self.rationing):
                continue
            self._active = False
            try:
                lags = await asyncio.to_thread(offsets.lags, readers)
            except ServiceError as error:
                log.info("%s", error)
                continue
            ran_out, self.left = self.left <= 0, ration(lags, max_lag, share())
            running = behind(lags, _near(max_lag))[0] if ran_out else []
            stopped = behind(lags, max_lag)[1]
            if (running or stopped) and time.time() - warned_at > _WARN_EVERY:
                warned_at = time.time()
                for stage in running:
                    log.info("fetching is slowed: %s is %d responses behind", stage, lags[stage].behind)
                for stage in stopped:
                    log.warning(
                        "the %s stage is not running and is %d responses behind; "
                        "they wait in Kafka, and fetching will pause before they fill cache.max_bytes",
                        stage,
                        lags[stage].behind,
                    )
