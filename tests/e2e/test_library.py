"""`tidecrawl.Crawl` and the three programs in examples/, all on one crawl."""

import logging
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import tidecrawl
from tidecrawl.infra.simweb import Bytes, Host, Redirect, SimWeb, Status, Text, Tree, linking

EXAMPLES = Path(__file__).parents[2] / "examples"
SITE, NEWS, SLOW = range(3)
TREE = Tree(7, children=2, menu=("/absent",))


def process_state():
    children = {child.pid for child in psutil.Process().children()}
    return [signal.getsignal(number) for number in signal.valid_signals()], logging.root.handlers[:], children


# It is a coroutine so that every call is made beside a running event loop, as in a notebook.
async def test_a_program_crawls_and_the_examples_join_it(crawl):
    def example(name, *arguments):
        command = [sys.executable, EXAMPLES / name, *arguments]
        done = subprocess.run(
            command, env=crawl.environment(), cwd=crawl.folder, capture_output=True, text=True, timeout=200
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def search(query):
        return sorted(line.split()[0] for line in example("search_index.py", "index.db", query).splitlines())

    news = {"/a": Bytes(linking("otters", [])), "/b": Bytes(linking("herons", [])), "/old": Redirect("/a")}
    hosts = [
        Host(default=TREE),
        Host(routes=news, default=Status(404)),
        Host(robots=Text("User-agent: *\nCrawl-delay: 20\n")),
    ]
    # Only the exemptions that `submit` grants let these URLs past the address guard.
    del crawl.settings["fetch.allow_networks"]
    with SimWeb(hosts) as web:
        before = process_state()
        a, b, absent = (web.url(NEWS, target) for target in ("/a", "/b", "/absent"))
        with tidecrawl.Crawl(settings=crawl.settings) as own:
            walk = own.submit(web.url(SITE), depth=2, trusted=True)
            assert list(own.sql("SELECT url FROM pages WHERE 0")) == ["url"]
            pages = list(walk.pages(timeout=200))
            assert sorted(page.url for page in pages) == sorted(
                web.url(SITE, each) for each in TREE.targets()
            )
            assert all(page.title in page.text and page.fetched_at.tzinfo for page in pages)

            slow = own.submit((web.url(SLOW, f"/{number}") for number in range(50)), job="slow", trusted=True)
            urls = [
                {"url": web.url(NEWS, "/old"), "meta": {"row": 0}},
                b,
                absent,
                "ftp://a.test/",
                {"url": a, "depth": "x"},
            ]
            batch = own.submit(urls, job="news", meta={"team": "blue"}, trusted=True)
            slow.pause()
            assert slow.status().state == "paused"
            with pytest.raises(TimeoutError):
                slow.wait(timeout=0)
            slow.resume()
            slow.cancel()
            assert {
                each.submitted_url: (each.result, each.reason, each.meta) for each in batch.results(200)
            } == {
                web.url(NEWS, "/old"): ("page", "", {"team": "blue", "row": "0"}),
                b: ("page", "", {"team": "blue"}),
                absent: ("failed", "http_404", {"team": "blue"}),
                "ftp://a.test/": ("dropped", "unsupported_scheme", {"team": "blue"}),
                a: ("dropped", "wrong_field", {"team": "blue"}),
            }
            status = slow.wait(200)
            assert (status.state, status.results) == ("cancelled", 50) and status.dropped > 40
            assert sorted(page.title for page in own.job("news").pages()) == ["herons", "otters"]
            assert {each.job for each in own.jobs()} == {walk.name, "slow", "news"}
            [refused] = own.submit(web.url(NEWS, "/not-trusted")).results(200)
            assert refused.reason == "address_refused"
            with pytest.raises(tidecrawl.InputError, match="no job named"):
                own.job("nwes")

            printed = example("own_producer.py", own.start(), a, absent, "--name", crawl.settings["name"])
            assert sorted(map(str.split, printed.splitlines())) == [
                ["0", "page", a],
                ["1", "failed", absent, "http_404"],
            ]

            requests = len([hit for hit in web.log() if hit.host == web.host(SITE)])
            printed = example("analysis.py", web.url(SITE))
            assert all(f"{page.url} {page.title}\n" in printed for page in pages)
            assert f"{web.url(SITE, '/absent')} http_404" in printed
            assert len([hit for hit in web.log() if hit.host == web.host(SITE)]) == requests

            assert search("otters OR herons") == [a, b]
            cursor = crawl.folder / "cursor"
            assert next(own.changes(cursor))["change"] == "upsert" and not cursor.exists()
            assert len(list(own.changes(cursor))) == len(pages) + 2
            web.replace(NEWS, Host(routes={"/a": Bytes(linking("badgers", []))}, default=Status(410)))
            own.submit([a, b], refresh=True, trusted=True).wait(200)
            assert search("badgers NOT otters OR herons") == [a]
            assert {row["url"]: row["change"] for row in own.changes(cursor)} == {a: "upsert", b: "delete"}
            assert [page.title for page in batch.pages()] == ["badgers"]

        assert process_state() == before
        with pytest.raises(tidecrawl.InputError, match="closed"):
            walk.status()
        assert own.sql("SELECT title FROM pages WHERE url = {url:String}", {"url": a}).title.tolist() == [
            "badgers"
        ]

        with tidecrawl.Crawl(settings=crawl.settings | {"extract.markdown": True}) as again:
            assert again.replay("extract", since="7d")["pages"] >= len(pages)
            assert all(page.markdown for page in again.job(walk.name).pages())
