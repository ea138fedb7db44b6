"""Which links a response gives, and the verdict on each."""

import gzip
from collections import deque
from urllib.parse import parse_qsl, urlsplit

import pytest

from tidecrawl.agents.spider.focus import mentions
from tidecrawl.agents.spider.listings import Listing
from tidecrawl.agents.spider.page_links import read
from tidecrawl.agents.spider.recent_links import RecentLinks
from tidecrawl.agents.spider.worker_messages import Job
from tidecrawl.infra.simweb import linking
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.messages import Lineage, Purpose, Request, Submission, Walk

SITE = "https://example.jp"
NOW = 1_790_000_000


def reading(body, path="/a/b", headers=(), **request):
    body = body.encode() if isinstance(body, str) else body
    request = Request(id="r", url=SITE + path, at=NOW, **{"depth": 1} | request)
    job = {"at": NOW, "sitemaps": [], "user_agent": "tidecrawl/1", "long_deadline": True}
    return read(Job(request=request, packed=pack(body), headers=list(headers), **job))


def verdicts(*arguments, **request):
    links = (lead.link for lead in reading(*arguments, **request).outlinks)
    return {link.target.removeprefix(SITE): link.verdict for link in links}


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<a href=c>", {"/a/c": "followed"}),
        ("<base href='/x/'><a href=' c#top '>", {"/x/c": "followed"}),
        ("<a href='#top'><a href='mailto:a@b'><a href='javascript:f()'><a href=b>", {}),
        ("<a href='//www.example.jp/'>", {"https://www.example.jp/": "followed"}),
        ("<a href='//example.com/'>", {"https://example.com/": "out_of_scope"}),
        ("<a rel='NoFollow ugc' href=/c>", {"/c": "nofollow"}),
        ("<a rel=nofollow href=/c></a><a href=/c>", {"/c": "followed"}),
        ("<meta name=ROBOTS content=none><a href=/c>", {"/c": "nofollow"}),
        ("<meta name=robots content=noindex><a href=/c>", {"/c": "followed"}),
        ("<meta name=otherbot content=nofollow><a href=/c>", {"/c": "followed"}),
        ("<a href=/c.JPG></a><a href='/c?f=a.jpg'>", {"/c.JPG": "not_a_page", "/c?f=a.jpg": "followed"}),
        ("<a href=/c.doc></a><a href=/c.eot>", {"/c.doc": "not_a_page", "/c.eot": "not_a_page"}),
        ("<a href=/c.PDF></a><a href=/c.xlsx>", {"/c.PDF": "followed", "/c.xlsx": "followed"}),
        (
            "<a href=/File%3Ac.jpg></a><a href=/Node.js>",
            {"/File%3Ac.jpg": "followed", "/Node.js": "followed"},
        ),
        ("<frameset><frame src=/c></frameset>", {"/c": "followed"}),
    ],
)
def test_links_and_their_verdicts(html, expected):
    assert verdicts(f"<html>{html}") == expected


def test_the_header_can_say_nofollow():
    assert verdicts("<html><a href=/c>", headers=[("x-robots-tag", "nofollow")]) == {"/c": "nofollow"}


@pytest.mark.parametrize(
    ("label", "codec", "query"),
    [("utf-8", "utf-8", "%E8%8C%B6"), ("shift_jis", "cp932", "%92%83"), ("euc-jp", "euc_jp", "%C3%E3")],
)
def test_a_query_is_encoded_as_its_page_is_and_a_path_in_utf8(label, codec, query):
    body = f"<html><meta charset={label}><a href='/茶?q=茶'>".encode(codec)
    assert list(verdicts(body)) == [f"/%E8%8C%B6?q={query}"]


@pytest.mark.parametrize(
    ("html", "free"),
    [
        ("<link rel=next href=/a/b/2>", True),
        ("<a href='?page=2'>次へ</a>", True),
        ("<a href='?page=2'>2</a>", True),
        ("<a href=/x>次の20件</a>", True),
        ("<a href=/a/b/page/2>»</a>", True),
        ("<a href=/x>Next page</a>", True),
        ("<a href='?page=9'>9</a>", False),
        ("<a href=/x rel=next>次の記事</a>", False),
        ("<a href=/x>More</a>", False),
        ("<a href=/a/b/7>続きを読む</a>", False),
    ],
)
def test_the_next_page_costs_no_depth(html, free):
    html = f"<html><meta charset=utf-8>{html}"
    assert [lead.depth for lead in reading(html, depth=3).outlinks] == [3 if free else 2]
    assert list(verdicts(html, depth=0, parent=SITE).values()) == ["followed" if free else "no_depth"]


