"""Stores and publishes the results that a batch completes."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from ....infra.store import Store
from ....infra.store.feeds import result_rows
from ....infra.store.store import AskStore
from ....schemas.errors import ServiceError
from ....schemas.settings import DAY, Settings
from ....streams.admin.topics import Topic
from ....streams.io import clients
from ....streams.io.outbox import Outbox
from ....streams.io.unfinished import Unfinished
from ..batch import Batch
from .settling import Settled, settle, settle_abandoned

_PAUSE = 5.0
_PATIENCE = 10  # seconds of waiting, after which the topics are searched for the fetch
_REPLAY_PATIENCE = int(DAY)  # a replay may read a page long after its outcome, and no search can see that
_REST_PER_WORK = 20  # a search reads the whole backlog, so it may take only a small share of the time
_MOST_AT_ONCE = 20_000
_TIDY_PAUSE = 600.0

log = logging.getLogger(__name__)


@dataclass
class Results:
    _settings: Settings
    _outbox: Outbox
    _ask: AskStore
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def take(self, batch: Batch) -> None:
        """For a batch that has been stored."""
        await self._publish(self._ask, lambda store: settle(store, batch, self._settings.fetch.max_redirects))

    async def run(self, ask: AskStore) -> None:
        """Work beside the handler: ends the waits for readings that will never come."""
        pause, tidy_at = _PAUSE, 0.0
        while True:
            await asyncio.sleep(pause)
            began = time.monotonic()
            try:
                await self.end_abandoned(ask)
                if began >= tidy_at:
                    await ask(result_rows.drop_closed_waits)
                    tidy_at = began + _TIDY_PAUSE
            except ServiceError as error:  # it is tried again, and the handler reports an outage
                log.debug("Waiting results were not checked this time: %s", error)
            pause = min(_TIDY_PAUSE, max(_PAUSE, _REST_PER_WORK * (time.monotonic() - began)))

    async def end_abandoned(self, ask: AskStore, patience: int = _PATIENCE) -> None:
        awaited = await ask(
            lambda store: result_rows.long_awaited(store, patience, _REPLAY_PATIENCE, _MOST_AT_ONCE)
        )
        if awaited and (abandoned := set(awaited) - await asyncio.to_thread(self._on_their_way)):
            limit = self._settings.fetch.max_redirects
            await self._publish(ask, lambda store: settle_abandoned(store, abandoned, limit))

    def _on_their_way(self) -> set[str]:
        with Unfinished(clients.connect(self._settings), self._settings) as unfinished:
            return set(unfinished.look().fetch_ids)

    async def _publish(self, ask: AskStore, write_rows: Callable[[Store], Settled]) -> None:
        async with self._turn:
            settled: Settled = await ask(write_rows)
            parcel = self._outbox.parcel()
            for result in settled.results:
                parcel.send(Topic.RESULTS, result.request_id, result)
            for line in settled.onward:
                parcel.send(Topic.URLS, line.url, line)
            await parcel.delivered()
            if settled.waits:
                await ask(lambda store: result_rows.close_waits(store, settled.waits))
