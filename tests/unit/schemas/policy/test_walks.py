"""Scopes, how far a page's links have been followed, and recrawl intervals."""

import pytest
from msgspec.structs import replace

from tidecrawl.agents.fetch.queue import dedup
from tidecrawl.agents.fetch.queue.followed_links import with_reach
from tidecrawl.agents.fetch.queue.recrawl import request_for, schedule_after
from tidecrawl.schemas.errors import UrlError
from tidecrawl.schemas.messages import Copy, Purpose, Request, Result, Walk
from tidecrawl.schemas.outcomes import moment
from tidecrawl.schemas.policy.walks import checked_scope, is_within, scope_of
from tidecrawl.schemas.settings import Recrawl
from tidecrawl.schemas.state.frontier import Cached, Step, UrlRecord

T = 1_800_000_000.0
SEED = "https://www.mall.co.jp/shop/index.html"
CACHED = Cached(
    copy=Copy(fetch_id="f", at=moment(T), partition=0, offset=0), purpose=Purpose.PAGE, checksum=1
)


def request(id="a", url=SEED, **fields):
    return Request(id=id, url=url, at=T, **fields)


@pytest.mark.parametrize(
    ("scope", "url", "within"),
    [
        ("", "http://img.mall.co.jp/", True),
        ("", "https://other.co.jp/", False),
        ("host", "http://www.mall.co.jp:8080/x", True),
        ("host", "https://mall.co.jp/", False),
        ("anywhere", "https://other.co.jp/", True),
        ("path", "https://www.mall.co.jp/shop/a/b", True),
        ("path", "https://www.mall.co.jp/shop?page=2", True),
        ("path", "https://www.mall.co.jp/shopping", False),
        ("/店/", "https://www.mall.co.jp/%e5%ba%97/1", True),
        ("/店/", "https://www.mall.co.jp/shop/", False),
        ("https://item.mall.co.jp/shop/", "https://item.mall.co.jp/shop/1", True),
        ("https://item.mall.co.jp/shop/", "https://www.mall.co.jp/shop/1", False),
    ],
)
def test_scopes(scope, url, within):
    assert is_within(scope_of(request(scope=checked_scope(scope))), url) is within


def test_each_shop_on_a_shared_domain_is_a_site():
    scope = scope_of(request(url="https://a.myshopify.com/"))
    assert not is_within(scope, "https://b.myshopify.com/")


@pytest.mark.parametrize("scope", ["", "host", "path", "https://old.test/shop/"])
def test_a_scope_follows_its_seeds_redirect(scope):
    moved = scope_of(request(url="https://new.test/shop/", chain=["https://old.test/shop/"], scope=scope))
    assert is_within(moved, "https://new.test/shop/1")
    assert not is_within(moved, "https://old.test/shop/1")


def test_a_wrong_scope_is_named():
    with pytest.raises(UrlError, match="'sight' is no scope"):
        checked_scope("sight")


def done(first, **fields):
    followed = with_reach([], first)
    return UrlRecord(
        request=first, step=Step.DONE, order=0, seen_at=T, cached=CACHED, followed=followed, **fields
    )


@pytest.mark.parametrize(
    ("first", "second", "again"),
    [
        ({}, {}, False),
        ({}, {"depth": 2}, True),
        ({"depth": 2}, {"depth": 2}, False),
        ({"depth": 2}, {"depth": 1, "parent": "p"}, False),
        ({"depth": 1, "parent": "p"}, {"depth": 2, "parent": "p"}, True),
        ({"depth": 2, "scope": "host"}, {"depth": 2}, True),
        ({"depth": 2, "walk": Walk(keywords=("a",))}, {"depth": 2}, True),
        ({"depth": 2}, {}, False),
    ],
)
def test_a_seen_page_takes_a_turn_only_for_links_that_were_not_followed(first, second, again):
    decision = dedup.consider(
        done(request(**first)), request("b", **second), now=T + 1, ttl=100, order=1, in_flight=False
    )
    assert (decision.record is not None, decision.duplicate) == (again, "" if again else "seen")


def intervals(results, first=None, **settings):
    record, now, found = done(request(recrawl=first)), T, []
    for result in results:
        schedule = schedule_after(replace(record, seen_at=now), result, now, Recrawl(**settings))
        found.append(schedule and schedule.interval)
        if schedule:
            assert schedule.due == now + schedule.interval
            now = schedule.due
            record = replace(record, schedule=schedule, request=request_for(schedule, now))
    return found


BOUNDS = {"min_interval": 30, "max_interval": 200}


def test_the_interval_shrinks_with_changes_and_grows_without_within_bounds():
    assert intervals([Result.FETCHED] * 4, 100, **BOUNDS) == [100, 50, 30, 30]
    assert intervals([Result.FETCHED, *[Result.UNCHANGED] * 3], interval=100, **BOUNDS) == [
        100,
        150,
        200,
        200,
    ]


def test_there_is_no_recrawl_unless_it_is_asked_for():
    assert intervals([Result.FETCHED]) == [None]
    assert intervals([Result.FETCHED], 0, interval=100) == [None]


def test_a_page_that_fails_at_the_longest_interval_is_given_up():
    assert intervals([Result.FETCHED, Result.FAILED, Result.FAILED], 100, **BOUNDS) == [100, 200, None]


def test_a_shops_pages_and_their_api_calls_are_refreshed_at_the_chosen_interval():
    for purpose in (Purpose.PAGE, Purpose.API):
        record = done(request(recrawl=7200, purpose=purpose, walk=Walk(steady=True)))
        for result in (Result.FETCHED, Result.UNCHANGED, Result.FETCHED):
            record.schedule = schedule_after(record, result, T, Recrawl())
            assert record.schedule.interval == 7200


def test_an_api_call_is_recrawled_only_if_it_asks():
    assert schedule_after(done(request(purpose=Purpose.API)), Result.FETCHED, T, Recrawl(interval=60)) is None
