"""Under default rules a crawl finds every page that it should, and requests no link that acts."""

import json

import pytest

from harness.crawls import Crawl, page_hits
from tidecrawl.infra.simweb import Bytes, Host, Redirect, SimWeb, linking
from tidecrawl.schemas.policy.rules import LEARNED, learned_id
from tidecrawl.schemas.settings import Kafka, Settings
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io.submitter import Submitter

YEARS = range(2018, 2024)
INTRODUCTION = (
    "<p>All that we wrote in {} about the tides, the boats and the people of the harbour, by date.</p>"
)
ACTING = ["/shop/?add-to-cart=12", "/account/logout", "/unsubscribe?token=8f3a"]
HARMLESS = ["/docs/logout.html", "/blog/how-to-unsubscribe", "/cart"]
ARCHIVES, DOCS, SHOP, BLOG = range(4)


def page(title, links, head=""):
    return Bytes(linking(title, links, head))


def archive_target(year, number):
    return f"/archive/{year}" + f"?page={number}" * (number > 1)


def posts(pages):
    return {f"/post/{year}-{number}-{x}" for year in YEARS for number in range(1, pages + 1) for x in "abc"}


def archives(pages, pager):
    """An archive's pages have one title and introduction, and headlines that are only links."""
    routes = {"/": page("the archives", [(archive_target(year, 1), str(year)) for year in YEARS])}
    for year in YEARS:
        for number in range(1, pages + 1):
            headlines = "".join(f"<li><a href=/post/{year}-{number}-{x}>Tide {number}{x}</a>" for x in "abc")
            text = f"<title>Archive {year}</title><article>{INTRODUCTION.format(year) * 6}</article>"
            body = f"<!doctype html><html>{text}<ul>{headlines}</ul><nav>{pager(year, number)}</nav>"
            routes[archive_target(year, number)] = Bytes(body.encode())
    return Host(routes=routes)


def next_link(year, number):
    return f"<a href='{archive_target(year, number + 1)}'>Next page</a>" if number < 25 else ""


def asked(web, host):
    return {hit.target for hit in page_hits(web) if hit.host == web.host(host)}


@pytest.fixture(scope="module")
def crawled(kafka, tmp_path_factory):
    docs = {"/docs/": Redirect("/docs/intro"), "/docs/intro": page("the start", ["usage", "api/a", "/blog/"])}
    shop = {"/": page("the shop", ACTING + HARMLESS)}
    blog = {f"/post/{n}": page(f"post {n}", [], f"<link rel=next href=/post/{n + 1}>") for n in range(1, 42)}
    for n in range(1, 6):
        blog["/news" + f"/{n}" * (n > 1)] = page(f"news {n}", [], f"<link rel=next href=/news/{n + 1}>")
    blog["/news/6"] = page("the last news", [])
    hosts = [archives(25, next_link), Host(routes=docs), Host(routes=shop), Host(routes=blog)]
    with Crawl.quick(tmp_path_factory.mktemp("crawl"), kafka) as crawl, SimWeb(hosts) as web:
        seeds = [
            {"url": web.url(ARCHIVES), "depth": 2},
            {"url": web.url(DOCS, "/docs/"), "depth": 2, "scope": "path"},
            {"url": web.url(SHOP), "depth": 1},
            {"url": web.url(BLOG, "/post/1"), "depth": 1},
            {"url": web.url(BLOG, "/news"), "depth": 1},
        ]
        crawl.run("crawl", "--from", crawl.file(seeds, "seeds.jsonl"))
        yield crawl, web


def test_every_post_of_six_long_archives_is_found(crawled):
    crawl, web = crawled
    assert len(asked(web, ARCHIVES) & posts(25)) == 450
    assert crawl.call("rules", "learned", "--json").stdout == ""


def test_a_folder_that_redirects_to_its_first_page_is_crawled(crawled):
    assert asked(crawled[1], DOCS) == {"/docs/", "/docs/intro", "/docs/usage", "/docs/api/a"}


def test_links_that_act_are_not_requested_and_have_an_outcome(crawled):
    crawl, web = crawled
    assert asked(web, SHOP) == {"/", *HARMLESS}
    dropped = crawl.column("SELECT url FROM outcomes WHERE has(rules, 'default-actions')")
    assert sorted(dropped) == sorted(web.url(SHOP, target) for target in ACTING)


def test_depth_one_reaches_the_next_post_and_all_the_pages_of_a_list(crawled):
    assert asked(crawled[1], BLOG) == {"/post/1", "/post/2", "/news", *(f"/news/{n}" for n in range(2, 7))}


def test_a_rule_learned_from_text_alone_is_withdrawn_and_what_it_hid_is_found(crawl, kafka):
    def months(year, number):
        """Links that do not read as a pager's, so that a learned rule strips them."""
        return "".join(f"<a href='{archive_target(year, n)}'>Month {n}</a>" for n in (2, 3))

    with SimWeb([archives(3, months)]) as web:
        id = learned_id(web.host(0), "/archive/*", "page")
        examples = [[web.url(0, archive_target(year, n)) for n in (2, 1)] for year in YEARS[:5]]
        rule = {"v": 1, "id": id, "host": web.host(0), "shape": "/archive/*", "parameter": "page"}
        rule |= {"at": 1.0, "pages": 6, "examples": examples}

        def publish(standing):
            with Submitter(Settings(name=crawl.settings["name"], kafka=Kafka(servers=kafka))) as submitter:
                value = json.dumps(rule | {"standing": standing}).encode()
                submitter.send(Topic.CONTROL, LEARNED + id.encode(), value)

        crawl.call("submit", web.url(0), "--depth", 3)
        publish("pinned")  # it suppresses as a learned rule did, and is not checked
        crawl.run("crawl")
        assert asked(web, 0) & posts(3) == posts(1)
        publish("learned")
        crawl.run("crawl", web.url(0), "--depth", 3)
        assert asked(web, 0) & posts(3) == posts(3)
    assert json.loads(crawl.call("rules", "learned", "--json").stdout)["standing"] == "withdrawn"
