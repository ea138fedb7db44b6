"""A list in which five slow hosts come first and own 40% of the URLs."""

from typing import NamedTuple

from harness.crawls import Crawl, until
from tidecrawl.infra.simweb import Host, SimWeb, Text, violations

SLOW_HOSTS = 5
SLOW_SHARE = 0.4


class Run(NamedTuple):
    rate: float  # fast hosts' pages a second, from their first request to their last
    fast_pages: int
    slow_pages: int
    slow_left: int
    violations: list[str]


def run(crawl: Crawl, *, urls: int, hosts: int, delay: float, slow_latency: float, with_slow: bool) -> Run:
    robots = Text("User-agent: *\nDisallow: /private/\n")
    latencies = [slow_latency] * SLOW_HOSTS + [0.02] * (hosts - SLOW_HOSTS)
    with SimWeb([Host(latency=latency, robots=robots) for latency in latencies]) as web:
        slow_count = int(urls * SLOW_SHARE)
        slow = [web.url(n % SLOW_HOSTS, f"/page/{n}") for n in range(slow_count)]
        fast = [
            web.url(SLOW_HOSTS + n % (hosts - SLOW_HOSTS), f"/{'private' if n % 97 == 0 else 'page'}/{n}")
            for n in range(urls - slow_count)
        ]
        allowed = sum("/page/" in url for url in fast)
        slow_names = {web.host(n) for n in range(SLOW_HOSTS)}
        crawl.settings |= {"politeness.delay": delay, "fetch.allow_networks": "127.0.0.0/8"}
        running = crawl.start("crawl", "--from", crawl.file([*slow * with_slow, *fast]))

        def fast_hits():
            return [hit for hit in web.log() if hit.host not in slow_names and not hit.in_flight]

        until(
            lambda: sum(hit.path != "/robots.txt" for hit in fast_hits()) >= allowed, "the fast hosts", 900, 1
        )
        log, hits = web.log(), fast_hits()
        running.stop()
    floor = delay if crawl.settings.get("politeness.jitter") is False else delay / 2
    slow_pages = sum(hit.host in slow_names and hit.path != "/robots.txt" for hit in log)
    return Run(
        rate=allowed / (max(hit.end for hit in hits) - hits[0].start),
        fast_pages=allowed,
        slow_pages=slow_pages,
        slow_left=slow_count * with_slow - slow_pages,
        violations=violations(log, floor, lambda hit: hit.path.startswith("/private/")),
    )
