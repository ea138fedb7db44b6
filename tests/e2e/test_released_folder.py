"""A data folder that the last release made and left unfinished opens whole in today's code."""

import json
from collections import Counter

import pytest

from harness.crawls import Crawl, page_hits, until
from harness.release import RELEASE, check_out_release
from tidecrawl.infra.simweb import Hang, Host, SimWeb, Text


class ReleasedCrawl(Crawl):
    """Runs the release's own source, taken from git's history, on the installed libraries."""

    def check_out(self):
        if not check_out_release(self.folder / "source"):
            pytest.skip(f"this clone's history lacks commit {RELEASE}")

    def environment(self):
        return super().environment() | {"PYTHONPATH": str(self.folder / "source")}


def article(title, sentence):
    body = f"<title>{title}</title><article><h1>{title}</h1><p>{sentence * 12}</p></article>"
    return Text(body, content_type="text/html; charset=utf-8")


def test_a_released_folder_resumes_and_is_searched(tmp_path):
    tides = {"/tides": article("潮の満ち引き", "潮は一日に二度満ち、二度引く。")}
    mills = {"/mills": article("Tidal mills", "Water turns the millstone twice a day. ")}
    with (
        SimWeb([Host(routes=tides), Host(default=Hang())]) as web,
        ReleasedCrawl.quick(tmp_path / "old", kafka="") as old,
    ):
        old.check_out()
        assert "--refresh" not in old.run("crawl", "--help").stdout, "this is not the release's code"
        done = [web.url(0, path) for path in ("/tides", "/1", "/2")]
        queued = [web.url(1, path) for path in ("/mills", "/1", "/2")]
        old.settings |= {"fetch.timeout": 2, "fetch.tries": 100, "politeness.max_delay": 0.1}
        seeds = [{"url": url, "meta": {"batch": "old"}} for url in (*done, *queued)]
        running = old.start("crawl", "--from", old.file(seeds, "urls.jsonl"))
        until(lambda: sum(hit.status == 200 for hit in page_hits(web)) == len(done), "the first host's pages")
        count = ("sql", "SELECT count() FROM pages", "--format", "TSV")
        until(lambda: old.run(*count).stdout.strip() == str(len(done)), "their rows")
        assert running.stop() == 0, running.stderr

        web.replace(1, Host(routes=mills))
        with Crawl(tmp_path / "new", old.settings) as new:
            new.run("crawl", "--from", new.file(done))
            pages = new.rows("SELECT url, meta['batch'] AS batch FROM pages")
            seen = new.column("SELECT url FROM outcomes WHERE outcome = 'duplicate' AND reason = 'seen'")
            found = [new.call("search", words, "--json").stdout for words in ("満ち引き", "millstone")]

        assert {row["url"]: row["batch"] for row in pages} == dict.fromkeys([*done, *queued], "old")
        assert sorted(seen) == sorted(done)
        assert [json.loads(line)["url"] for line in found] == [done[0], queued[0]]
        first_host = Counter(hit.target for hit in page_hits(web) if hit.host == web.host(0))
        assert first_host == {"/tides": 1, "/1": 1, "/2": 1}
