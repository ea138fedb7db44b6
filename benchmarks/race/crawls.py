"""The parts in which each crawler takes a whole list: with extraction, and fetching alone."""

import tempfile
import time
from pathlib import Path

from benchmarks.race import meter
from benchmarks.race.crawlers import EXAMPLE, PRODUCTION, TUNED, TWISTED, Scrapy, Tidecrawl
from benchmarks.race.web import PAGES_A_HOST, Authority, fast_hosts, is_disallowed, real_pages, shuffled_urls
from tidecrawl.infra.simweb import SimWeb, violations

FLOOR = 0.25  # a delay of 0.5 s, with jitter


def _ours(settings=None, **more):
    return lambda folder, ca_file, arrivals: Tidecrawl(folder, ca_file, settings, **more)


def _peer(settings, **more):
    return lambda folder, ca_file, arrivals: Scrapy(folder, ca_file, settings, arrivals, **more)


_MAIN = {"tidecrawl": _ours(), "Scrapy, tuned": _peer(TUNED)}
ROWS = {
    "main": _MAIN,
    "variants": {
        **_MAIN,
        "tidecrawl, no products or search": _ours({"parse.automatic": False, "search.index": False}),
        "Scrapy, no extensive date search": _peer(TUNED, guess_dates=False),
        "tidecrawl, always trafilatura": _ours({"extract.method": "trafilatura"}),
        "tidecrawl, production settings": _ours(options=["--config", EXAMPLE]),
        "Scrapy, production settings": _peer(PRODUCTION),
    },
    "fetch": {"tidecrawl": _ours(stages=["gate", "fetch"]), "Scrapy, tuned": _peer(TUNED, extract=False)},
    "tuning": {
        "Twisted's handler": _peer(TWISTED, extract=False),
        **{
            f"aiohttp, {count} at once": _peer(TUNED | {"CONCURRENT_REQUESTS": count}, extract=False)
            for count in (100, 250, 500, 1000)
        },
    },
}


def politeness(log, floor: float) -> dict[str, int]:
    found = violations(log, floor, is_disallowed)
    short = sum("under the floor" in line for line in found)
    overlaps = sum(" overlaps " in line for line in found)
    return {"short gaps": short, "overlaps": overlaps, "other violations": len(found) - short - overlaps}


def crawl_once(make, hosts: int, authority: Authority) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, SimWeb(fast_hosts(hosts, authority, real_pages())) as web:
        arrivals = [(0.0, url) for url in shuffled_urls(web)]
        launched = time.monotonic()
        with make(Path(folder), authority.file, arrivals) as crawler:
            start_up = time.monotonic() - launched
            meter.settle(crawler)
            others = meter.around(web)
            peak, before, began = meter.Peak(crawler), meter.cpu_seconds(crawler), time.monotonic()
            crawler.feed(arrivals)
            crawler.wait(peak.look)
            seconds, spent = time.monotonic() - began, meter.cpu_seconds(crawler) - before
            others = meter.around(web) - others
            pages = crawler.pages()
        log = web.log()
    return {
        "% stored": 100 * pages / (hosts * PAGES_A_HOST),
        "a second": pages / seconds,
        "a CPU second": pages / spent.total(),
        "peak MB": peak.bytes / 1e6,
        "start-up s": start_up,
        "requests a connection": len(log) / len({hit.connection for hit in log}),
        **politeness(log, FLOOR),
        **{f"cores, {name}": each / seconds for name, each in others.items()},
        **{f"CPU ms, {name}": 1000 * each / pages for name, each in spent.items()},
    }