def walk(site, start):
    """The targets that a breadth-first crawl reaches. `site` gives a target's title and links."""
    seen, queue = {start}, deque([(start, [])])
    while queue:
        target, trail = queue.popleft()
        for lead in reading(linking(*site(target)), target, depth=9, trail=trail, parent=SITE).outlinks:
            if lead.link.verdict == "followed" and (found := lead.link.target.removeprefix(SITE)) not in seen:
                seen.add(found)
                queue.append((found, list(lead.trail)))
        assert len(seen) < 5000, "the walk does not end"
    return seen


def number_in(target):
    return int(dict(parse_qsl(urlsplit(target).query)).get("n", 0))


def test_long_honest_lists_and_archives_are_no_traps():
    def archive(target):
        if target.startswith("/post"):
            return "a post", []
        year, month = map(int, target.strip("/").split("/"))
        before = divmod(year * 12 + month - 2, 12)
        return "a month", [
            f"/post/{year}x{month}",
            *[f"/{before[0]}/{before[1] + 1:02}/"] * (before[0] >= 2000),
        ]

    def stories(target):
        n = number_in(target)
        return f"story {'abcdefg'[n % 7]}{'hijklmnopqr'[n % 11]}", [f"?n={n + 1}"] * (n < 500)

    assert len(walk(archive, "/2025/12/")) == 2 * 26 * 12
    assert len(walk(stories, "/story?n=0")) == 501


@pytest.mark.parametrize(
    "links",
    [
        lambda target: [f"?n={number_in(target) + 1}"],
        lambda target: [f"/cal?n={number_in(target) + step}" for step in (-7, -1, 1, 7)],
        lambda target: ["a/", "b/"],
        lambda target: ["images/x/"],
        lambda target: [f"{target}&{name}=1" for name in "abcdefgh" if f"{name}=" not in target],
    ],
    ids=["counter", "days", "short folders", "folders", "filters"],
)
def test_traps_end(links):
    assert len(walk(lambda target: ("nothing", links(target)), "/x/?n=0")) < 1000


def test_a_sitemap_gives_its_pages_with_their_times():
    body = f"""<?xml version="1.0"?><!DOCTYPE x [<!ENTITY e SYSTEM "never">]><urlset xmlns="s" xmlns:i="i">
        <url><loc> {SITE}/a?x=1&amp;y=2&z </loc><lastmod>2020-01-01</lastmod><i:image><i:loc>/no</i:loc></i:image></url>
        <url><loc><![CDATA[{SITE}/b]]></loc><lastmod>2999-01-01</lastmod></url>
        <url><loc>{SITE}/&e;</loc></url><url><loc>{SITE}/cut"""
    for each in (body.encode(), gzip.compress(body.encode()), body.encode("utf-16")):
        found = reading(each, purpose=Purpose.SITEMAP)
        assert {lead.link.target: lead.since for lead in found.outlinks} == {
            f"{SITE}/a?x=1&y=2&z": 1577836800,
            f"{SITE}/b": NOW,
            f"{SITE}/&e;": 0,
        }
        assert (found.reason, found.detail) == ("cut", "its XML is broken or cut short; 3 URLs were read")


def test_a_sitemap_is_read_up_to_50_mib():
    entry = "<url><loc>" + SITE + "/{}</loc>" + " " * 1000 + "</url>"
    for count, fault in ((49_000, ""), (51_000, "it is larger than 50 MiB")):
        listing = Listing(
            gzip.compress(f"<urlset>{''.join(map(entry.format, range(count)))}</urlset>".encode(), 1)
        )
        assert (len(list(listing.entries())) == count, listing.fault) == (not fault, fault)


def test_an_error_page_is_no_sitemap():
    assert reading("<html><a href=/c>", purpose=Purpose.SITEMAP).reason == "not_a_sitemap"


def test_asked_for_sitemaps_the_usual_place_is_tried():
    assert verdicts("<html>", depth=0, walk=Walk(sitemaps=True)) == {"/sitemap.xml": "followed"}


@pytest.mark.parametrize(
    ("text", "word", "found"),
    [
        ("Green TEAS", "tea", True),
        ("steam", "tea", False),
        ("静岡のお茶です", "茶", True),
        ("ｶﾒﾗ", "カメラ", True),
    ],
)
def test_keywords(text, word, found):
    assert mentions(text, (word,)) is found


def test_a_link_is_held_back_only_after_the_same_was_delivered():
    def link(depth=1, scope="site:a"):
        return [Submission(url=SITE, depth=depth, tidecrawl=Lineage(scope=scope))]

    memory = RecentLinks(ttl=30)
    assert memory.draft(0).unsent("undelivered", link())
    draft = memory.draft(0)
    assert draft.unsent("first", link()) and not draft.unsent("second", link())
    draft.keep()
    assert not memory.draft(1).unsent("third", link(depth=0))
    assert memory.draft(1).unsent("first", link())
    assert memory.draft(1).unsent("third", link(depth=2))
    assert memory.draft(1).unsent("third", link(scope="anywhere"))
    assert memory.draft(31).unsent("third", link())
