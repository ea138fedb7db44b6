"""The frontier over a real state log. Time is passed in, and starts ahead of the clock that wakes hosts."""

import pytest
from msgspec.structs import replace

from tests.support.frontiers import ORIGIN, T, entries, fetch, give, request, tick, turn
from tidecrawl.schemas.admitted import Admitted, RobotsAnswer
from tidecrawl.schemas.errors import MessageError
from tidecrawl.schemas.messages import Cookie, Outcome, Result
from tidecrawl.schemas.settings import DAY
from tidecrawl.schemas.state.frontier import RobotsRecord
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io.codecs import decode


async def test_priorities_hold_for_late_comers_too(own):
    frontier = await own()
    await give(frontier, request("low", priority=-1), request("a"), request("b"), request("c"))
    assert await fetch(frontier, T) == "a"
    await give(frontier, request("high", priority=9), request("c", id="again", priority=5))
    assert [await fetch(frontier, T + 10 * n) for n in range(1, 6)] == ["high", "c", "b", "low", None]


async def test_a_retry_waits_aside_until_it_is_due(own):
    frontier = await own()
    await give(frontier, request("a"), request("b"))
    assert await fetch(frontier, T, retry_at=T + 100) == "a"
    await tick(frontier, T + 99)
    assert [await fetch(frontier, T + 10), await fetch(frontier, T + 99)] == ["b", None]
    await tick(frontier, T + 101)
    assert turn(frontier, T + 101).record.tries == 1


async def test_expired_records_leave_the_copy_and_the_topic(own, live_settings):
    frontier = await own()
    await give(frontier, request("a"), rules=b"User-agent: *\nCrawl-delay: 3")
    await fetch(frontier, T)
    await tick(frontier, T + 6 * DAY)
    assert [outcome.reason for outcome in await give(frontier, request("a", id="2"), rules=None)] == ["seen"]
    await tick(frontier, T + 8 * DAY)
    assert {key[:1] for key, _ in frontier.state.log.scan(b"a")} == set()
    newest = {entry.key: entry.value for entry in entries(live_settings, Topic.FRONTIER_STATE, 0)}
    assert list(newest.values()) == [None] * 3


async def test_a_rebuilt_copy_has_the_same_indexes(own):
    first = await own()
    await give(first, *(request(str(n), priority=n % 3) for n in range(9)))
    for n in range(4):
        await fetch(first, T + 10 * n, retry_at=T + 500 if n % 2 else None)
    second = await own()
    assert list(second.state.log.scan(b"A")) == list(first.state.log.scan(b"A"))
    assert (second.state.totals.queued, second.state.totals.retrying) == (5, 2)


@pytest.mark.parametrize(
    ("rules", "headers", "doubt_at", "floor"),
    [
        (b"", [], 0, 0.5),
        (b"", [("retry-after", "900")], 0, 900),
        (b"User-agent: *\nCrawl-delay: 200", [], 0, 200),
        (b"User-agent: *\nCrawl-delay: 200", [], T + 50, 250),
    ],
)
async def test_floors_hold_for_a_new_owner(own, rules, headers, doubt_at, floor):
    first = await own()
    await give(first, request("a"), request("b"), rules=rules)
    assert await fetch(first, T, headers=headers) == "a"
    second = await own(quiet_at=max(T, doubt_at), doubt_at=doubt_at)
    assert await fetch(second, T + floor - 0.01) is None
    assert await fetch(second, T + floor) == "b"


async def test_what_would_poison_the_log_is_refused(own):
    frontier = await own()
    odd = [
        {"url": "nonsense"},
        {"url": "http://a\0b/"},
        {"priority": 10**7},
        {"ttl": float("inf")},
        {"chain": ["x"]},
    ]
    for admitted in [
        *(Admitted(requests=[request("a", **fields)]) for fields in odd),
        Admitted(robots=[RobotsAnswer(origin=ORIGIN, at=float("nan"), status=404)]),
        Admitted(robots=[RobotsAnswer(origin=ORIGIN, at=T, status=200, body=b"not packed")]),
    ]:
        with pytest.raises(MessageError):
            frontier.take_in(admitted, T)
    await frontier.state.log.sync()
    assert not list(frontier.state.log.scan(b"a"))


async def test_a_record_too_large_for_kafka_costs_one_url(own, live_settings):
    frontier = await own(replace(live_settings, kafka=replace(live_settings.kafka, max_message_bytes=65_536)))
    outcomes = await give(frontier, request("a", chain=[f"{ORIGIN}/{'x' * 16_000}"] * 5), request("b"))
    assert [(outcome.request_id, outcome.reason) for outcome in outcomes] == [("a", "too_large_for_kafka")]
    assert await fetch(frontier, T) == "b"


async def test_an_unanswered_robots_redirect_postpones_the_host(own):
    frontier = await own()
    frontier.state.put_robots(ORIGIN, RobotsRecord(due=T + 100, awaited=True))
    await give(frontier, request("a"), rules=None)
    assert turn(frontier, T + 100.5) is None
    await tick(frontier, T + 101)
    assert turn(frontier, T + 105) is None
    assert turn(frontier, T + 106).robots_first


async def test_a_fault_in_one_visit_costs_one_url(own, live_settings):
    class Faulty:
        async def get(self, url, **options):
            raise KeyError("unforeseen")

    frontier = await own()
    await give(frontier, request("a"), request("b"))
    await frontier.visitor(Faulty()).visit(turn(frontier, T))
    [entry] = [entry for partition in range(3) for entry in entries(live_settings, Topic.OUTCOMES, partition)]
    outcome = decode(Outcome, entry.value)
    assert (outcome.request_id, outcome.outcome, outcome.reason) == ("a", "failed", "internal_error")
    assert await fetch(frontier, T + 10) == "b"


@pytest.mark.parametrize(("redirected", "fetches"), [(True, 30), (False, 1)])
async def test_many_chains_through_one_url_go_on_if_it_redirects(own, redirected, fetches):
    frontier, fetched, skipped = await own(), [], []
    jar = [Cookie("back", "somewhere", "a.example")]
    chains = [request("consent", id=str(n), chain=[f"{ORIGIN}/{n}"], cookies=jar) for n in range(30)]
    assert await give(frontier, *chains, *chains) == []
    while visit := turn(frontier, T):
        if visit.record:
            fetched.append(visit.record.request.id)
            frontier.finish(visit.key, T, seen_at=T, redirected=redirected)
        for skip in visit.skips:
            skipped.append(skip.request.id)
            frontier.finish(skip.key, T, Result.DUPLICATE)
        await frontier.state.log.sync()
        frontier.end_visit(visit, T)
    assert len(fetched) == fetches
    assert sorted(map(int, fetched + skipped)) == list(range(30))
