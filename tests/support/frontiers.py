"""A frontier over a real state log, driven by hand. Time is passed in, and starts ahead of the clock."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from tidecrawl.agents.fetch.addresses.places import Places
from tidecrawl.agents.fetch.addresses.turns import AddressTurns
from tidecrawl.agents.fetch.jobs.batches import Batch
from tidecrawl.agents.fetch.politeness import robots
from tidecrawl.agents.fetch.politeness.host_delays import HostDelays
from tidecrawl.agents.fetch.politeness.render_lag import RenderLag
from tidecrawl.agents.fetch.queue.frontier import Frontier
from tidecrawl.agents.fetch.queue.state import State
from tidecrawl.agents.fetch.visit.cache import Cache
from tidecrawl.agents.fetch.visit.requester import Requester
from tidecrawl.agents.fetch.visit.visitor import Visitor
from tidecrawl.agents.fetch.visit.write_batching import WriteBatcher
from tidecrawl.infra.http.resolver import Resolved
from tidecrawl.infra.http.response import Response
from tidecrawl.schemas import bodies
from tidecrawl.schemas.admitted import Admitted, RobotsAnswer
from tidecrawl.schemas.messages import Request
from tidecrawl.schemas.policy.exemptions import Exemptions
from tidecrawl.schemas.policy.jobs import JobOrders
from tidecrawl.schemas.policy.rulebook import Rulebook
from tidecrawl.schemas.settings import DAY
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.follow import Follower
from tidecrawl.streams.io.outbox import Outbox
from tidecrawl.streams.io.statelog import StateLog

T = float(int(time.time())) + DAY
ORIGIN = "http://a.example"


async def permitted():
    pass


class OpenFrontier(Frontier):
    """Shows a test the parts that a partition would have put together."""

    def __init__(self, settings, state, quiet_at, doubt_at, book, orders):
        self.state, self.delays = state, HostDelays(settings, state, quiet_at, doubt_at, book)
        names = SimpleNamespace(known=lambda name: Resolved())  # These hosts have no address to share.
        turns = AddressTurns(Places(settings.politeness.address_concurrency), names, lambda: None)
        self.render_lag = RenderLag()
        super().__init__(
            settings,
            state,
            self.delays,
            book,
            robots.RulesCache("tidecrawl"),
            Exemptions(),
            self.render_lag,
            turns,
            orders,
        )
        self.orders = orders
        self.scheduler, self.breaker = self._scheduler, self._breaker

    def visitor(self, fetcher=None, cache=None):
        settings, state, delays = self._settings, self.state, self.delays
        requester = Requester(
            settings, state, delays, Exemptions(), fetcher, self._turns, WriteBatcher(settings, {}), permitted
        )
        cache, outbox = cache or Cache(settings, None), Outbox(settings)
        return Visitor(settings, self, state, delays, self._book, requester, cache, outbox, permitted)


@pytest.fixture
async def own(live_settings, tmp_path):
    """Makes a new owner of partition 0, with a local copy of its own."""
    opened = []

    async def own(settings=live_settings, quiet_at=0.0, doubt_at=0.0, book=None, orders=None):
        log = StateLog(settings, Outbox(settings), Topic.FRONTIER_STATE, 0, tmp_path / str(len(opened)))
        state = State(log)
        await state.open(clients.connect(settings))
        frontier = OpenFrontier(
            settings, state, quiet_at, doubt_at, book or Rulebook(), orders or JobOrders()
        )
        state.on_queued = frontier.queued
        for name in state.hosts("", 100):
            frontier.queued(name)
        opened.append((log, asyncio.create_task(log.write_forever(permitted))))
        return frontier

    yield own
    for log, writer in opened:
        writer.cancel()
        await asyncio.wait([writer])
        log.close()


def request(path, **fields):
    return Request(**{"id": path, "url": f"{ORIGIN}/{path}", "at": T, **fields})


async def give(frontier, *requests, rules=b""):
    answers = (
        [] if rules is None else [RobotsAnswer(origin=ORIGIN, at=T, status=200, body=bodies.pack(rules))]
    )
    outcomes = frontier.take_in(Admitted(requests=list(requests), robots=answers), T).outcomes
    await frontier.state.log.sync()
    return outcomes


def turn(frontier, now):
    return frontier.next_visit(now)


def batch_or_turn(frontier, now):
    """The next visit that the dispatcher would start."""
    return next(filter(None, (frontier.next_batch(kind, now) for kind in Batch)), None) or turn(frontier, now)


async def fetch(frontier, now, *, retry_at=None, headers=()):
    """The id of the request whose turn it was, if any."""
    if not (visit := turn(frontier, now)):
        return None
    frontier.delays.after_response(
        visit.host, Response(status=429 if headers else 200, headers=list(headers)), 0, now, error=False
    )
    if retry_at:
        frontier.retry(visit.key, retry_at)
    else:
        frontier.finish(visit.key, now, seen_at=now)
    await frontier.state.log.sync()
    frontier.end_visit(visit, now)
    return visit.record.request.id


async def tick(frontier, now):
    frontier.tick(now)
    await frontier.state.log.sync()


def entries(settings, topic, partition):
    with Follower(settings, topic, partition) as follower:
        return [entry for chunk in follower.catch_up() for entry in chunk]
