"""The parts that are fed as a stream: slow hosts among fast ones, duplicates, a long mixed crawl, and nothing."""

import random
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.race import meter
from benchmarks.race.crawlers import TUNED, Scrapy, Tidecrawl
from benchmarks.race.crawls import FLOOR, politeness
from benchmarks.race.web import PAGES_A_HOST, ROBOTS, Authority, fast_hosts, real_pages
from harness.crawls import until
from tidecrawl.infra.simweb import Article, Hang, Host, SimWeb, Status

_HOSTS, _SLOW, _URLS, _DELAY, _LATENCY = 300, 5, 20_000, 2.0, 0.02
_ARRIVING = 2000  # URLs a second
_WINDOW = (15, 55)  # seconds: all has arrived, and no fast host has run dry


# With room for every slow URL in its downloader, the peer is never held up, at the cost of memory for each.
SLOW_ROWS = {
    "tidecrawl": None,
    "Scrapy": TUNED,
    "Scrapy, 10,000 at once": TUNED | {"CONCURRENT_REQUESTS": 10_000},
}


# URLs that wait at the start, and URLs a second after that. Both are more than two cores can take.
SOAK_FEEDS = {"a backlog and a stream": (40_000, 100), "a stream": (0, 300)}


def _path(section: object, number: int) -> str:
    """robots.txt forbids one in two hundred."""
    return f"/{'private' if number % 200 == 199 else section}/story-{number}"


def slow_hosts(peer: dict | None, clustered: bool, authority: Authority) -> dict[str, float]:
    hosts = [
        Host(
            latency=8 if n < _SLOW else _LATENCY,
            robots=ROBOTS,
            default=Article(gzip=True),
            tls=authority.tls(n),
        )
        for n in range(_HOSTS)
    ]
    slow = int(0.4 * _URLS)
    owners = sorted(
        [*(n % _SLOW for n in range(slow)), *(_SLOW + n % (_HOSTS - _SLOW) for n in range(_URLS - slow))]
    )
    if not clustered:
        random.Random(3).shuffle(owners)
    with tempfile.TemporaryDirectory() as folder, SimWeb(hosts) as web:
        arrivals = [(n / _ARRIVING, web.url(owner, _path("page", n))) for n, owner in enumerate(owners)]
        # Without jitter, since Scrapy draws again as each wait ends, which makes its mean wait 22% longer.
        paced = {"DOWNLOAD_DELAY": _DELAY, "DOWNLOAD_DELAY_JITTER": 0}
        with (
            Tidecrawl(Path(folder), authority.file, {"politeness.delay": _DELAY, "politeness.jitter": False})
            if peer is None
            else Scrapy(Path(folder), authority.file, peer | paced, arrivals)
        ) as crawler:
            meter.settle(crawler)
            first, last = (time.time() + seconds for seconds in _WINDOW)
            crawler.feed(arrivals)
            time.sleep(max(0, last - time.time()))
            log = web.log()
        fast = {web.host(n) for n in range(_SLOW, _HOSTS)}
    pages = sum(hit.host in fast and hit.path != "/robots.txt" and first <= hit.start < last for hit in log)
    rate = pages / (last - first)
    ceiling = len(fast) / (_DELAY + _LATENCY)
    floor = 0.95 * _DELAY  # Scrapy counts its delay from a request's start, and the log from its end
    return {"a second": rate, "% of the ceiling": 100 * rate / ceiling, **politeness(log, floor)}


def duplicates(a_message: int, count: int, authority: Authority) -> dict[str, float]:
    """From the first URL produced until the frontier has made the last one durable. Fetching is capped."""
    with tempfile.TemporaryDirectory() as folder, SimWeb([Host()] * 1000) as web:
        urls = [web.url(n % 1000, f"/items/{n}?page={n % 7}") for n in range(count // 5)] * 5
        random.Random(4).shuffle(urls)
        messages = [(0.0, "\n".join(urls[at : at + a_message])) for at in range(0, count, a_message)]
        with Tidecrawl(Path(folder), authority.file, {"fetch.rate": 1}, stages=["gate", "fetch"]) as crawler:
            meter.settle(crawler)
            began = time.monotonic()
            crawler.feed(messages)
            until(crawler.caught_up, "the gate and the frontier", 900, 0.3)
            seconds = time.monotonic() - began
            time.sleep(12)  # for the frontier's next report
            fetched = sum(hit.path != "/robots.txt" for hit in web.log())
            return {
                "URLs a second": count / seconds,
                "% kept": 100 * (crawler.backlog() + fetched) / count,
            }


def soak(minutes: int, backlog: int, rate: int, authority: Authority) -> dict[str, float]:
    """2,000 hosts, of which 2% are slow, 2% never answer and 2% answer 403. The list outlasts the run."""
    hosts = fast_hosts(2000, authority, real_pages())
    for n in range(0, len(hosts), 50):
        hosts[n] = replace(hosts[n], latency=8)
        hosts[n + 1] = replace(hosts[n + 1], robots=Hang(), routes={}, default=Hang())
        hosts[n + 2] = replace(hosts[n + 2], routes={}, default=Status(403))
    dice = random.Random(5)
    with (
        tempfile.TemporaryDirectory() as folder,
        SimWeb(hosts) as web,
        Tidecrawl(Path(folder), authority.file) as ours,
    ):
        meter.settle(ours)
        arrivals = [
            (
                max(0, n - backlog) / rate,
                web.url(dice.randrange(len(hosts)), _path(dice.randrange(PAGES_A_HOST), n)),
            )
            for n in range(backlog + 60 * minutes * rate)
        ]
        first, before = int(time.time()), meter.cpu_seconds(ours)
        ours.feed(arrivals)
        until(lambda: time.time() > first + 60 * minutes + 10, every=1)
        size, spent = meter.memory(ours).total(), meter.cpu_seconds(ours) - before
        counts = ours.crawl.column(
            f"SELECT count() FROM page_rows WHERE extracted_at < {first + 60 * minutes} "
            f"GROUP BY intDiv(toUnixTimestamp(extracted_at) - {first}, 60)"
        )
        log = web.log()
    counts += [0] * (minutes - len(counts))
    return {
        "median a minute": statistics.median(counts),
        "mean": statistics.fmean(counts),
        "maximum": max(counts),
        "minimum": min(counts),
        "MB at the end": size / 1e6,
        "requests a connection": len(log) / len({hit.connection for hit in log}),
        **politeness(log, FLOOR),
        **{f"CPU ms, {name}": 1000 * each / sum(counts) for name, each in spent.items()},
    }


def idle(authority: Authority) -> dict[str, float]:
    """A minute with nothing to do, two minutes after a crawl of real pages has had every stage at work."""
    with (
        tempfile.TemporaryDirectory() as folder,
        SimWeb(fast_hosts(50, authority, real_pages())) as web,
        Tidecrawl(Path(folder), authority.file) as ours,
    ):
        ours.feed([(0.0, web.url(host, f"/{n}/page")) for host in range(50) for n in range(PAGES_A_HOST)])
        ours.wait(lambda: None)
        time.sleep(120)
        before = meter.cpu_seconds(ours)
        time.sleep(60)
        spent, sizes = meter.cpu_seconds(ours) - before, meter.memory(ours)
        return {
            "% of a core": 100 * spent.total() / 60,
            "MB": sizes.total() / 1e6,
            "MB, shared pages counted again": meter.memory(ours, "rss").total() / 1e6,
            **{f"%, {name}": 100 * each / 60 for name, each in spent.items()},
            **{f"MB, {name}": each / 1e6 for name, each in sizes.items()},
        }
