"""One crawl of a varied web, run to its end through the command line and judged from outside."""

import json
from collections import Counter

import pytest

from harness.crawls import Crawl, page_hits
from tidecrawl.infra.simweb import (
    Article,
    Bytes,
    CookieGate,
    Hang,
    Host,
    Redirect,
    ScriptOnly,
    Sequence,
    SimWeb,
    Status,
    Text,
    peak_concurrency,
    violations,
)

DELAY = 0.1
RULES = "User-agent: *\nDisallow: /private\n"


def hosts():
    return {
        "plain": Host(robots=Text(RULES)),
        "spelling": Host(),
        "priority": Host(robots=Text(""), latency=0.05),
        "crawl_delay": Host(robots=Text("User-agent: tidecrawl\nCrawl-delay: 1.5\n")),
        "retry_after": Host(
            routes={
                "/seconds": Sequence([Status(429, retry_after=2), Article()]),
                "/date": Sequence([Status(503, retry_after=2, as_date=True), Article()]),
            }
        ),
        "errors": Host(routes={"/gone": Status(404), "/broken": Status(500)}),
        "hang": Host(default=Hang()),
        "robots_late": Host(robots=Sequence([Status(503), Status(429), Text(RULES)])),
        "robots_forbidden": Host(robots=Status(403)),
        "robots_moved": Host(),
        "robots_home": Host(routes={"/rules": Text(RULES)}),
        "redirects": Host(),
        "target": Host(robots=Text(RULES)),
        "kinds": Host(
            routes={
                "/sjis": Article(language="ja", encoding="shift_jis", declare_encoding=False),
                "/app": ScriptOnly(),
                "/file": Bytes(b"%PDF-1.7\n", content_type="application/pdf"),
            }
        ),
        "wildcard": Host(name="*.shop.test", latency=0.4),
    }


class World:
    def __init__(self, web, crawl):
        self.web, self.crawl = web, crawl
        self.index = {name: number for number, name in enumerate(hosts())}

    def url(self, name, target="/", **more):
        return self.web.url(self.index[name], target, **more)

    def hits(self, name):
        return [hit for hit in self.web.log() if hit.host == self.web.host(self.index[name])]

    def targets(self, name):
        return [hit.target for hit in self.hits(name)]

    def story(self, url):
        return [(row["outcome"], row["reason"]) for row in self.outcomes if row["url"] == url]


@pytest.fixture(scope="module")
def world(kafka, tmp_path_factory):
    with SimWeb(hosts().values()) as web, Crawl.quick(tmp_path_factory.mktemp("crawl"), kafka) as crawl:
        crawl.settings["render.mode"] = "never"
        world = World(web, crawl)
        url = world.url
        web.replace(world.index["robots_moved"], Host(robots=Redirect(url("robots_home", "/rules"), 301)))
        routes = {
            "/away": Redirect(url("target", "/landing"), 301, set_cookie="a=1"),
            "/forbidden": Redirect(url("target", "/private/x")),
            "/gate": CookieGate(),
            "/sorted?b=2&a=1": Redirect("/sorted?a=1&b=2"),
        }
        web.replace(world.index["redirects"], Host(routes=routes))
        lines = [
            *(url("plain", f"/page/{n}") for n in range(20)),
            {"url": url("plain", "/tagged"), "meta": {"shop": "靴屋"}},
            url("plain", "/private/1"),
            *(
                url("spelling", target)
                for target in ("/Path?b=%7e&a=1#top", "/Path?a=1&b=~", "/path?a=1&b=~")
            ),
            *({"url": url("priority", f"/{n}"), "priority": n} for n in (1, 5, -3, 9)),
            *(url("crawl_delay", f"/{n}") for n in range(3)),
            *(url("retry_after", target) for target in ("/seconds", "/date", "/other")),
            *(url("errors", target) for target in ("/gone", "/broken")),
            url("hang"),
            *(url(name, path) for name in ("robots_late", "robots_moved") for path in ("/a", "/private/a")),
            url("robots_forbidden", "/a"),
            *(url("redirects", target) for target in routes),
            url("redirects", "/after"),
            *(url("kinds", target) for target in ("/sjis", "/app", "/file")),
            *(url("wildcard", label=f"s{n}") for n in range(24)),
            "http://nowhere.test/",
        ]
        crawl.settings |= {
            "politeness.delay": DELAY,
            "politeness.start_delay": 1,
            "fetch.timeout": 3,
            "fetch.tries": 2,
            "fetch.nameservers": web.nameserver,
            "fetch.user_agent": "tidecrawl/0.1 (+mailto:crawl@example.test)",
        }
        documents = [line if isinstance(line, dict) else {"url": line} for line in lines]
        world.done = crawl.run("crawl", "--from", crawl.file(documents, "urls.jsonl"))
        world.outcomes = crawl.rows("SELECT * FROM outcomes ORDER BY at")
        world.pages = crawl.rows("SELECT * FROM pages")
        yield world


def test_no_host_is_treated_rudely(world):
    slow = world.web.host(world.index["crawl_delay"])
    floor = lambda host: 1.5 if host == slow else DELAY  # noqa: E731
    assert violations(world.web.log(), floor, lambda hit: hit.path.startswith("/private")) == []
    assert {hit.user_agent for hit in world.web.log()} == {"tidecrawl/0.1 (+mailto:crawl@example.test)"}


