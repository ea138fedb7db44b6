"""One process of the peer: Scrapy, trafilatura and batched inserts into embedded ClickHouse.

It reads a job as a line of JSON, says `ready`, and crawls when it is sent another line. Having stored all,
it prints its counts, and stays until its input ends, so that its CPU time can be read.
"""

import asyncio
import gc
import json
import sys
import time
from collections import Counter
from pathlib import Path
from typing import ClassVar

import scrapy
from scrapy.core.downloader.handlers._aiohttp import AiohttpDownloadHandler
from scrapy.crawler import AsyncCrawlerProcess

BATCH = 500
TABLE = """CREATE TABLE pages (url String, status UInt16, title String, text String, author String, date String,
description String, fetched_at DateTime) ENGINE = ReplacingMergeTree(fetched_at) ORDER BY url"""


class KeepingHandler(AiohttpDownloadHandler):
    """Keeps a connection for as long as Twisted's handler does. A round of the hosts outlasts aiohttp's 15 s."""

    def __init__(self, crawler) -> None:
        super().__init__(crawler)
        self._session.connector._keepalive_timeout = 240


class Table:
    def __init__(self, folder: str) -> None:
        import chdb

        self._file = Path(folder) / "rows.json"
        self._session = chdb.connect(f"{folder}/clickhouse")
        self._session.query(TABLE)
        self._rows: list[dict] = []

    def add(self, row: dict) -> None:
        self._rows.append(row)
        if len(self._rows) >= BATCH:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            lines = "\n".join(json.dumps(row, ensure_ascii=False) for row in self._rows)
            self._file.write_text(lines, errors="replace")
            self._session.query(f"INSERT INTO pages FROM INFILE '{self._file}' FORMAT JSONEachRow")
            self._rows = []

    def count(self) -> int:
        return int(self._session.query("SELECT count() FROM pages", "CSV").bytes())


class Pages(scrapy.Spider):
    name = "pages"
    counts: ClassVar[Counter] = Counter()

    async def start(self):
        gc.freeze()  # as tidecrawl's workers do
        gc.set_threshold(20_000, 20, 50)
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.readline)
        began = time.monotonic()
        for at, url in self.arrivals:
            if (wait := began + at - time.monotonic()) > 0.02:
                await asyncio.sleep(wait)
            yield scrapy.Request(url)

    def parse(self, response):
        self.counts["fetched"] += 1
        if self.read:
            found = self.read(response.body)
            fields = {
                name: getattr(found, name, None) or ""
                for name in ("title", "text", "author", "date", "description")
            }
            self.table.add(
                {"url": response.url, "status": response.status, "fetched_at": int(time.time()), **fields}
            )


def reader(guess_dates: bool):
    import trafilatura

    dates = trafilatura.settings.set_date_params(extensive=guess_dates)

    def read(body: bytes):
        return trafilatura.bare_extraction(
            body, fast=True, include_comments=False, with_metadata=True, date_extraction_params=dict(dates)
        )

    read(b"<html><title>Tides</title><body><p>The tide comes in twice a day.</p></body></html>")
    return read


def main() -> None:
    job = json.loads(sys.stdin.readline())
    table, read = (Table(job["folder"]), reader(job["guess_dates"])) if job["extract"] else (None, None)
    process = AsyncCrawlerProcess(job["settings"])
    process.crawl(Pages, arrivals=job["arrivals"], table=table, read=read)
    process.start()
    if table:
        table.flush()
    print(json.dumps({"pages": table.count() if table else Pages.counts["fetched"]}), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
