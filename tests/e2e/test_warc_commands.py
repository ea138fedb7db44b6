"""`cached`, `export warc`, `import` and `search`, on what a real crawl stored."""

import json
import subprocess
import sys

from harness.crawls import Crawl, page_hits, until
from tests.support.warcs import PAGE, URL, record
from tidecrawl.infra.simweb import Article, Bytes, Host, Redirect, SimWeb, Status, linking


def test_a_crawl_is_searched_exported_and_imported_into_another(crawl, kafka, tmp_path):
    body = linking("lighthouses", ["/never"])
    routes = {"/old": Redirect("/new"), "/new": Bytes(body)}
    with SimWeb([Host(routes=routes, default=Article(gzip=True))]) as web:
        crawl.call("submit", *(web.url(0, path) for path in ("/old", "/1", "/2")))
        running = crawl.start("run")
        until(lambda: len(page_hits(web)) == 4)
        until(
            lambda: [stage["workers"] > stage["lag"] == 0 for stage in crawl.status()["stages"].values()][-1]
        )
        until(lambda: "/new" in crawl.call("search", '"about lighthouses"').stdout, "the page to be found")
        assert crawl.call("cached", web.url(0, "/old")).stdout == body.decode()
        assert "no stored copy" in crawl.run("cached", web.url(0, "/never"), status=1).stderr
        web.replace(0, Host(default=Status(404)))
        crawl.call("submit", web.url(0, "/new"), "--force")
        until(lambda: not crawl.call("search", '"about lighthouses"').stdout, "the page to be gone")
        crawl.call("export", "warc", "--out", tmp_path / "out.warc.gz")
        assert running.stop() == 0
        subprocess.run([sys.executable, "-m", "warcio.cli", "check", tmp_path / "out.warc.gz"], check=True)

        asked = len(web.log())
        (tmp_path / "old.warc").write_bytes(record())
        with Crawl.quick(tmp_path / "other", kafka) as other:
            done = other.run("import", tmp_path / "out.warc.gz", tmp_path / "old.warc")
            assert "Imported 4 responses" in done.stdout
            query = (
                f"SELECT url, submitted_url, text, fetched_at FROM pages WHERE url != '{URL}' ORDER BY url"
            )
            assert other.rows(query) == crawl.rows(query)
            assert other.value("SELECT sum(requests + extracted) FROM stats_per_minute") == 0
            queries = tmp_path / "queries.txt"
            queries.write_bytes("満ち引き\r\n\r\nzzz\r\n".encode("cp932"))
            [hit] = map(json.loads, other.call("search", "--queries", queries, "--json").stdout.splitlines())
            assert (hit["query"], hit["url"]) == ("満ち引き", URL) and hit["snippet"] in PAGE.decode("cp932")
        assert len(web.log()) == asked
