"""A site is erased in the middle of its crawl, and nothing brings it back."""

import gzip

from harness.crawls import page_hits, until
from tidecrawl.console.jobs.waiting import wait_for_job
from tidecrawl.infra.simweb import Article, Bytes, Host, Redirect, SimWeb, linking
from tidecrawl.infra.store.tables.catalog import TABLES
from tidecrawl.schemas.state.frontier import ROBOTS, URL, UrlRecord, decode_record
from tidecrawl.schemas.urls import host_of
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io.follow import read_to_end

# The order itself, the feed's deletes, and what submitters were told.
REMEMBERING = {"erasure_rows", "change_rows"}
OWED = {"outcome_rows", "result_rows", "job_url_rows"}


def test_a_site_is_erased_during_its_crawl_and_stays_out(crawl, tmp_path):
    def traces():
        selects = [
            f"SELECT '{table.name}' AS name FROM {table.name} WHERE position(toString(tuple(*)), '{site}') > 0"
            + " AND reason != 'erased'" * (table.name in OWED)
            for table in TABLES
            if table.name not in REMEMBERING
        ]
        return crawl.column(f"SELECT DISTINCT name FROM ({' UNION ALL '.join(selects)})")

    def frontier_records():
        settings = crawl.loaded_settings()
        entries = (
            each for n in range(3) for each in read_to_end(settings, Topic.FRONTIER_STATE, partition=n)
        )
        newest = {entry.key: entry.value for entry in entries if entry.key[:1] in (URL, ROBOTS)}
        urls = [
            decode_record(UrlRecord, v).request.url if k[:1] == URL else k[1:].decode()
            for k, v in newest.items()
            if v
        ]
        return [url for url in urls if host_of(url) == site]

    def results(job):
        return crawl.rows(f"SELECT submitted_url, result, reason, meta FROM results WHERE job = '{job}'")

    with SimWeb([Host(default=Article()), Host(default=Article())]) as web:
        gone, site = web.url(0, "/first"), host_of(web.url(0))
        routes = {
            "/": Bytes(linking("lighthouses", [gone, "/own"])),
            "/moved": Redirect(web.url(0, "/there")),
        }
        web.replace(1, Host(routes=routes, default=Article()))
        crawl.call("submit", gone)
        with crawl.stages_running():
            crawl.call("submit", "--from", crawl.file([{"url": web.url(1), "depth": 1}]))
            until(
                lambda: (
                    crawl.rows("SELECT 1 FROM system.tables WHERE name = 'erasure_rows'")
                    and len(page_hits(web)) == 3
                ),
                "the database",
            )
            until(lambda: crawl.value("SELECT count() FROM pages") == 3, "the pages")
            until(lambda: crawl.value(f"SELECT count() FROM links WHERE target = '{gone}'"), "the links")
            crawl.call("export", "warc", "--out", tmp_path / "before.warc.gz")
            assert "add --yes" in crawl.run("erase", "--site", site, status=2).stderr
            assert crawl.call("cached", gone).stdout and frontier_records() and "page_rows" in traces()

            queued = [web.url(0, f"/{number}") for number in range(1500)]
            crawl.call("submit", "--from", crawl.file({"url": url, "job": "big"} for url in queued))
            until(lambda: len(page_hits(web)) > 20, "the job to be under way")
            said = crawl.call("erase", "--site", gone, "--yes").stdout
            assert f"the site {site}," in said and "links to it" in said and ".fetched" in said
            assert traces() == []

            crawl.call("rules", "add", "--host", site, "--allow")
            wait_for_job(crawl.loaded_settings(), "big", timeout=120)
            asked = [hit.target for hit in page_hits(web)]
            dropped = [row["submitted_url"] for row in results("big") if row["reason"] == "erased"]
            assert len(dropped) == len(set(dropped)) == len(results("big"))
            assert {url for url in queued if url.removeprefix(web.url(0)[:-1]) not in asked} <= set(dropped)

            later = [{"url": url, "job": "later", "meta": {"n": "1"}} for url in (gone, web.url(1, "/moved"))]
            crawl.call("submit", "--from", crawl.file(later), "--force")
            until(lambda: len(results("later")) == 2, "the later results")
            assert [list(row.values())[1:] for row in results("later")] == [
                ["dropped", "erased", {"n": "1"}]
            ] * 2
            assert [hit.target for hit in page_hits(web)][len(asked) :] == ["/moved"]
            assert "dropped (erased)" in crawl.call("why", web.url(1, "/moved")).stdout

            assert "1  erased" in crawl.call("import", tmp_path / "before.warc.gz").stdout
            for stage in ("extract", "spider", "sink"):
                crawl.call("replay", stage)
            assert traces() == []
            until(lambda: not frontier_records(), "the frontier to forget it")
            assert "it was erased" in crawl.run("cached", gone, status=1).stderr
            crawl.call("export", "warc", "--out", tmp_path / "after.warc.gz")
            assert f"Target-URI: {gone}".encode() not in gzip.decompress(
                (tmp_path / "after.warc.gz").read_bytes()
            )
        assert set(crawl.column("SELECT url FROM pages")) == {web.url(1), web.url(1, "/own")}
        assert crawl.call("erase", "--list").stdout.split()[-2:] == ["site", site]
