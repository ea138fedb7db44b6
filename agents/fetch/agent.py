"""The fetch stage: `admitted` in; `fetched` and `outcomes` out. What waits in between is in `frontier-state`."""

import asyncio
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from ...infra.http import Fetcher
from ...schemas.admitted import Admitted
from ...schemas.messages import Request, Tally
from ...schemas.outcomes import moment
from ...schemas.settings import Settings
from ...streams.admin.topics import Topic, partition_counts
from ...streams.io import clients
from ...streams.io.codecs import decode
from ...streams.io.control import Control
from ...streams.runner.stage import Message, Stage
from ..admission.sending import send_admitted
from .addresses.lookups import Lookups
from .addresses.places import Places
from .partition.dispatch import Dispatcher
from .partition.partition import Partition, Shared
from .politeness.pressure import BackPressure
from .politeness.render_lag import RenderLag
from .politeness.robots import RulesCache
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
    pressure = BackPressure(settings, cache.space.is_full)
    dispatcher = Dispatcher(settings, pressure)
    render_lag = RenderLag()
    worker = Worker(
        Shared(
            stage,
            admin,
            fetcher,
            Places(settings.politeness.address_concurrency),
            Lookups(fetcher, stage.spawn, settings.fetch.concurrency),
            cache,
            WriteBatcher(settings, await asyncio.to_thread(partition_counts, admin, settings)),
            RulesCache(settings.fetch.user_agent),
            control.book,
            control.exemptions,
            control.jobs,
            render_lag,
            folder,
            dispatcher.nudge,
            dispatcher.limit,
        )
    )
    stage.on_revoked, stage.on_assigned, stage.on_stop = worker.revoked, worker.assigned, worker.stop
    control.on_change = worker.rules_changed
    partitions = worker.partitions.values()
    stage.gauges = {
        "in_flight": lambda: sum(len(each.visits) for each in partitions),
        "slow_in_flight": lambda: sum(len(each.slow_visits) for each in partitions),
        "partitions": worker.count_owned,
        "queued_urls": lambda: sum(each.queued_urls for each in list(partitions)),
        "held_back": lambda: dispatcher.limit() == "pressure",
    }
    await cache.check()
    stage.spawn(cache.keep_checking())
    cache.space.share = lambda: worker.count_owned() / settings.kafka.partitions
    stage.spawn(pressure.watch(admin, cache.space.share))
    stage.spawn(render_lag.watch(admin, settings))
    stage.spawn(dispatcher.run(partitions))
    stage.spawn(worker.tick_forever())
    try:
        await stage.run(worker.take_in)
    finally:
        await fetcher.aclose()
        await cache.aclose()


class Worker:
    def __init__(self, shared: Shared) -> None:
        # An ended partition stays, so that its successor can wait for it.
        self.partitions: dict[int, Partition] = {}
        self._shared = shared
        self._stage = shared.stage
        self._stopping = False
        self._share_out()

    def count_owned(self) -> int:
        return sum(partition.is_owned for partition in self.partitions.values())

    def _share_out(self) -> None:
        self._shared.places.share_out(self.count_owned(), self._stage.settings.kafka.partitions)

    def rules_changed(self, scopes: set[str]) -> None:
        for partition in self.partitions.values():
            partition.rules_changed(scopes)

    def revoked(self) -> None:
        """Faust revokes every partition at each rebalance, so nothing is given up until the new list comes."""
        for partition in self.partitions.values():
            partition.suspend()
        self._share_out()

    def assigned(self, numbers: set[int]) -> None:
        for number, partition in self.partitions.items():
            if number not in numbers:
                partition.end(patience=float("inf"))
        for number in numbers:
            if number in self.partitions and not self.partitions[number].is_ending:
                self.partitions[number].confirm(partial(self._begin, number))
            else:
                self._begin(number)

    def _begin(self, number: int) -> None:
        if before := self.partitions.get(number):
            before.end(patience=0)
        if not self._stopping:
            self.partitions[number] = Partition(self._shared, number, before)

    async def stop(self) -> None:
        self._stopping = True
        for partition in self.partitions.values():
            partition.end(_STOP_PATIENCE)
        await asyncio.gather(*(partition.ended() for partition in self.partitions.values()))

    async def tick_forever(self) -> None:
        while True:
            self._share_out()
            self._shared.places.tick(time.time())
            parcel = self._stage.outbox.parcel()
            for partition in self.partitions.values():
                if partition.active:
                    partition.tick(parcel, time.time())
            await parcel.delivered()
            await asyncio.sleep(_TICK)

    def _owns(self, number: int) -> bool:
        return number in self.partitions and self.partitions[number].is_owned

    async def take_in(self, messages: list[Message]) -> None:
        numbered = defaultdict(list)
        for message in messages:
            numbered[message.partition].append((message, decode(Admitted, message.value)))
        if not all(map(self._owns, numbered)):
            async with self._stage.waiting():
                while not all(map(self._owns, numbered)):
                    await asyncio.sleep(0.05)
        batches = {self.partitions[number]: batch for number, batch in numbered.items()}
        parcel = self._stage.outbox.parcel()
        counted: list[Request] = []
        for partition, batch in batches.items():
            frontier = partition.frontier
            await partition.refetch_lost({gap for _, admitted in batch for gap in admitted.lost})
            for message, admitted in batch:
                taken = frontier.take_in(admitted, time.time(), self._shared.cache.holds)
                for news in admitted.rendered:
                    partition.note_rendered(parcel, news, time.time())
                counted += taken.counted
                parcel.send_outcomes(taken.outcomes)
                if repeated := taken.repeated_links:
                    tally = Tally(id=f"fetch:{message.place}", at=moment(message.at), duplicates=repeated)
                    parcel.send(Topic.TALLIES, tally.id, tally)
                await asyncio.sleep(0)  # A long batch would add to the measured latency of responses.
        for partition, batch in batches.items():
            await partition.sync()
            for news in (news for _, admitted in batch for news in admitted.rendered):
                partition.revisit_for_jobs(parcel, news)
            jobs = {request.job for _, admitted in batch for request in admitted.requests}
            has_losses = any(admitted.lost for _, admitted in batch)
            partition.report_intake(parcel, None if has_losses else jobs, time.time())
        send_admitted(self._stage.settings, parcel, counted, counted=True)  # once their count is durable
        await parcel.delivered()
        for partition in batches:
            partition.intake_reported()
