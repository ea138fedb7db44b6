"""One frontier and its visitor over a real broker, with a scripted site, and the gate and spider played by hand."""

import asyncio
import contextlib
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from tests.support.frontiers import ORIGIN, batch_or_turn
from tidecrawl.agents.admission.admit import admit
from tidecrawl.agents.fetch.visit.cache import Cache
from tidecrawl.infra.http.response import Failure, Response
from tidecrawl.schemas.admitted import Admitted
from tidecrawl.schemas.messages import Fetched, Lineage, Outcome, Request, Result, Revisit, Submission
from tidecrawl.schemas.policy.jobs import JobOrders, JobState
from tidecrawl.schemas.policy.rulebook import Rulebook
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.codecs import decode
from tidecrawl.streams.io.outbox import Parcel

REDIRECTS = {
    "moved": "p1",
    "far": "moved",
    "to-gone": "gone",
    "to-slow": "slow",
    "ping": "pong",
    "pong": "ping",
}
LINKS = {"p0": ["p1", "p2", "old-p5"], "p1": ["p0", "p3", "gone"], "p2": ["p3"], "p5": ["p6"], "p3": ["p4"]}


def path_of(url):
    return url.removeprefix(ORIGIN + "/")


class Site:
    """`slow` times out, `gone` is missing, `private` is disallowed, and `old-X` leads to X.

    `check` sets the cookie that it wants, and `member` has `consent` set it.
    """

    def __init__(self):
        self.requests = []
        self.answer_to_all = None

    async def get(self, url, headers, **options):
        path = path_of(url)
        if path == "robots.txt":
            return Response(status=200, body=b"User-agent: *\nDisallow: /private")
        self.requests.append(path)
        await asyncio.sleep(0)
        if self.answer_to_all:
            return self.answer_to_all
        if target := REDIRECTS.get(path) or path.partition("old-")[2]:
            return Response(status=302, headers=[("location", f"/{target}")])
        if path == "check" and "cookie" not in headers:
            return Response(status=302, headers=[("location", "/check"), ("set-cookie", "k=v")])
        if path == "member" and "cookie" not in headers:
            return Response(status=302, headers=[("location", "/consent")])
        if path == "consent":
            return Response(status=302, headers=[("location", "/member"), ("set-cookie", "k=v")])
        if path == "slow":
            return Response(failure=Failure.TIMEOUT, detail="no answer")
        if path == "broken":
            raise KeyError("unforeseen")
        body = f"<p>{path} {'word ' * 300}".encode()
        return Response(
            status=404 if path == "gone" else 200, headers=[("content-type", "text/html")], body=body
        )


def ending_of(outcome):
    """As (path, what became of it), or None for an outcome that ends nothing."""
    answer, path = outcome.answer, path_of(outcome.url)
    if outcome.outcome in (Result.DUPLICATE, Result.UNCHANGED):
        return answer and (path, "page" if answer.copy else answer.reason)
    if outcome.outcome in (Result.REDIRECTED, Result.WAITING):
        return None
    return path, "page" if outcome.copy else outcome.reason


