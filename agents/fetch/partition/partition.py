"""One partition's time in this worker: restore it, wait out the last owner, fetch for it, and hand it over."""

import asyncio
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from confluent_kafka.admin import AdminClient
from msgspec.structs import replace

from ....infra.http import Fetcher
from ....schemas.policy.exemptions import Exemptions
from ....schemas.policy.rulebook import Rulebook
from ....schemas.state.status import Backlog
from ....streams.admin.topics import Topic
from ....streams.io.outbox import Parcel
from ....streams.io.statelog import StateLog
from ....streams.runner.stage import Stage
from ..politeness.host_delays import HostDelays
from ..politeness.robots import RulesCache
from ..queue import host_reports
from ..queue.frontier import Frontier, Visit
from ..queue.state import State
from ..visit.cache import Cache
from ..visit.visitor import Visitor
from ..visit.write_batching import WriteBatcher
from . import ownership

_REPORT_EVERY = 10.0
_EMPTY_TICK = 3.0

log = logging.getLogger(__name__)


class Shared(NamedTuple):
    """What all the partitions of a worker use."""

    stage: Stage
    admin: AdminClient
    fetcher: Fetcher
    cache: Cache
    convoy: WriteBatcher
    rules: RulesCache
    book: Rulebook
    exemptions: Exemptions
    folder: Path
    nudge: Callable[[], None]  # something may have become due
    limit: Callable[[], str]  # what holds the worker back


