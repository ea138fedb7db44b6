"""Assets and rendered copies in a frontier that makes real requests."""

import time

import pytest
from msgspec.structs import replace

from tests.support.frontiers import T, batch_or_turn, entries, fetch, give, request
from tests.support.raw_servers import ok, rig_fixture  # noqa: F401
from tidecrawl.agents.fetch.politeness.render_lag import MAX_LAG, REASON, RECENT
from tidecrawl.agents.fetch.queue.lost_bodies import after_loss
from tidecrawl.agents.fetch.visit.cache import Cache
from tidecrawl.agents.fetch.visit.rendered_copies import note_rendered
from tidecrawl.schemas import bodies
from tidecrawl.schemas.admitted import Admitted, Gap, Rendered, RobotsAnswer
from tidecrawl.schemas.messages import Call, Outcome, Purpose, Request, Revisit
from tidecrawl.schemas.urls import fingerprint
from tidecrawl.streams.admin.offsets import Lag
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.codecs import decode


class Site:
    def __init__(self, settings, frontier, server, fetcher, cache):
        self.settings, self.frontier, self.server = settings, frontier, server
        self.visitor, self.holds = frontier.visitor(fetcher, cache), cache.holds

    def page(self, id, path="", **fields):
        return Request(id=id, url=self.server.url + path, at=T, **fields)

    def asset(self, id, path="", **fields):
        return self.page(id, path, purpose=Purpose.ASSET, parent=self.server.url, reply=id, **fields)

    def record(self, path=""):
        return self.frontier.state.url(fingerprint(self.server.url + path))

    def read(self, topic, kind):
        return [
            decode(kind, each.value) for number in range(3) for each in entries(self.settings, topic, number)
        ]

    async def crawl(self, *requests):
        """Returns the outcomes of the requests that end on arrival."""
        robots = RobotsAnswer(origin=self.server.url[:-1], at=T, status=200, body=bodies.pack(b""))
        taken = self.frontier.take_in(Admitted(requests=list(requests), robots=[robots]), T, self.holds)
        await self.frontier.state.log.sync()
        while visit := batch_or_turn(self.frontier, T):
            await self.visitor.visit(visit)
        return taken.outcomes

    def rendered(self, plain, path=""):
        copy = replace(plain, fetch_id=f"{plain.fetch_id}r", offset=1000)
        news = Rendered(url=self.server.url + path, plain_id=plain.fetch_id, copy=copy)
        return note_rendered(self.frontier.state, news)


@pytest.fixture
async def site(own, rig, live_settings):
    settings = replace(live_settings, dedup=replace(live_settings.dedup, ttl=1e6))
    cache = Cache(settings, clients.connect(settings))
    await cache.check()

    async def site(*replies):
        return Site(settings, await own(settings), await rig.serve(*replies), rig.fetcher(), cache)

    yield site
    await cache.aclose()


async def test_askers_share_one_post_which_goes_before_the_page(site):
    received = []

    async def api(reader, writer):
        received.append(await reader.readexactly(5))
        writer.write(ok(b"{}", b'ETag: "1"'))

    site = await site(api, ok(b"<p>page"), api)
    call = Call(method="POST", headers={"x-key": "k"}, body=b"query")
    await site.crawl(site.page("page", priority=9), *(site.asset(str(n), call=call) for n in range(20)))
    post, page = site.server.requests
    assert post.startswith(b"POST / ") and b"X-Key: k\r\n" in post and page.startswith(b"GET / ")
    replies = {each.reply: each.copy for each in site.read(Topic.OUTCOMES, Outcome) if each.reply}
    assert len(replies) == 20 and len({*replies.values()} - {None}) == 1 == len({*replies.values()})

    [later] = await site.crawl(site.asset("later", call=call))
    assert (later.reply, later.copy) == ("later", replies["0"])
    await site.crawl(site.asset("fresh", call=call, since=time.time()))
    [fresh] = (each for each in site.read(Topic.OUTCOMES, Outcome) if each.reply == "fresh")
    assert (fresh.outcome, fresh.copy, received) == ("unchanged", replies["0"], [b"query"] * 2)
    assert b"If-None-Match" not in site.server.requests[-1]


async def test_refused_assets_fail_for_each_asker_and_pause_no_page(site):
    site = await site(*[b"HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n"] * 10, ok())
    asked = [site.asset(f"{n}{twin}", f"api/{n}") for n in range(10) for twin in "ab"]
    await site.crawl(*asked, site.page("page", "api/page"))
    ends = {each.reply: each.reason or each.outcome for each in site.read(Topic.OUTCOMES, Outcome)}
    assert ends == {each.id: "http_401" for each in asked} | {"": "fetched"}


async def test_walks_follow_the_rendered_copy_and_a_refetch_is_stored(site):
    site = await site(ok(b"<div id=root></div>", b'ETag: "1"'))
    await site.crawl(site.page("first", recrawl=1e6))
    plain = site.record().cached.copy
    await site.crawl(site.page("early", depth=1))
    assert [(each.request.id, each.copy.fetch_id) for each in site.rendered(plain)] == [
        ("early", f"{plain.fetch_id}r")
    ]
    await site.crawl(site.page("late", depth=2))
    walked = {each.copy.fetch_id for each in site.read(Topic.REVISITS, Revisit) if each.request.id == "late"}
    assert walked == {plain.fetch_id, f"{plain.fetch_id}r"}

    gap = Gap(partition=plain.partition, start=1000, end=1001)
    assert after_loss(site.record(), {gap}, T, 1).request.force

    copies = {plain}
    for number in range(4):
        await site.crawl(site.page(f"again {number}", refresh=True))
        copies.add(site.record().cached.copy)
        assert number == 3 or site.record().schedule.interval == 1e6
    assert len(copies) == 5 and b"If-None-Match" not in b"".join(site.server.requests)
    await site.crawl(site.page("no longer rendered", refresh=True))
    assert site.record().cached.copy in copies


async def test_a_repeated_shell_that_was_rendered_is_no_interstitial(site):
    site = await site(ok(b"<nav>Home, Shop</nav><script src=/app.js></script>"))
    await site.crawl(site.page("first"))
    site.rendered(site.record().cached.copy)
    await site.crawl(*(site.page(str(n), str(n)) for n in range(12)))
    assert [each.outcome for each in site.read(Topic.OUTCOMES, Outcome)] == ["fetched"] * 13


async def test_renderings_lag_holds_only_the_pages_of_rendered_hosts(own):
    frontier = await own()
    lag = frontier.render_lag
    lag.note_lag(Lag(workers=1, behind=MAX_LAG + 1, lost=0))
    lag.note_rendered("b.example", T)
    await give(frontier, *map(request, "abcd"))
    assert await fetch(frontier, T) == "a"

    lag.note_rendered("a.example", T)
    assert await fetch(frontier, T + 10) is None
    backlog = frontier.backlog(0, "worker", 0, T + 10)
    assert (backlog.behind_rendering, frontier.scheduler.host("a.example").reason) == (["a.example"], REASON)
    assert backlog.next_due < T + 20
    await give(frontier, request("app.js", purpose=Purpose.ASSET))
    assert [await fetch(frontier, T + 20), await fetch(frontier, T + 30)] == ["app.js", None]

    lag.note_lag(Lag(workers=0, behind=MAX_LAG + 1, lost=0))
    assert await fetch(frontier, T + 40) == "b"
    lag.note_lag(Lag(workers=1, behind=MAX_LAG + 1, lost=0))
    assert [await fetch(frontier, T + 50), await fetch(frontier, T + RECENT)] == [None, "c"]
