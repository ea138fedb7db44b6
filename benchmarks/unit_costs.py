"""What one URL costs, and what a day of them would: `python -m benchmarks.unit_costs`, about 2 minutes.

One crawl on local Kafka and embedded ClickHouse. Costs are the difference between a reading after a warm-up and
one at the end, so start-up is left out. The output is Markdown, for docs/sizing.md.
"""

import argparse
import math
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.race import meter
from benchmarks.race.crawlers import Tidecrawl
from benchmarks.race.web import PAGES_A_HOST, Authority, fast_hosts, real_pages
from harness.crawls import Crawl
from tidecrawl.infra.simweb import SimWeb
from tidecrawl.infra.store.tables import catalog
from tidecrawl.schemas.settings import DAY, Settings

VOLUMES = {"1 million": 10**6, "100 million": 10**8, "1 billion": 10**9}
LOAD = 0.6  # of a core, leaving room for peaks and for catching up
LATENCY = 0.5  # seconds for a response from a real server: assumed
LOCAL_STATE = 106  # bytes a URL, from `scale`: in so short a run RocksDB has written little
WARM_UP = 25  # hosts
DEFAULTS = Settings()


def stored_bytes(crawl: Crawl) -> Counter:
    sizes: Counter = Counter()
    for file in (crawl.folder / "data/kafka/data").glob("crawl.*/*.log"):
        sizes["topic", file.parent.name.removeprefix("crawl.").rpartition("-")[0]] += file.stat().st_size
    del sizes["topic", "status"]  # it grows with time, not with URLs, and is compacted
    parts = "SELECT table, sum(bytes_on_disk) size FROM system.parts WHERE active AND database = 'crawl' GROUP BY table"
    for row in crawl.rows(parts):
        sizes["table", row["table"]] = row["size"]
    return sizes


def crawl_hosts(ours: Tidecrawl, web: SimWeb, hosts: range) -> None:
    ours.feed([(0.0, web.url(host, f"/{n}/page")) for n in range(PAGES_A_HOST) for host in hosts])
    ours.wait(lambda: None)


def days_kept(kind: str, name: str) -> float:
    if kind == "local" or name == "frontier-state":
        return DEFAULTS.dedup.ttl / DAY
    if kind == "table":
        store = DEFAULTS.clickhouse
        of_pages = any(table.name == name and table.kept_by == catalog.PAGES for table in catalog.TABLES)
        return (store.page_retention if of_pages else store.retention) / DAY
    return (DEFAULTS.cache.retention if name == "fetched" else DEFAULTS.kafka.retention) / DAY


def size(count: float) -> str:
    power = min(5, int(math.log10(max(count, 1)) / 3))
    return f"{count / 1000**power:,.1f} {('B', 'kB', 'MB', 'GB', 'TB', 'PB')[power]}"


def table(head: list[str], rows: list[list[str]]) -> None:
    print("", *(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows)), sep="\n")


def sizing(
    urls: int, cpu: dict[str, float], stored: dict[tuple[str, str], float], wire: float
) -> dict[str, str]:
    rate = urls / DAY
    cores = {name: rate * seconds / LOAD for name, seconds in cpu.items() if name != "supervisor"}
    disk = {place: urls * each * days_kept(*place) for place, each in stored.items()}
    fetched = disk.pop(("topic", "fetched"))
    topics = sum(each for (kind, _), each in stored.items() if kind == "topic")
    # These stages use one core a process, and a process needs a partition.
    processes = max(
        *(cores[name] for name in ("gate", "fetch", "sink")), rate * LATENCY / DEFAULTS.fetch.concurrency
    )

    def on(kind: str) -> str:
        return size(sum(total for place, total in disk.items() if place[0] == kind))

    replayable = min(DEFAULTS.cache.retention, DEFAULTS.cache.max_bytes / (rate * stored["topic", "fetched"]))
    return {
        "URLs a second": f"{rate:,.0f}",
        **{f"Cores, {name}": f"{count:,.2f}" for name, count in cores.items()},
        "Cores in all": f"{math.ceil(sum(cores.values())):,}",
        "Kafka disk, without `fetched`": on("topic"),
        "`fetched`, for all of `cache.retention`": size(fetched),
        "Hours of `fetched` under the default `cache.max_bytes`": f"{replayable / 3600:,.2f}",
        "Local state, all fetch workers": on("local"),
        "ClickHouse disk": on("table"),
        "From the web, Mbit/s": f"{rate * wire * 8 / 1e6:,.1f}",
        "Into Kafka, and again out of it, Mbit/s": f"{rate * topics * 8 / 1e6:,.1f}",
        "Partitions": f"{max(DEFAULTS.kafka.partitions, math.ceil(2 * processes)):,}",
        "Hosts with URLs waiting, at the least": f"{math.ceil(rate * (DEFAULTS.politeness.delay + LATENCY)):,}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=250)
    hosts, pages = parser.parse_args().hosts, real_pages()
    count = hosts * PAGES_A_HOST
    with tempfile.TemporaryDirectory() as folder:
        authority = Authority(Path(folder))
        with (
            SimWeb(fast_hosts(WARM_UP + hosts, authority, pages)) as web,
            Tidecrawl(Path(folder), authority.file) as ours,
        ):
            crawl_hosts(ours, web, range(WARM_UP))
            stored_before, start = stored_bytes(ours.crawl), meter.cpu_seconds(ours)
            began = time.monotonic()
            crawl_hosts(ours, web, range(WARM_UP, WARM_UP + hosts))
            end, seconds = meter.cpu_seconds(ours), time.monotonic() - began
            memory = meter.memory(ours, "rss")
            grown = stored_bytes(ours.crawl) - stored_before
            wire = ours.crawl.value("SELECT avg(bytes) FROM fetches")

    stored = {place: total / count for place, total in grown.items()} | {("local", "state"): LOCAL_STATE}
    cpu = {name: (end[name] - start[name]) / count for name in end}
    kind = f"{len(pages)} real pages" if pages else "generated pages"
    print(
        f"Measured: {count:,} URLs in {seconds:.0f} s on {psutil.cpu_count()} cores; {kind}, {size(wire)} each as sent."
    )
    table(
        ["Process", "CPU ms a URL", "Start-up and warm-up, CPU s", "Resident memory"],
        [
            [
                name,
                f"{cpu[name] * 1000:.2f}",
                f"{start[name]:.1f}",
                size(rss),
            ]
            for name, rss in memory.items()
        ],
    )
    table(
        ["Stored in", "Bytes a URL", "Days kept"],
        [
            [f"{kind} `{name}`", f"{each:,.0f}", f"{days_kept(kind, name):g}"]
            for (kind, name), each in sorted(stored.items())
            if each >= 10
        ],
    )
    print("\nCalculated from those, not run:")
    columns = [sizing(urls, cpu, stored, wire) for urls in VOLUMES.values()]
    table(["URLs a day", *VOLUMES], [[row, *(column[row] for column in columns)] for row in columns[0]])


if __name__ == "__main__":
    main()