class Partition:
    frontier: Frontier

    def __init__(self, shared: Shared, partition: int, before: "Partition | None") -> None:
        stage = shared.stage
        self.partition = partition
        self.visits: set[asyncio.Task[None]] = set()
        self.slow_visits: set[asyncio.Task[None]] = set()
        self.ready = asyncio.Event()  # set while the partition is known to be this worker's
        self.ending = False
        self._shared = shared
        self._settings = stage.settings
        self._state = State(
            StateLog(stage.settings, stage.outbox, Topic.FRONTIER_STATE, partition, shared.folder)
        )
        self._me = ownership.this_process(
            max(stage.settings.fetch.timeout, stage.settings.lanes.slow_timeout)
        )
        self._before = before
        self._claimed = self._claiming = False
        self._safe_until = 0.0
        self._writer: asyncio.Task[None] | None = None
        self._reported: Backlog | None = None
        self._ticked_at = 0.0
        self._work = stage.spawn(self._begin())

    @property
    def active(self) -> bool:
        """Whether a request may start now."""
        if not (self.ready.is_set() and self._shared.stage.holds_lease()):
            return False
        # A later owner would wait longer than this before it writes.
        self._safe_until = time.time() + self._me.timeout + ownership.GRACE - 1
        return True

    async def still_ours(self) -> None:
        """Returns when no other owner can have started. If one has, the caller is cancelled instead."""
        while not self.active and time.time() >= self._safe_until:
            if self._claiming and self._shared.stage.holds_lease():
                return  # it cannot be active before its claim is written
            await asyncio.sleep(0.1)

    async def _outlast_predecessor(self) -> None:
        """It has the local copy open until it ends."""
        if self._before:
            await self._before.ended()
            self._before = None

    async def _begin(self) -> None:
        assigned_at, state, stage = time.time(), self._state, self._shared.stage
        follows_own = self._before is not None
        await self._outlast_predecessor()
        await state.open(self._shared.admin)
        told = False
        while (quiet_at := ownership.quiet_since(last := state.owner(), assigned_at, time.time())) is None:
            if not told:
                log.info("partition %d: waiting for its last owner's requests to end", self.partition)
            told = True
            await asyncio.sleep(0.5)
            await state.log.catch_up()
        if follows_own:  # an earlier owner's late release can hide this worker's own requests
            quiet_at = time.time()
        if last:
            self._me.doubt_at = last.doubt_at if last.released_at is not None else quiet_at
        manners = HostDelays(self._settings, state, quiet_at, self._me.doubt_at, self._shared.book)
        self.frontier = Frontier(self._settings, state, manners, self._shared.rules, self._shared.exemptions)
        self._visitor = Visitor(
            self._settings,
            self.frontier,
            self._shared.fetcher,
            self._shared.cache,
            self._shared.convoy,
            stage.outbox,
            self.still_ours,
        )
        state.on_queued = self._queued
        after = ""
        while names := state.hosts(after, 2000):
            for after in names:
                self.frontier.queued(after)
            await asyncio.sleep(0)
        while not stage.holds_lease():
            await asyncio.sleep(0.05)
        self._safe_until = time.time() + ownership.GRACE
        self._writer = stage.spawn(state.log.write_forever(self.still_ours))
        self._claimed = self._claiming = True
        state.put_owner(self._me)
        await state.log.sync()
        self._claiming = False
        self._resume()

    def _queued(self, host: str, place: bytes) -> None:
        self.frontier.queued(host, place)
        self._shared.nudge()

    def _resume(self) -> None:
        self.ready.set()
        self._shared.nudge()

    def rules_changed(self, scopes: set[str]) -> None:
        if hasattr(self, "frontier"):  # one that is made later compares the rules by itself
            self.frontier.sweep.start(scopes)

    def suspend(self) -> None:
        """The group is rebalancing. Requests in flight go on, and no new one starts."""
        self.ready.clear()
        self._claiming = False
        if not self.ending:
            self._work.cancel()

    def confirm(self, replace_me: Callable[[], None]) -> None:
        """The partition is assigned here again, though another worker may have had it in between."""

        async def check() -> None:
            await self._state.log.catch_up()
            if ownership.is_same(self._state.durable_owner(), self._me):
                self._resume()
            else:
                self._safe_until = 0
                asyncio.get_running_loop().call_soon(replace_me)

        if self._claimed:
            self._work = self._shared.stage.spawn(check())
        else:
            replace_me()

    def start(self, visit: Visit) -> None:
        task = self._shared.stage.spawn(self._visitor.visit(visit))
        self.visits.add(task)
        if visit.slow:
            self.slow_visits.add(task)
        self._shared.stage.counts["requests"] += visit.record is not None
        task.add_done_callback(self._visited)

    def _visited(self, task: asyncio.Task[None]) -> None:
        self.visits.discard(task)
        self.slow_visits.discard(task)
        self._shared.nudge()

    def tick(self, parcel: Parcel, now: float) -> None:
        last, totals = self._reported, self._state.totals
        empty = last and not (
            last.next_due or last.next_recrawl or totals.queued or totals.retrying or self.visits
        )
        if empty and 0 <= now - self._ticked_at < _EMPTY_TICK and not self.frontier.census.changed:
            return
        self._ticked_at = now
        self.frontier.tick(now, self._shared.cache.room.is_unread)
        if not ownership.is_same(self._state.owner(), self._me):
            self._state.put_owner(self._me)  # the last owner's release came late
        self.report(parcel, now)

    def report(self, parcel: Parcel, now: float) -> None:
        backlog = self.frontier.backlog(self.partition, self._shared.stage.instance, len(self.visits), now)
        backlog.limit = self._shared.limit()
        idle = self.ending or (backlog.next_due or float("inf")) > now + host_reports.EVERY
        if news := self.frontier.census.take(now, idle=idle):
            parcel.send(Topic.HOSTS, str(self.partition), news)
            if idle and not self.ending:  # or a crawl could end before the sink has it
                backlog.next_due = now
        last = self._reported
        if last is None or replace(last, at=now) != backlog or now - last.at > _REPORT_EVERY:
            parcel.send(Topic.STATUS, f"frontier/{self.partition}", backlog)
            self._reported = backlog

    def looks_busy(self, now: float) -> bool:
        """Whether the last report already tells a watcher that there is work."""
        return self._reported is not None and (self._reported.next_due or float("inf")) <= now + 30

    def end(self, patience: float) -> None:
        """Lets requests in flight finish, for up to `patience`, and releases the partition."""
        if not self.ending:
            self.suspend()
            self.ending = True
            self._work = self._shared.stage.spawn(self._end(self._work, patience))

    async def ended(self) -> None:
        await asyncio.wait([self._work])

    async def _end(self, work: asyncio.Task[None], patience: float) -> None:
        await asyncio.wait([work])
        await self._outlast_predecessor()
        if self.visits:
            await asyncio.wait(self.visits, timeout=max(0, min(patience, self._safe_until - time.time())))
        if cut_short := list(self.visits):
            for task in cut_short:
                task.cancel()
            await asyncio.wait(cut_short)
        now = time.time()
        if self._claimed and now < self._safe_until:
            doubt_at = now if cut_short else self._me.doubt_at
            self._state.put_owner(replace(self._me, released_at=now, doubt_at=doubt_at))
            parcel = self._shared.stage.outbox.parcel()
            self.report(parcel, now)
            delivery = asyncio.gather(self._state.log.sync(), parcel.delivered(), return_exceptions=True)
            await asyncio.wait([delivery], timeout=ownership.GRACE)
            delivery.cancel()
        if self._writer:
            self._writer.cancel()
            await asyncio.wait([self._writer])
        self._state.log.close()
        if self._claimed:  # an ended tenure is kept, but its hosts need not be
            del self.frontier, self._visitor
