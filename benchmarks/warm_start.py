"""From the command to the first request, with nothing running. `python -m benchmarks.warm_start`."""

import statistics
import tempfile
import time
from pathlib import Path

from harness.crawls import Crawl
from tidecrawl.infra.simweb import Host, SimWeb

RUNS = 3


def first_request(crawl: Crawl) -> float:
    with SimWeb([Host()]) as web:
        began = time.time()
        crawl.run("crawl", web.url(0))
        return web.log()[0].start - began


def main() -> None:
    times: dict[str, list[float]] = {"new data folder": [], "used data folder": []}
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as folder:
            for seconds in times.values():
                seconds.append(first_request(Crawl(Path(folder))))
    for name, seconds in times.items():
        print(f"{name}: median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
