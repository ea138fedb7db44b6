import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidecrawl.agents.fetch.politeness.robots_rules import MAX_ROBOTS_BYTES, RobotsRules
from tidecrawl.schemas.urls import normalise

AGENT = "TideCrawl/0.1 (like otherbot; +https://a.test/bot)"
ALL = b"User-agent: *\n"


def allows(body, target):
    return RobotsRules(body, AGENT).allows(normalise("http://a.test" + target))


# name: (robots.txt, allowed targets, disallowed targets)
CASES = {
    "empty rule": (ALL + b"Disallow:", ["/"], []),
    "robots.txt itself": (ALL + b"Disallow: /", ["/robots.txt"], ["/", "/a/robots.txt"]),
    "longest wins": (ALL + b"Disallow: /a\nAllow: /a/b\nDisallow: /a/b/c", ["/a/b", "/A"], ["/a", "/a/b/c"]),
    "allow wins a tie": (ALL + b"Disallow: /a\nAllow: /a", ["/a"], []),
    "wildcard and anchor": (ALL + b"Disallow: /*.pdf$", ["/a.pdf?x", "/pdf"], ["/a.pdf", "/a.pdf.pdf"]),
    "parts do not share characters": (ALL + b"Disallow: /ab*b$", ["/ab"], ["/abb"]),
    "empty query": (ALL + b"Disallow: /*?", ["/a", "/a%3F"], ["/a?", "/a?b"]),
    "literal star and dollar": (ALL + b"Disallow: /a%2A\nDisallow: /b%24", ["/ab", "/b"], ["/a*", "/b$c"]),
    "escape spelling": (ALL + b"Disallow: /%7ea/%e3%83%84", [], ["/~a/ツ", "/%7E%61/%e3%83%84"]),
    "escaped slash in a path": (ALL + b"Disallow: /a%2Fb", ["/a/b"], ["/a%2fb"]),
    "escaped URL in a query": (ALL + b"Disallow: /?u=http%3A%2F%2Fb", ["/?u=b"], ["/?u=http://b"]),
    "bare URL in a query": (ALL + b"Disallow: /?u=http://b", ["/?u=b"], ["/?u=http%3A%2F%2Fb"]),
    "raw UTF-8": (ALL + "Disallow: /会員".encode(), ["/会社"], ["/会員/1"]),
    "raw Shift_JIS": (ALL + "Disallow: /あ".encode("shift_jis"), ["/%82%A2"], ["/%82%a0"]),
    "Shift_JIS with ASCII in it": (
        ALL + "Disallow: /ァソー".encode("shift_jis"),
        [],
        ["/%83%40%83%5C%81%5B"],
    ),
    "invalid UTF-8 in a comment": (ALL + b"# \xff\x85 Allow: /a\nDisallow: /a # \xfe", ["/b"], ["/a"]),
    "UTF-8 BOM": (b"\xef\xbb\xbf" + ALL + b"Disallow: /a", ["/b"], ["/a"]),
    "UTF-16": ("User-agent: *\r\nDisallow: /a".encode("utf-16"), ["/b"], ["/a"]),
    "CR alone": (b"User-agent: *\rDisallow: /a\r", ["/b"], ["/a"]),
    "misspelt, with no colon": (b"user agent *\nDissallow /a:b", ["/a"], ["/a:b"]),
    "HTML": (b"<html><body><p>User-agent: *</p>\n<p>Disallow: /</p></body></html>", ["/"], []),
    "own group replaces *": (ALL + b"Disallow: /\nUser-agent: tidecrawl/9\nDisallow: /a", ["/b"], ["/a"]),
    "own empty group": (ALL + b"Disallow: /\nUser-agent: TIDECRAWL", ["/"], []),
    "shorter name": (b"User-agent: tide\nDisallow: /", ["/"], []),
    "longer name": (b"User-agent: tidecrawl-news\nUser-agent: tidecrawl2\nDisallow: /", ["/"], []),
    "name in our comment": (b"User-agent: otherbot\nDisallow: /", ["/"], []),
    "groups merge": (
        ALL + b"Disallow: /a\nUser-agent: x\nDisallow: /b\n" + ALL + b"Disallow: /c",
        ["/b"],
        ["/a", "/c"],
    ),
    "other records end no group": (ALL + b"Crawl-delay: 1\nUser-agent: x\nDisallow: /a", ["/b"], ["/a"]),
    "rule before any group": (b"Disallow: /\n" + ALL, ["/"], []),
}


@pytest.mark.parametrize(("body", "allowed", "disallowed"), CASES.values(), ids=CASES)
def test_rules(body, allowed, disallowed):
    assert [target for target in allowed + disallowed if allows(body, target)] == allowed


@pytest.mark.parametrize(
    ("lines", "delay"),
    [
        (b"", 0),
        (b"Crawl-delay: 2.5", 2.5),
        (b"Crawl-delay: 0,5", 0.5),
        (b"crawl-delay : 10 seconds", 10),
        (b"Crawl-delay: 5\nCrawl-delay: 2", 5),
        (b"Crawl-delay: -1", 0),
        (b"Crawl-delay: nan", 0),
        (b"Crawl-delay: inf", 0),
        (b"Crawl-delay: 1e999", 0),
        (b"Crawl-delay: 1\nUser-agent: x\nCrawl-delay: 2\nAllow: /", 2),
        (b"Allow: /\nUser-agent: x\nCrawl-delay: 9", 0),
        (b"Crawl-delay: 9\nAllow: /\nUser-agent: tidecrawl\nCrawl-delay: 3", 3),
    ],
)
def test_crawl_delay(lines, delay):
    assert RobotsRules(ALL + lines, AGENT).crawl_delay == delay


def test_sitemaps_belong_to_no_group():
    body = (
        b"Sitemap: http://a.test/1\nUser-agent: x\nsitemap:http://a.test/\x82\xa0\nSitemap: http://a.test/1"
    )
    assert RobotsRules(body, AGENT).sitemaps == ["http://a.test/1", "http://a.test/%82%A0"]


@pytest.mark.parametrize("beyond", [b"", b"ublic\nAllow: /\n"])
def test_a_line_cut_at_the_limit_is_ignored(beyond):
    tail = b"\nDisallow: /\nAllow: /ok\nAllow: /p"
    body = ALL + b"#" * (MAX_ROBOTS_BYTES - len(ALL + tail)) + tail + beyond
    assert [target for target in ("/ok", "/private", "/public") if allows(body, target)] == ["/ok"]


def test_hostile_wildcards_do_not_backtrack():
    body = ALL + b"Disallow: /" + b"*a" * 5000 + b"*b$"
    assert allows(body, "/" + "a" * 16_000)
    assert not allows(body, "/" + "a" * 16_000 + "b")


def test_a_url_that_costs_too_much_to_judge_is_left_alone():
    body = ALL + b"".join(b"Disallow: /*a%d\n" % number for number in range(20_000))
    assert allows(body, "/" + "a" * 200)
    assert not allows(body, "/" + "a" * 16_000)


@settings(deadline=None)
@given(st.lists(st.binary(max_size=8) | st.sampled_from([ALL, b"\nDisallow:", b"\nCrawl-delay:", b"*$%"])))
def test_any_bytes_are_read(pieces):
    rules = RobotsRules(b"".join(pieces), AGENT)
    assert rules.allows("http://a.test/robots.txt")
    assert 0 <= rules.crawl_delay < math.inf
