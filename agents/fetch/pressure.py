"""Limits on the whole worker's rate: the operator's cap, and back-pressure from the stages that read `fetched`."""

import asyncio
import logging
import time

from confluent_kafka.admin import AdminClient

from ...schemas.errors import ServiceError
from ...schemas.settings import Settings
from ...streams.offsets import Lag, Offsets
from ...streams.topics import READS, Topic

_CHECK_EVERY = 2.0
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
    late = {stage: lag for stage, lag in lags.items() if lag.behind > max_lag}
    return [stage for stage in late if late[stage].workers], [
        stage for stage in late if not late[stage].workers
    ]


class BackPressure:
    def __init__(self, settings: Settings) -> None:
        self.holding = False
        self.fetches = 0
        self._settings = settings

    async def watch(self, admin: AdminClient) -> None:
        readers = [stage for stage, topics in READS.items() if Topic.FETCHED in topics]
        offsets = await asyncio.to_thread(Offsets, admin, self._settings)
        checked_at = warned_at = 0.0
        close = False
        while True:
            # Near the limit, short bursts and short holds keep connections from going stale.
            await asyncio.sleep(_CHECK_EVERY / 4 if close else _CHECK_EVERY)
            if self.fetches == checked_at and not self.holding:
                continue
            checked_at = self.fetches
            try:
                lags = await asyncio.to_thread(offsets.lags, readers)
            except ServiceError as error:
                log.info("%s", error)
                continue
            running, stopped = behind(lags, self._settings.fetch.max_lag)
            self.holding = bool(running)
            close = bool(behind(lags, self._settings.fetch.max_lag * 9 // 10)[0])
            if (running or stopped) and time.time() - warned_at > _WARN_EVERY:
                warned_at = time.time()
                for stage in running:
                    log.info("fetching is slowed: %s is %d responses behind", stage, lags[stage].behind)
                for stage in stopped:
                    log.warning(
                        "the %s stage is not running and is %d responses behind; "
                        "they wait in Kafka until cache.retention or cache.max_bytes deletes them",
                        stage,
                        lags[stage].behind,
                    )