def test_each_fetchable_url_is_in_pages_once(world):
    url = world.url
    expected = [
        *(url("plain", f"/page/{n}") for n in range(20)),
        url("plain", "/tagged"),
        *(url("spelling", target) for target in ("/Path?b=%7e&a=1", "/path?a=1&b=~")),
        *(url("priority", f"/{n}") for n in (1, 5, -3, 9)),
        *(url("crawl_delay", f"/{n}") for n in range(3)),
        *(url("retry_after", target) for target in ("/seconds", "/date", "/other")),
        *(url(name, "/a") for name in ("robots_late", "robots_moved", "robots_forbidden")),
        *(url("redirects", target) for target in ("/gate", "/sorted?a=1&b=2", "/after")),
        url("target", "/landing"),
        url("kinds", "/sjis"),
        *(url("wildcard", label=f"s{n}") for n in range(24)),
    ]
    assert sorted(page["url"] for page in world.pages) == sorted(expected)
    assert all(page["title"] and len(page["text"]) > 200 for page in world.pages)
    assert world.done.stdout.startswith(f"{len(expected)} pages from ")


def test_stats_add_up_to_the_servers_own_count(world):
    hits = [hit for hit in page_hits(world.web) if hit.target != "/rules"]
    [sums] = world.crawl.rows(
        "SELECT sum(fetched) f, sum(requests) r, sum(extracted) e FROM stats_per_minute"
    )
    assert sums == {"f": sum(hit.status > 0 for hit in hits), "r": len(hits), "e": len(world.pages)}
    statuses = world.crawl.column("SELECT status FROM fetches")
    assert Counter(statuses) == Counter(hit.status for hit in hits)


def test_spellings_of_one_url_are_fetched_once_as_first_written(world):
    assert world.targets("spelling") == ["/robots.txt", "/Path?b=%7e&a=1", "/path?a=1&b=~"]
    assert world.story(world.url("spelling", "/Path?a=1&b=~")) == [("duplicate", "queued")]


def test_higher_priority_goes_first(world):
    assert world.targets("priority") == ["/robots.txt", "/9", "/5", "/1", "/-3"]


def test_meta_reaches_the_results(world):
    url = world.url("plain", "/tagged")
    assert [row["meta"] for row in (*world.pages, *world.outcomes) if row["url"] == url] == [
        {"shop": "靴屋"}
    ] * 2


def test_a_domain_has_at_most_eight_requests_at_once(world):
    assert 1 < peak_concurrency(hit for hit in world.web.log() if hit.host.endswith(".shop.test")) <= 8


@pytest.mark.parametrize(
    ("name", "target", "story"),
    [
        ("plain", "/private/1", [("disallowed", "robots")]),
        ("retry_after", "/seconds", [("waiting", "http_429"), ("fetched", "")]),
        ("retry_after", "/date", [("waiting", "http_503"), ("fetched", "")]),
        ("errors", "/gone", [("failed", "http_404")]),
        ("errors", "/broken", [("waiting", "http_500"), ("failed", "http_500")]),
        ("hang", "/", [("waiting", "timeout"), ("failed", "timeout")]),
        ("robots_late", "/a", [("waiting", "robots_unavailable")] * 2 + [("fetched", "")]),
        ("robots_late", "/private/a", [("disallowed", "robots")]),
        ("robots_moved", "/private/a", [("disallowed", "robots")]),
        ("redirects", "/away", [("redirected", "http_301")]),
        ("redirects", "/gate", [("redirected", "http_302"), ("fetched", "")]),
        ("target", "/private/x", [("disallowed", "robots")]),
    ],
)
def test_outcomes(world, name, target, story):
    assert world.story(world.url(name, target)) == story


def test_a_name_that_does_not_resolve_is_retried_and_named(world):
    assert world.story("http://nowhere.test/") == [("waiting", "dns"), ("failed", "dns")]


def test_pages_that_give_no_text_say_why(world):
    assert ("unread", "needs_browser") in world.story(world.url("kinds", "/app"))
    assert ("unread", "damaged") in world.story(world.url("kinds", "/file"))
    [page] = [page for page in world.pages if page["url"].endswith("/sjis")]
    assert (page["encoding"], page["language"]) == ("shift_jis", "ja")


def test_cookies_last_for_one_redirect_chain_and_stay_with_their_host(world):
    sent = [(hit.target, hit.cookie) for hit in world.web.log() if hit.cookie]
    assert sent == [("/gate", "gate=open")]


def test_why_follows_a_redirect_to_its_page(world):
    story = json.loads(world.crawl.call("why", world.url("redirects", "/away"), "--json").stdout)
    assert (story["state"], story["final_url"]) == ("page", world.url("target", "/landing"))


def test_status_of_a_finished_crawl(world):
    status = world.crawl.status()
    assert status["backlog"] == {"queued": 0, "retrying": 0, "in_flight": 0, "hosts": 0}
    assert all(stage == {"workers": 0, "lag": 0, "lost": 0} for stage in status["stages"].values())
