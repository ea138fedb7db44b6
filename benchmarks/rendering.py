"""Rendering in a whole crawl. `python -m benchmarks.rendering [site] [share]`, about 3 minutes each.

`site` crawls a script-drawn site of 200 pages from its home page, and checks the servers' logs.
`share` compares the plain hosts' rate, when 5% of the hosts need the browser, with their rate when none does.
"""

import argparse
import tempfile
import time
from pathlib import Path

from harness.crawls import Crawl, until
from harness.drawn_site import drawn_site
from tidecrawl.infra.simweb import Host, SimWeb, violations

_PAGES, _DELAY = 200, 0.1
_HOSTS, _PAGES_A_HOST = 200, 40


def site(folder: Path) -> None:
    settings = {"politeness.delay": _DELAY, "politeness.jitter": False}
    with SimWeb([Host(), Host()]) as web, Crawl(folder, settings) as crawl:
        web.replace(0, drawn_site(_PAGES, pries_at=web.url(1, "/secret")))
        began = time.time()
        crawl.run("crawl", web.url(0), "--depth", "10", timeout=1800)
        seconds, log = time.time() - began, web.log()
        pages, items = (crawl.value(f"SELECT count() FROM {table}") for table in ("pages", "items"))
        faults = violations(log, _DELAY, lambda hit: hit.path.startswith("/private/"))
        print(f"{pages} pages and {items} items of {_PAGES}, in {seconds:.0f} s")
        print(f"requests for the bundle: {sum(hit.path == '/bundle.js' for hit in log)}")
        print(f"requests to the second server: {sum(hit.host == web.host(1) for hit in log)}")
        print(f"short gaps and disallowed paths: {len(faults)}", *faults[:5], sep="\n")


def _plain_rate(folder: Path, drawn: int) -> float:
    """Pages a second in ClickHouse, from the first request until the plain hosts' last page is there."""
    hosts = [drawn_site(_PAGES_A_HOST) if number < drawn else Host() for number in range(_HOSTS)]
    with SimWeb(hosts) as web, Crawl(folder, {"fetch.allow_networks": "127.0.0.0/8"}) as crawl:
        urls = [web.url(host, f"/item/{page}") for page in range(_PAGES_A_HOST) for host in range(_HOSTS)]
        others = ", ".join(f"'{web.host(number)}'" for number in range(_HOSTS // 20))
        wanted = (_HOSTS - _HOSTS // 20) * _PAGES_A_HOST
        running = crawl.start("crawl", "--from", crawl.file(urls))
        began = until(web.log, "the first request")[0].start
        plain = f"FROM pages WHERE host NOT IN ({others})"
        until(lambda: len(web.log()) >= wanted, "the plain hosts' requests", 900, 3)
        until(lambda: crawl.value(f"SELECT count() {plain}") >= wanted, "their pages", 900, 3)
        ended = crawl.value(f"SELECT toFloat64(max(extracted_at)) {plain}")
        print(f"rendered meanwhile: {crawl.value('SELECT count() FROM pages WHERE rendered')}")
        running.stop()
    return wanted / (ended - began)


def share(folder: Path) -> None:
    mixed, plain = (_plain_rate(folder / str(drawn), drawn) for drawn in (_HOSTS // 20, 0))
    print(
        f"plain pages a second: {mixed:.1f} beside drawn hosts, {plain:.1f} without; ratio {mixed / plain:.2f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["site", "share"])
    for part in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder:
            {"site": site, "share": share}[part](Path(folder))
