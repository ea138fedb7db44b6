"""What `--refresh` stores, what `--force` brings back, and what is done about responses that wait unread."""

import gzip
import random
import shutil
import threading
import uuid
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient

from harness.crawls import page_hits, until
from tidecrawl.infra.simweb import Bytes, Host, SimWeb, Validated
from tidecrawl.infra.simweb.articles import article


def page(name, markup=""):
    return article(name, 1500, "en", "utf-8").replace(b"</article>", f"{markup}</article>".encode())


def product(available):
    state = f'{{"name": "Harbour lantern", "sku": "HL-1", "price": "$12.00", "available": {available}}}'
    return (
        "<html><title>Harbour lantern</title><h1>Harbour lantern</h1><p>A brass lantern for a boat.</p>"
        f'<button>Add to cart</button><script type="application/json">{state}</script></html>'
    ).encode()


class Frozen(BaseHTTPRequestHandler):
    """Answers 304 to every conditional request, though its page is new each time. Only `/hidden`'s 304 has noindex."""

    def do_GET(self):
        conditional = "If-None-Match" in self.headers
        self.send_response(404 if self.path == "/robots.txt" else 304 if conditional else 200)
        if not conditional:
            self.send_header("Content-Type", "text/html")
            self.send_header("ETag", '"1"')
            self.send_header("Set-Cookie", "session=hunter2")
        elif self.path == "/hidden":
            self.send_header("X-Robots-Tag", "noindex")
        self.end_headers()
        self.wfile.write(b"" if conditional else page(uuid.uuid4().hex))


@pytest.fixture
def frozen():
    with HTTPServer(("127.0.0.1", 0), Frozen) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def site(*, later):
    return Host(
        routes={
            "/lantern": Bytes(product("false" if later else "true")),
            "/clock": Bytes(
                page("clock", f"<p>The ferry leaves the north pier at 10:20:0{later:d} sharp.</p>")
            ),
            "/token": Bytes(page("token", f"<input type=hidden name=csrf value={later}>")),
            "/slow": Validated(page("slow", "<p>The tide comes in, and then it goes out.</p>" * 10_000)),
        }
    )


def test_refresh_stores_every_change_and_force_brings_any_page_back(crawl, frozen, tmp_path):
    def pages(column):
        return {
            row["url"].rpartition("/")[2]: row[column]
            for row in crawl.rows(f"SELECT url, {column} FROM pages")
        }

    with SimWeb([site(later=False)]) as web:
        urls = {path: web.url(0, path) for path in site(later=False).routes}
        urls |= {path: frozen + path for path in ("/hidden", "/frozen")}
        crawl.run("crawl", urls["/slow"], "--set", "extract.deadline=0.001")
        with crawl.stages_running():
            crawl.call("crawl", *urls.values())
            before = pages("text")
            assert "slow" not in before
            assert crawl.column("SELECT availability FROM items") == ["InStock"]

            web.replace(0, site(later=True))
            crawl.call("failed", "--outcome", "unread", "--resend")
            crawl.call("crawl", "--refresh", *(url for path, url in urls.items() if path != "/slow"))
        after = pages("text")
        assert "slow" in after and "10:20:01" in after["clock"] and after["frozen"] == before["frozen"]
        assert crawl.column("SELECT availability FROM items") == ["OutOfStock"]
        assert [name for name, noindex in pages("noindex").items() if noindex] == ["hidden"]
        unchanged = crawl.column("SELECT url FROM outcomes WHERE outcome = 'unchanged' ORDER BY url")
        assert unchanged == sorted([urls["/frozen"], urls["/token"]])
        headers = crawl.call("cached", urls["/hidden"], "--headers").stdout
        assert "HTTP 200" in headers and "x-robots-tag: noindex" in headers and "hunter2" not in headers
        crawl.call("export", "warc", "--out", tmp_path / "out.warc.gz")
        exported = gzip.decompress((tmp_path / "out.warc.gz").read_bytes())
        assert urls["/frozen"].encode() in exported and b"hunter2" not in exported

        shutil.rmtree(crawl.settings["data"] / "clickhouse")
        crawl.run("crawl", "--force", *urls.values())
        restored = pages("text")
        assert restored.keys() == after.keys() and restored["frozen"] != before["frozen"]


def test_fetching_waits_for_a_stopped_reader_and_what_is_lost_anyway_is_fetched_again(crawl):
    crawl.settings["cache.max_bytes"] = "3MiB"
    routes = {f"/{n}": Bytes(page(f"{n}", f"<!-- {random.randbytes(100_000).hex()} -->")) for n in range(60)}
    with SimWeb([Host(routes=routes)]) as web:
        crawl.call("submit", "--from", crawl.file(web.url(0, path) for path in routes))
        fetching = crawl.start("run", "gate", "fetch")
        until(
            lambda: "fetching is paused" in fetching.stderr or len(page_hits(web)) == len(routes),
            "fetching to pause",
        )
        assert 15 < len(page_hits(web)) < 30
        assert "cache.max_bytes would delete what the extract stage" in fetching.stderr
        assert fetching.stop() == 0

        admin = AdminClient({"bootstrap.servers": crawl.settings["kafka.servers"]})
        for answer in admin.delete_records(
            [TopicPartition(f"{crawl.settings['name']}.fetched", 1, 3)]
        ).values():
            answer.result()
        crawl.run("crawl")
        assert crawl.value("SELECT count() FROM pages") == len(routes)
        fetched = Counter(crawl.column("SELECT url FROM outcomes WHERE outcome = 'fetched'"))
        assert Counter(fetched.values()) == {1: len(routes) - 3, 2: 3}
