"""What one URL costs, and what a day of them would: `python -m benchmarks.unit_costs`, about 90 s.

One crawl on local Kafka and embedded ClickHouse. Costs are the difference between a reading after a warm-up and
one at the end, so start-up is left out. The output is Markdown, for docs/sizing.md.
"""

import argparse
import json
import math
import tempfile
import time
from collections import Counter

import psutil

from benchmarks.race.web import real_pages
from tests.crawls import Crawl, page_hits, until
from tidecrawl.infra.simweb import Article, Host, SimWeb
from tidecrawl.infra.store import retention
from tidecrawl.schemas.settings import DAY, Settings

STAGES = ("gate", "fetch", "spider", "extract", "parse", "judge", "sink")
VOLUMES = {"1 million": 10**6, "100 million": 10**8, "1 billion": 10**9}
LOAD = 0.6  # of a core, leaving room for peaks and for catching up
LATENCY = 0.5  # seconds for a response from a real server: assumed
IDLE_SECONDS = 4
DEFAULTS = Settings()


def families(crawl: Crawl, running) -> dict[str, list[psutil.Process]]:
    stages = {name: running.stage(name) for name in STAGES}
    broker = json.loads((crawl.folder / "data/kafka/broker.json").read_text())["pid"]
    return {
        **{name: [process, *process.children(recursive=True)] for name, process in stages.items()},
        "broker": [psutil.Process(broker)],
        "supervisor": [psutil.Process(running.process.pid)],
    }


def cpu_seconds(crawl: Crawl, running) -> Counter:
    # User and system time, of the process and of the children that it has reaped.
    found = families(crawl, running).items()
    return Counter({name: sum(sum(process.cpu_times()[:4]) for process in family) for name, family in found})


def stored_bytes(crawl: Crawl) -> Counter:
    sizes: Counter = Counter()
    for file in (crawl.folder / "data/kafka/data").glob("crawl.*/*.log"):
        sizes["topic", file.parent.name.removeprefix("crawl.").rpartition("-")[0]] += file.stat().st_size
    del sizes["topic", "status"]  # it grows with time, not with URLs, and is compacted
    files = (crawl.folder / "data/state").rglob("*")
    sizes["local", "state"] = sum(file.stat().st_size for file in files if file.is_file())
    parts = "SELECT table, sum(bytes_on_disk) size FROM system.parts WHERE active AND database = 'crawl' GROUP BY table"
    for row in crawl.rows(parts):
        sizes["table", row["table"]] = row["size"]
    return sizes


def crawl_batch(crawl: Crawl, web: SimWeb, numbers: range) -> None:
    urls = [web.url(n % len(web.hosts), f"/articles/{n}") for n in numbers]
    crawl.run("submit", "--from", crawl.file(urls))
    until(lambda: len(page_hits(web)) >= numbers.stop, "the requests", 1800, 1)
    ended = "SELECT (SELECT count() FROM pages) + (SELECT count() FROM outcomes WHERE outcome = 'unread')"
    until(lambda: crawl.value(ended) >= numbers.stop, "the rows", 1800, 3)


def days_kept(kind: str, name: str) -> float:
    if kind == "local" or name == "frontier-state":
        return DEFAULTS.dedup.ttl / DAY
    if kind == "table":
        store = DEFAULTS.clickhouse
        return (store.page_retention if name in retention.TABLES["page_retention"] else store.retention) / DAY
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
    parser.add_argument("--pages", type=int, default=2500)
    count = parser.parse_args().pages
    warm_up, pages = max(10, count // 10), real_pages()
    width = min(250, warm_up)
    generated = Article(60_000, gzip=True)
    hosts = [
        Host(routes={f"/articles/{n}": pages[n % len(pages)] for n in range(first, warm_up + count, width)})
        if pages
        else Host(default=generated)
        for first in range(width)
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        SimWeb(hosts) as web,
        Crawl(folder, {"fetch.allow_networks": "127.0.0.0/8", "fetch.nameservers": web.nameserver}) as crawl,
    ):
        running = crawl.start("run")
        until(lambda: "Running" in running.stderr, "the stages", 600)
        crawl_batch(crawl, web, range(warm_up))
        stored_before, start = stored_bytes(crawl), cpu_seconds(crawl, running)
        began = time.monotonic()
        crawl_batch(crawl, web, range(warm_up, warm_up + count))
        end, seconds = cpu_seconds(crawl, running), time.monotonic() - began
        found = families(crawl, running).items()
        memory = {name: sum(process.memory_info().rss for process in family) for name, family in found}
        time.sleep(IDLE_SECONDS)
        idle = cpu_seconds(crawl, running) - end
        stored = {place: total / count for place, total in (stored_bytes(crawl) - stored_before).items()}
        wire = crawl.value("SELECT avg(bytes) FROM fetches")
        running.stop()

    cpu = {name: (end[name] - start[name]) / count for name in end}
    kind = f"{len(pages)} real pages" if pages else "generated pages"
    print(
        f"Measured: {count:,} URLs in {seconds:.0f} s on {psutil.cpu_count()} cores; {kind}, {size(wire)} each as sent."
    )
    table(
        ["Process", "CPU ms a URL", "Start-up and warm-up, CPU s", "Idle, % of a core", "Resident memory"],
        [
            [
                name,
                f"{cpu[name] * 1000:.2f}",
                f"{start[name]:.1f}",
                f"{100 * idle[name] / IDLE_SECONDS:.1f}",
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
        ],
    )
    print("\nCalculated from those, not run:")
    columns = [sizing(urls, cpu, stored, wire) for urls in VOLUMES.values()]
    table(["URLs a day", *VOLUMES], [[row, *(column[row] for column in columns)] for row in columns[0]])


if __name__ == "__main__":
    main()
