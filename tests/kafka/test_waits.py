"""Long waits and the breaker's verdicts, on a frontier over a real state log."""

import pytest
from msgspec.structs import replace

from tests.support.frontiers import ORIGIN, T, fetch, give, request, tick, turn
from tidecrawl.agents.fetch.politeness.interstitials import Attempt
from tidecrawl.agents.fetch.visit.disposition import judge
from tidecrawl.infra.http.response import Response
from tidecrawl.schemas import bodies
from tidecrawl.schemas.admitted import Admitted
from tidecrawl.schemas.settings import DAY, Fetch
from tidecrawl.schemas.state.frontier import Health, Hold, HostRecord, RobotsRecord, Step
from tidecrawl.schemas.urls import fingerprint

HOST = "a.example"
YEARS = 3650 * DAY


async def stored(own, *paths, not_before=0.0, health=None, retrying=""):
    """A new owner of a frontier that has these URLs, and such a record of their host."""
    first = await own()
    await give(first, *map(request, paths))
    if retrying:
        key = fingerprint(f"{ORIGIN}/{retrying}")
        first.state.put_url(key, replace(first.state.url(key), step=Step.RETRYING, due=not_before, tries=1))
    record = HostRecord(due=T + YEARS, not_before=not_before, last_end=T, delay=1, health=health)
    first.state.put_host(HOST, record)
    await first.state.log.sync()
    return await own()


def answer(frontier, visit, status, now):
    """Gives the verdict's reason, and whether the host is paused."""
    response = Response(status=status)
    attempt = Attempt(visit.host, visit.key, visit.record, response, now)
    verdict, _ = frontier.breaker.review(attempt, judge(visit.record.request, response, 1, Fetch()))
    return verdict.reason, bool(frontier.breaker.note(attempt, verdict))


async def test_retry_after_counts_only_where_it_has_a_meaning(own):
    frontier = await own()
    waits = {}
    for status in (200, 202, 301, 304, 403, 404, 413, 429, 500, 503):
        host = frontier.scheduler.host(f"{status}.example")
        response = Response(status=status, headers=[("retry-after", "900")])
        frontier.delays.after_response(host, response, 0, T, error=False)
        waits[status] = host.not_before >= T + 900
    assert [status for status in waits if waits[status]] == [301, 413, 429, 503]


async def test_stored_waits_of_years_end_after_a_day(own):
    frontier = await stored(own, "a", not_before=T + YEARS, retrying="a")
    await tick(frontier, T + 10)
    assert turn(frontier, T + DAY - 1) is None
    assert turn(frontier, T + DAY + 1).record.request.id == "a"


@pytest.mark.parametrize(("asked_at", "fetched"), [(T + 5, "a"), (T - 5, None)])
async def test_waking_ends_the_waits_that_began_before_it(own, asked_at, fetched):
    frontier = await stored(own, "a", not_before=T + 3600, retrying="a")
    frontier.take_in(Admitted(wake={HOST: asked_at}), T + 10)
    await frontier.state.log.sync()
    assert await fetch(frontier, T + 10) == fetched


async def test_a_crawl_delay_of_days_still_lets_a_page_through(own):
    frontier = await own(quiet_at=T)
    await give(frontier, request("a"), rules=b"User-agent: *\nCrawl-delay: 172800")
    assert not turn(frontier, T + 2 * DAY + 1).robots_first


async def test_an_overdue_url_is_tried_before_it_fails(own):
    frontier = await stored(own, "a", health=Health(open_since=T - 30 * DAY, trips=41))
    frontier.delays.after_response(frontier.scheduler.host(HOST), Response(), 0, T + 8 * DAY, error=True)
    frontier.state.put_robots(ORIGIN, replace(frontier.state.robots(ORIGIN), due=T + YEARS))
    visit = turn(frontier, now := T + 9 * DAY)
    assert visit.record.request.id == "a"
    assert answer(frontier, visit, 403, now) == ("breaker_expired", False)
    assert visit.host.not_before == now + 60


async def test_a_block_that_follows_many_404s_pauses_the_host(own):
    frontier = await stored(own, *(f"p/{n}" for n in range(8)), health=Health(holds={"/p/": Hold(T, T)}))
    paused = []
    for n in range(8):
        visit = turn(frontier, now := T + 1 + n)
        paused.append(answer(frontier, visit, 403, now)[1])
        frontier.finish(visit.key, now)
        await frontier.state.log.sync()
        frontier.end_visit(visit, now)
    assert paused == [False] * 7 + [True]


@pytest.mark.parametrize(
    ("status", "body", "read_again"),
    [
        (403, b"", True),
        (200, b"<p>Our filter takes you for a bot.", True),
        (200, b"User-agent: *\nDisallow: /private/", False),
        (404, b"", False),
    ],
)
async def test_a_robots_txt_that_a_block_stood_in_for_is_read_again_when_it_ends(
    own, status, body, read_again
):
    frontier = await stored(own, "a", "b", health=Health(open_since=T, trips=1))
    frontier.state.put_robots(ORIGIN, RobotsRecord(due=T + DAY, status=status, body=bodies.pack(body)))
    probe = turn(frontier, T + 60)
    assert not probe.robots_first and answer(frontier, probe, 200, T + 60) == ("", False)
    frontier.finish(probe.key, T + 60)
    await frontier.state.log.sync()
    frontier.end_visit(probe, T + 60)
    assert turn(frontier, T + 70).robots_first is read_again


async def test_a_missing_folder_goes_last_however_long_it_has_been_held(own):
    health = Health(holds={"/p/": Hold(T - 30 * DAY, T + YEARS, rounds=40)})
    frontier = await stored(own, "p/1", "other", health=health)
    frontier.delays.after_response(frontier.scheduler.host(HOST), Response(), 0, T + 8 * DAY, error=True)
    frontier.state.put_robots(ORIGIN, replace(frontier.state.robots(ORIGIN), due=T + YEARS))
    visit = turn(frontier, now := T + 9 * DAY)
    assert [(skip.outcome.outcome, skip.outcome.reason) for skip in visit.skips] == [
        ("waiting", "prefix_held")
    ]
    frontier.set_aside(visit.skips[0])
    await frontier.state.log.sync()
    frontier.end_visit(visit, now)
    await give(frontier, request("later"), rules=None)
    await tick(frontier, now + 1)
    assert [await fetch(frontier, now + 10 * n) for n in (1, 2, 3)] == ["other", "later", "p/1"]
