"""What an erasure covers, how its name is read, and what is left of the outcomes that it concerns."""

from datetime import timedelta

import pytest

from tests.support.store_samples import NOON, after, outcome
from tidecrawl.console.erasing import erasure_of, longest_life
from tidecrawl.schemas.errors import InputError
from tidecrawl.schemas.messages import Answer, Request
from tidecrawl.schemas.policy.erased_messages import outcome_left
from tidecrawl.schemas.policy.erasures import ERASED_RULE, Erasure, Erasures
from tidecrawl.schemas.policy.rulebook import Rulebook
from tidecrawl.schemas.policy.rules import Rule

GONE, OTHER = "https://example.com/a", "https://other.org/b"
SITE = Erasures([Erasure(extent="site", name="example.com", at=NOON)])


@pytest.mark.parametrize(
    ("extent", "typed", "url", "covered"),
    [
        ("site", "Example.COM", "http://shop.example.com:8080/a", True),
        ("site", "https://example.com/about?x=1", "https://example.com./", True),
        ("site", "example.com", "https://notexample.com/", False),
        ("site", "example.com", "https://example.com.evil.org/", False),
        ("site", "日本語.jp", "https://www.xn--wgv71a119e.jp/", True),
        ("site", "amazonaws.com", "https://shop.s3.amazonaws.com/", False),
        ("site", "a.github.io", "https://b.github.io/", False),
        ("site", "127.0.0.2", "http://127.0.0.2:81/", True),
        ("host", "WWW.example.com:8080", "https://www.example.com/a", True),
        ("host", "example.com", "https://www.example.com/", False),
        ("host", "[::1]", "http://[::1]:81/", True),
        ("url", "example.com/a?y=2&x=1&utm_source=mail", "http://EXAMPLE.com/%61?x=1&y=2&gclid=9#top", True),
        ("url", "example.com/日本", "https://example.com/%e6%97%a5%e6%9c%ac;jsessionid=1", True),
        ("url", "example.com/a", "https://example.com/a/b", False),
        ("url", "example.com/a", "https://example.com/a?page=2", False),
        ("url", "example.com/a", "https://example.com:8443/a", False),
        ("url", "example.com/#/one", "https://example.com/#/two", False),
        ("url", "example.com/#/one", "https://example.com/#/one", True),
    ],
)
def test_what_a_typed_name_covers(extent, typed, url, covered):
    assert bool(Erasures([erasure_of(extent, typed)]).of_text(url)) is covered


@pytest.mark.parametrize(
    ("extent", "typed", "message"),
    [
        ("site", "www.example.com", "give --host www.example.com for it alone, or --site example.com"),
        ("site", "co.jp", "public suffix"),
        ("site", "github.io", "public suffix"),
        ("site", "com", "public suffix"),
        ("site", "", "takes one name"),
        ("host", "*.example.com", "takes one name"),
        ("host", "a.com,b.com", "takes one name"),
        ("host", "owner@example.com", "takes one name"),
        ("url", "ftp://example.com/a", "not an http or https URL"),
    ],
)
def test_a_name_that_may_mean_something_else_is_refused(extent, typed, message):
    with pytest.raises(InputError, match=message):
        erasure_of(extent, typed)


def test_an_erasure_drops_above_every_rule_and_after_stripping():
    book = Rulebook()
    book.put("a", Rule(id="a", host="example.com", path="/a", action="allow", strip=("ref",)))
    before = book.digest
    book.put_erasure(erasure_of("url", GONE))
    urls = (GONE, GONE + "?ref=1", GONE + "?id=1")
    assert [book.ruling(Request(id="", url=url, at=0)).removed_by for url in urls] == [ERASED_RULE] * 2 + [
        None
    ]
    assert book.digest != before


@pytest.mark.parametrize(
    "ending",
    [
        {"result": "fetched", "status": 200},
        {"result": "failed", "status": 404, "detail": "what the server said"},
        {"result": "duplicate", "answer": Answer()},
        {"result": "dropped", "reason": "rule", "rules": [ERASED_RULE.id]},
    ],
)
def test_a_submitted_url_keeps_its_result_and_nothing_else(ending):
    [left] = outcome_left(outcome(is_submitted=True, job="j", meta={"n": "1"}, **ending), SITE)
    assert (left.outcome, left.reason, left.job, left.meta) == ("dropped", "erased", "j", {"n": "1"})
    assert not (left.fetch or left.answer or left.rules or "server" in left.detail)
    assert outcome_left(outcome(**ending), SITE) == []


@pytest.mark.parametrize("result", ["waiting", "redirected", "duplicate", "unread"])
def test_an_outcome_that_ends_nothing_is_left_out(result):
    assert outcome_left(outcome(result=result, is_submitted=True), SITE) == []


def test_a_replay_brings_back_only_the_refusals():
    old = {"at": after(-1), "is_submitted": True}
    assert outcome_left(outcome(**old), SITE, replayed=True) == []
    assert outcome_left(outcome("o", "redirected", OTHER, final_url=GONE, **old), SITE, replayed=True) == []
    assert (
        len(outcome_left(outcome(result="dropped", rules=[ERASED_RULE.id], **old), SITE, replayed=True)) == 1
    )


def test_another_site_keeps_its_side_of_a_redirect():
    into = outcome_left(outcome("o", "redirected", OTHER, status=301, final_url=GONE), SITE)
    assert [(each.outcome, each.url) for each in into] == [("redirected", OTHER), ("dropped", OTHER)]
    assert GONE not in repr(into)
    page, owed = outcome_left(outcome(url=OTHER, status=200, submitted_url=GONE, is_submitted=True), SITE)
    assert (page.submitted_url, page.is_submitted, page.fetch.status) == (OTHER, False, 200)
    assert (owed.url, owed.reason, owed.is_submitted) == (GONE, "erased", True)


@pytest.mark.parametrize(
    ("policy", "retention", "lag", "seconds"),
    [
        ("delete", 5000, 1000, 7),
        ("delete", -1, 1000, None),
        ("compact", 5000, 2**63 - 1, None),
        ("compact", 5000, 1000, 3),
        ("compact,delete", 5000, 2**63 - 1, 7),
    ],
)
def test_how_long_kafka_keeps_a_message(policy, retention, lag, seconds):
    config = {"retention.ms": str(retention), "max.compaction.lag.ms": str(lag), "segment.ms": "2000"}
    assert longest_life(config | {"cleanup.policy": policy}) == (seconds and timedelta(seconds=seconds))
