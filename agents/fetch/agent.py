"""The fetch stage: `admitted` in; `fetched` and `outcomes` out. What waits in between is in `frontier-state`."""

import asyncio
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from ...infra.http import Fetcher
from ...schemas.messages import Admitted, Request, Tally
from ...schemas.outcomes import moment
from ...schemas.settings import Settings
from ...streams.admin.topics import Topic, partition_counts
from ...streams.io import clients
from ...streams.io.codecs import decode
from ...streams.io.control import Control
from ...streams.runner.stage import Message, Stage
from ..admission.sending import send_admitted
from .partition.dispatch import Dispatcher
from .partition.partition import Partition, Shared
from .politeness.pressure import BackPressure
from .politeness.robots import RulesCache
from .queue import quotas
from .queue.intake import check
from .queue.lost_bodies import refetch_lost
from .visit.cache import Cache
from .visit.write_batching import WriteBatcher

_STOP_PATIENCE = 5.0
_TICK = 0.5


def make_stage(settings: Settings, instance: str) -> Stage:
    return Stage(settings, "fetch", instance, batch=100)


async def run(stage: Stage, folder: Path) -> None:
    settings = stage.settings
    control = await asyncio.to_thread(Control(settings).load)
    stage.spawn(control.follow())
    admin = await asyncio.to_thread(clients.connect, settings)
    fetcher = Fetcher(settings.fetch)
    cache = Cache(settings, admin)
    pressure = BackPressure(settings, cache.room.is_full)
    dispatcher = Dispatcher(settings, pressure)
    worker = Worker(
        Shared(
            stage,
            admin,
            fetcher,
            cache,
            WriteBatcher(settings, await asyncio.to_thread(partition_counts, admin, settings)),
            RulesCache(settings.fetch.user_agent),
            control.book,
            control.exemptions,
            folder,
            dispatcher.nudge,
            dispatcher.limit,
        )
    )
    stage.on_revoked, stage.on_assigned, stage.on_stop = worker.revoked, worker.assigned, worker.stop
    control.on_change = worker.rules_changed
    stage.gauges = {
        "in_flight": lambda: sum(len(tenure.visits) for tenure in worker.tenures.values()),
        "slow_in_flight": lambda: sum(len(tenure.slow_visits) for tenure in worker.tenures.values()),
        "partitions": worker.partitions,
        "queued_urls": lambda: sum(
            tenure.frontier.state.totals.queued
            for tenure in list(worker.tenures.values())
            if tenure.ready.is_set()
        ),
        "held_back": lambda: dispatcher.limit() == "pressure",
    }
    await cache.look()
    stage.spawn(cache.keep_looking())
    cache.room.share = lambda: worker.partitions() / settings.kafka.partitions
    stage.spawn(pressure.watch(admin, cache.room.share))
    stage.spawn(dispatcher.run(worker.tenures.values()))
    stage.spawn(worker.keep_time())
    try:
        await stage.run(worker.take_in)
    finally:
        await fetcher.aclose()
        await cache.aclose()


class Worker:
    def __init__(self, shared: Shared) -> None:
        self.tenures: dict[int, Partition] = {}  # ended ones stay, for their successors to wait on
        self._shared = shared
        self._stage = shared.stage
        self._stopping = False

    def partitions(self) -> int:
        return sum(tenure.ready.is_set() for tenure in self.tenures.values())

    def rules_changed(self, scopes: set[str]) -> None:
        for tenure in self.tenures.values():
            tenure.rules_changed(scopes)

    def revoked(self) -> None:
        """Faust revokes every partition at each rebalance, so nothing is given up until the new list comes."""
        for tenure in self.tenures.values():
            tenure.suspend()

    def assigned(self, partitions: set[int]) -> None:
        for partition, tenure in self.tenures.items():
            if partition not in partitions:
                tenure.end(patience=float("inf"))
        for partition in partitions:
            if partition in self.tenures and not self.tenures[partition].ending:
                self.tenures[partition].confirm(partial(self._begin, partition))
            else:
                self._begin(partition)

    def _begin(self, partition: int) -> None:
        if before := self.tenures.get(partition):
            before.end(patience=0)
        if not self._stopping:
            self.tenures[partition] = Partition(self._shared, partition, before)

    async def stop(self) -> None:
        self._stopping = True
        for tenure in self.tenures.values():
            tenure.end(_STOP_PATIENCE)
        await asyncio.gather(*(tenure.ended() for tenure in self.tenures.values()))

    async def keep_time(self) -> None:
        while True:
            parcel = self._stage.outbox.parcel()
            for tenure in self.tenures.values():
                if tenure.active:
                    tenure.tick(parcel, time.time())
            await parcel.delivered()
            await asyncio.sleep(_TICK)

    def _is_ready(self, partition: int) -> bool:
        return partition in self.tenures and self.tenures[partition].ready.is_set()

    async def take_in(self, messages: list[Message]) -> None:
        batches = defaultdict(list)
        for message in messages:
            admitted = decode(Admitted, message.value)
            if admitted.uncounted:
                check(admitted)
            batches[message.partition].append((message, admitted))
        if not all(map(self._is_ready, batches)):
            async with self._stage.waiting():
                while not all(map(self._is_ready, batches)):
                    await asyncio.sleep(0.05)
        tenures = [self.tenures[partition] for partition in batches]
        parcel = self._stage.outbox.parcel()
        counted: list[Request] = []
        for tenure in tenures:
            frontier = tenure.frontier
            gaps = {gap for _, admitted in batches[tenure.partition] for gap in admitted.lost}
            await refetch_lost(frontier.state, self._shared.book, gaps)
            for message, admitted in batches[tenure.partition]:
                passed, refused = quotas.count(frontier.state, admitted.uncounted, time.time())
                counted += passed
                frontier.intake.repeated_links = 0
                for outcome in (*refused, *frontier.take_in(admitted, time.time())):
                    parcel.send(Topic.OUTCOMES, outcome.url, outcome)
                if repeated := frontier.intake.repeated_links:
                    tally = Tally(id=f"fetch:{message.place}", at=moment(message.at), duplicates=repeated)
                    parcel.send(Topic.TALLIES, tally.id, tally)
                await asyncio.sleep(0)  # responses are being timed meanwhile
        for tenure in tenures:
            await tenure.frontier.state.log.sync()
            # Before the commit, so that no lag together with no backlog always means that the crawl is done.
            if not tenure.looks_busy(time.time()):
                tenure.report(parcel, time.time())
        send_admitted(self._stage.settings, parcel, counted, counted=True)  # once their count is durable
        await parcel.delivered()
