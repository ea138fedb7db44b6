import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tidecrawl.agents.fetch.queue import dedup
from tidecrawl.schemas.messages import Cookie, Request
from tidecrawl.schemas.state.frontier import Step

URL, TTL = "http://a.example/?x=1&y=2", 1000
JAR = [Cookie("k", "v", "a.example")]


def ask(record, id, now=0, in_flight=False, **fields):
    request = Request(id=id, url=URL, at=now, **fields)
    return dedup.consider(record, request, now=now, ttl=TTL, order=10, in_flight=in_flight)


def finish(record, **answer):
    return dedup.finish(replace(record, **{"seen_at": 100, **answer}), now=100, ttl=TTL, order=20)


@pytest.mark.parametrize(
    ("first", "answer", "now", "second", "fetched_again"),
    [
        ({}, {}, 1099, {}, False),
        ({}, {}, 1100, {}, True),
        ({}, {}, 101, {"force": True}, True),
        ({}, {}, 111, {"ttl": 10}, True),
        ({"ttl": 10}, {}, 111, {}, True),
        ({"ttl": 5000}, {}, 2000, {}, False),
        ({}, {"seen_at": 0}, 101, {}, True),
        ({}, {"redirected": True}, 101, {"chain": ["http://a.example/?y=2&x=1"]}, True),
        ({}, {}, 101, {"chain": ["http://a.example/?y=2&x=1"]}, False),
        ({}, {}, 101, {"chain": [URL], "cookies": JAR}, True),
        ({}, {}, 101, {"chain": ["http://b.example/"], "cookies": JAR}, False),
        ({}, {"redirected": True}, 101, {"chain": ["http://b.example/"], "cookies": JAR}, True),
    ],
)
def test_a_second_request(first, answer, now, second, fetched_again):
    record, duplicate, _ = ask(finish(ask(None, "1", **first).record, **answer), "2", now, **second)
    assert duplicate == ("" if fetched_again else "seen")
    if fetched_again:
        assert record.step is Step.QUEUED
        assert not dedup.is_seen(record, record.request, now, TTL)


def test_a_duplicate_lends_its_wishes_to_the_one_that_waits():
    record, duplicate, _ = ask(ask(None, "1").record, "2", priority=5, depth=2)
    assert (duplicate, record.request.id, record.request.priority, record.request.depth) == (
        "queued",
        "1",
        5,
        2,
    )


@pytest.mark.parametrize("fields", [{"force": True}, {"chain": [URL]}])
def test_what_comes_during_the_fetch_gets_a_fetch_of_its_own(fields):
    record = finish(ask(ask(None, "1").record, "2", in_flight=True, **fields).record, redirected=True)
    assert (record.step, record.request.id) == (Step.QUEUED, "2")
    assert not dedup.is_seen(record, record.request, 101, TTL)


@settings(deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=20))
def test_a_redelivered_force_changes_nothing(steps):
    record = None
    for number, (in_flight, ends) in enumerate(steps):
        record = ask(record, str(number), in_flight=in_flight, force=True, internal=True).record
        record = finish(record) if ends else record
        for earlier in range(number + 1):
            assert ask(record, str(earlier), force=True, internal=True) == (None, "", False)
