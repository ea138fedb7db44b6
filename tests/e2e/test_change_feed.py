"""Indexes that are fed only by changes end up equal to the live pages."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from harness.crawls import until
from tidecrawl.infra.simweb.articles import article
from tidecrawl.infra.store import NoCrawlError, StoreError, open_store

NAMES = ("same", "footer", "edited", "lost", "moved", "empty", "hidden", "down", "walled", "back", "erased")


def html(name, text="", end=""):
    body = article(name, 1500, "en", "utf-8").replace(b"</article>", f"{text}</article>{end}".encode())
    return 200, {}, body


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.server.pages.get(self.path[1:], (404, {}, b""))
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html", "Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.pages = {name: html(name) for name in NAMES}
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def running(crawl):
    crawl.settings |= {"fetch.tries": 1, "render.mode": "never"}

    def has_database():
        with suppress(StoreError, NoCrawlError), open_store(crawl.loaded_settings(), sink_only=True):
            return True

    with crawl.stages_running():
        until(has_database, "the sink")
        yield crawl


class Index:
    def __init__(self):
        self.pages, self.log = {}, []

    def apply(self, lines):
        for row in map(json.loads, lines):
            self.log.append((row["url"].rpartition("/")[2], row.get("reason") or row["change"]))
            if row["change"] == "upsert":
                self.pages[row["url"]] = row["title"], row["text"], row["markdown"]
            else:
                self.pages.pop(row["url"], None)


def test_an_index_stays_in_step(running, site, tmp_path):
    crawl = running
    base, by_cursor, by_topic = f"http://127.0.0.1:{site.server_port}/", Index(), Index()

    def export():
        by_cursor.apply(
            crawl.call("export", "pages", "--cursor", str(tmp_path / "cursor")).stdout.splitlines()
        )

    def live():
        rows = crawl.rows("SELECT url, title, text, markdown FROM pages WHERE NOT gone")
        return {row["url"]: (row["title"], row["text"], row["markdown"]) for row in rows}

    def fetch(job, *names):
        crawl.call("submit", "--refresh", "--job", job, *(base + name for name in names))
        query = f"SELECT count() FROM results WHERE job = '{job}'"
        until(lambda: (export(), crawl.value(query) == len(names))[1], f"the job {job}", every=1)
        export()

    fetch("first", *NAMES)
    assert by_cursor.pages == live() and len(live()) == len(NAMES)

    by_cursor.log.clear()
    site.pages |= {
        "footer": html("footer", end="<footer><a href=/terms>Terms</a> © 2031</footer>"),
        "edited": html("edited", "<p>The ferry now leaves from the north pier, twice a day.</p>"),
        "lost": (410, {}, b""),
        "back": (404, {}, b""),
        "moved": (301, {"Location": "/new"}, b""),
        "new": html("moved"),
        "empty": (200, {}, b"<html><body></body></html>"),
        "hidden": (200, {"X-Robots-Tag": "noindex"}, html("hidden")[2]),
        "down": (500, {}, b""),
        "walled": (302, {"Location": "/login?next=/walled"}, b""),
    }
    fetch("second", *NAMES)
    assert set(by_cursor.log) == {
        ("edited", "upsert"),
        ("new", "upsert"),
        ("lost", "http_410"),
        ("back", "http_404"),
        ("moved", "moved"),
        ("empty", "no_text"),
        ("hidden", "noindex"),
    }

    site.pages["back"] = html("back")
    crawl.call("erase", "--url", base + "erased", "--yes")
    fetch("third", "back")
    crawl.run("replay", "extract", "--set", "extract.markdown=true")
    export()
    pages = live()
    assert {url.removeprefix(base) for url in pages} == {
        "same",
        "footer",
        "edited",
        "new",
        "down",
        "walled",
        "back",
    }
    assert all(markdown for _, _, markdown in pages.values())
    assert by_cursor.pages == pages

    settings = crawl.loaded_settings()
    consumer = Consumer({"bootstrap.servers": settings.kafka.servers, "group.id": "index"})
    partitions = range(settings.kafka.partitions)
    consumer.assign([TopicPartition(f"{settings.name}.changes", n, OFFSET_BEGINNING) for n in partitions])

    def caught_up():
        by_topic.apply(message.value() for message in consumer.consume(100, 0.5))
        return by_topic.pages == pages

    until(caught_up, "the topic")
    consumer.close()
    assert ("erased", "erased") in by_topic.log