class World:
    def __init__(self, own, settings, cache):
        self.own, self.settings, self.cache = own, settings, cache
        self.site, self.orders, self.book = Site(), JobOrders(), Rulebook()
        self.admitted, self.outcomes, self.revisits = [], [], []  # `admitted` holds what is not committed
        self.visits, self._submitted = set(), 0

    async def start(self):
        """A new owner of the partition, with a copy of its own."""
        self.frontier = await self.own(self.settings, book=self.book, orders=self.orders)
        self.state = self.frontier.state
        self.visitor = self.frontier.visitor(self.site, self.cache)
        return self

    def submit(self, path, **fields):
        self._submitted += 1
        self._gate(Submission(url=f"{ORIGIN}/{path}", **fields), id := f"s{self._submitted}")
        return id

    def order(self, job, state):
        self.orders.put(job, self.orders.next_order(job, JobState(state or "running"), datetime.now(UTC)))

    def _gate(self, submission, id=""):
        decision = admit(submission, id, time.time())
        if isinstance(decision, Request):
            self.admitted.append(Admitted(requests=[decision]))
        else:
            self.outcomes.append(decision)

    def _spider(self, request, fetch_id):
        for link in LINKS.get(path_of(request.url), []) if request.depth else []:
            seed = request.seed or request.url
            lineage = Lineage(
                id=f"{request.id} {fetch_id} {link}".replace(">", "-"), parent=request.url, seed=seed
            )
            line = Submission(
                url=f"{ORIGIN}/{link}", depth=request.depth - 1, job=request.job, tidecrawl=lineage
            )
            self._gate(line)

    def note_sent(self, topic, value):
        if topic is Topic.OUTCOMES:
            self.outcomes.append(decode(Outcome, value))
        elif topic is Topic.URLS:
            self._gate(decode(Submission, value))
        elif topic is Topic.ADMITTED:
            self.admitted.append(decode(Admitted, value))
        elif topic is Topic.FETCHED:
            fetched = decode(Fetched, value)
            self._spider(fetched.request, fetched.id)
        elif topic is Topic.REVISITS:
            self.revisits.append(revisit := decode(Revisit, value))
            self._spider(revisit.request, revisit.copy.fetch_id)

    async def take_in(self, most=None):
        batch, outcomes = self.admitted[:most], []
        for admitted in batch:
            outcomes += self.frontier.take_in(admitted, time.time(), self.cache.holds).outcomes
        await self.state.log.sync()
        self.outcomes += outcomes
        del self.admitted[: len(batch)]

    async def step(self):
        """Carries out one visit. False if none is due."""
        self.frontier.tick(time.time())
        await self.state.log.sync()
        if visit := batch_or_turn(self.frontier, time.time()):
            await self.visitor.visit(visit)
        return bool(visit)

    def backlog(self):
        return self.frontier.backlog(0, "worker", 0, time.time())

    async def run(self):
        """Until nothing is due within a minute."""
        async with asyncio.timeout(120):
            while self.admitted or (self.backlog().next_due or float("inf")) < time.time() + 60:
                await self.take_in()
                if not await self.step():
                    await asyncio.sleep(0.005)

    def endings(self):
        """Of each submission, in order. A repeat of an outcome counts once."""
        found = defaultdict(dict)
        for outcome in self.outcomes:
            if outcome.is_submitted and (ending := ending_of(outcome)):
                found[outcome.request_id.partition(">")[0]][outcome.id] = ending
        return {id: list(endings.values()) for id, endings in found.items()}

    def given_to(self, job):
        return dict(filter(None, (ending_of(each) for each in self.outcomes if each.job == job)))

    def requests(self):
        return Counter(self.site.requests)


@pytest.fixture(name="world")
async def world_fixture(own, live_settings, monkeypatch):
    """Makes a world. The keywords change sections of its settings, as in `queue={"max_age": 1}`."""
    async with contextlib.AsyncExitStack() as stack:

        async def world(**sections):
            settings = live_settings
            usual = {
                "politeness": {"delay": 0, "start_delay": 0, "max_delay": 0},
                "fetch": {"retry_delay": 0.02, "tries": 3},
                "breaker": {"enabled": False},
            }
            for name in usual | sections:
                changes = usual.get(name, {}) | sections.get(name, {})
                settings = replace(settings, **{name: replace(getattr(settings, name), **changes)})
            cache = Cache(settings, clients.connect(settings))
            stack.push_async_callback(cache.aclose)
            await cache.check()
            made, send = World(own, settings, cache), Parcel.send_bytes
            topics = {topic.of(settings): topic for topic in Topic}

            def overheard(parcel, topic, key, value, partition=-1):
                made.note_sent(topics[topic], value)
                send(parcel, topic, key, value, partition)

            monkeypatch.setattr(Parcel, "send_bytes", overheard)
            return await made.start()

        yield world
