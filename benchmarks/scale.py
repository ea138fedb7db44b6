"""Does a fetch worker hold a backlog far larger than its memory? `python -m benchmarks.scale`, about 35 minutes.

Two runs of one shape, the first a tenth of the second, each on a broker of its own, through `urls`, gate and fetch.
A tenth of the URLs come first and have a host each; a fifth are on one host; the rest are 1,000 to a host.
The second worker goes on fetching until `--minutes` after its start, and is then restarted.
"""

import argparse
import contextlib
import statistics
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

import psutil

from harness.crawls import Crawl, until
from tidecrawl.infra.broker import kafka_for
from tidecrawl.infra.simweb import Host, SimWeb, Text, violations
from tidecrawl.schemas.settings import Settings
from tidecrawl.schemas.state.status import Backlog
from tidecrawl.streams.admin.topics import Topic, ensure_topics
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.codecs import decode
from tidecrawl.streams.io.follow import Follower
from tidecrawl.streams.io.submitter import Submitter

DOMAINS = 5000
LINES_A_MESSAGE = 1000
RATE = 150
DELAY = 0.5
MB = 1e6


def say(text: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {text}", flush=True)


@contextlib.contextmanager
def step(name: str) -> Iterator[None]:
    """A step that fails must not cost the figures of the others."""
    try:
        yield
    except Exception:
        say(f"FAILED: {name}\n{traceback.format_exc()}")


def lines(urls: int, singles: int, port: int) -> Iterator[str]:
    for n in range(singles):
        yield f"http://one-{n}.d{n % DOMAINS}.test:{port}/articles/{n}"
    rest, big = urls - singles, urls // 5
    hosts = max(1, (rest - big) // 1000)
    for n in range(rest):
        if n * big % rest < big:
            yield f"http://big.d0.test:{port}/articles/{n}"
        else:
            host = n // 8 % hosts
            yield f"http://many-{host}.d{host % DOMAINS}.test:{port}/articles/{n}"


def size_of(folders: Iterator[Path]) -> int:
    """Blocks in use, since Kafka's index files are sparse."""
    total = 0
    for path in (path for folder in folders for path in folder.glob("*")):
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_blocks * 512
    return total


class Run:
    def __init__(self, crawl: Crawl, settings: Settings, web: SimWeb) -> None:
        self.crawl, self.settings, self.web = crawl, settings, web
        self.figures: dict[str, float] = {}
        self.rss: list[tuple[float, int]] = []
        self.pids: set[int] = set()
        self.backlogs: dict[int, Backlog] = {}
        self.began = self.fed_at = self.taken_at = self._said_at = 0.0
        self._status_offset = 0

    def start(self) -> None:
        self.began = time.time()
        self.running = self.crawl.start("run", "gate", "fetch")
        until(
            lambda: self.look() or len(self.backlogs) == self.settings.kafka.partitions,
            "the worker",
            180,
            0.5,
        )

    def total(self, field: str) -> int:
        return sum(getattr(backlog, field) for backlog in self.backlogs.values())

    def look(self) -> None:
        if self.running.process.poll() is not None:
            raise RuntimeError(f"the crawl ended:\n{self.running.stderr[-3000:]}")
        with contextlib.suppress(psutil.Error):
            if worker := self.running.stage("fetch"):
                self.pids.add(worker.pid)
                self.rss.append((time.time(), worker.memory_info().rss))
                self.figures["cpu"] = sum(worker.cpu_times()[:2])
        with (
            step("reading the backlog"),
            Follower(self.settings, Topic.STATUS, 0, self._status_offset) as status,
        ):
            for entry in (entry for chunk in status.catch_up() for entry in chunk):
                self._status_offset = entry.offset + 1
                if entry.key.startswith(b"frontier/") and entry.value:
                    backlog = decode(Backlog, entry.value)
                    self.backlogs[backlog.partition] = backlog
        if self.rss and time.time() > self._said_at + (60 if self.taken_at else 15):
            self._said_at = time.time()
            say(
                f"  {time.time() - self.began:5.0f} s: {self.total('queued'):,} queued on {self.total('hosts'):,} "
                f"hosts, RSS {self.rss[-1][1] / MB:,.0f} MB, {len(self.web.log()):,} requests"
            )

    def feed(self, urls: int, singles: int) -> None:
        source = lines(urls, singles, self.web.port(0))
        with step("submitting"), Submitter(self.settings) as submitter:
            while batch := list(islice(source, LINES_A_MESSAGE)):
                submitter.send(Topic.URLS, batch[0].encode(), "\n".join(batch).encode())

    def take_in(self, urls: int, singles: int) -> None:
        self.fed_at, cpu = time.time(), self.figures.get("cpu", 0)
        threading.Thread(target=self.feed, args=(urls, singles), daemon=True).start()

        def all_in() -> bool:
            self.look()
            held = self.total("queued") + self.total("retrying")
            if held + RATE * (time.time() - self.fed_at) < urls:  # spares reading the server's log
                return False
            return held + len({hit.target for hit in self.web.log()} - {"/robots.txt"}) >= urls

        until(all_in, "the intake", 120 + urls / 4000, 1)
        self.taken_at = time.time()
        seconds = self.figures["intake"] = self.taken_at - self.fed_at
        say(
            f"intake: {seconds:.1f} s, {urls / seconds:,.0f} URLs a second "
            f"({urls / (self.figures['cpu'] - cpu):,.0f} a CPU second of the worker); "
            f"{self.total('queued'):,} queued on {self.total('hosts'):,} hosts"
        )

    def report_disk(self) -> None:
        folder = self.crawl.folder
        topic = size_of(folder.rglob(f"{Topic.FRONTIER_STATE.of(self.settings)}-*"))
        local = size_of(folder.rglob(f"{Topic.FRONTIER_STATE}-*"))
        self.figures["disk"] = topic + local
        say(f"disk: {(topic + local) / MB:,.0f} MB (topic {topic / MB:,.0f}, RocksDB {local / MB:,.0f})")

    def report_requests(self, since: float, end: float, when: str) -> None:
        starts = [hit.start for hit in self.web.log() if since <= hit.start <= end]
        pause = max(later - start for start, later in pairwise([since, *starts, end]))
        say(f"requests {when}: {len(starts) / (end - since):.0f} a second, longest pause {pause:.2f} s")

    def report_memory(self) -> None:
        say(
            f"peak RSS: {max(rss for _, rss in self.rss) / MB:,.0f} MB; worker restarts: {len(self.pids) - 1}"
        )
        minutes = {int((at - self.began) // 60): round(rss / MB) for at, rss in self.rss}
        say(f"RSS at the end of each minute, MB: {list(minutes.values())}")
        after = [(at / 60, rss / MB) for at, rss in self.rss if at > self.taken_at > 0]
        for name, samples in (
            ("after intake", after),
            ("in the later half of that", after[len(after) // 2 :]),
        ):
            if len(samples) > 5:
                slope = statistics.linear_regression(*zip(*samples, strict=True)).slope
                say(
                    f"RSS slope {name}: {slope:+.2f} MB a minute over {samples[-1][0] - samples[0][0]:.1f} minutes"
                )

    def restart(self) -> None:
        self.running.stop()
        say(f"the end of the crawl's log:\n{self.running.stderr[-1500:]}")
        began = time.time()
        self.running = self.crawl.start("run", "fetch")
        first = until(lambda: [hit for hit in self.web.log() if hit.start > began], "a request", 300, 2)[0]
        say(f"restart with the local copy: first request after {first.start - began:.1f} s")

    def measure(self, urls: int, singles: int, minutes: float | None) -> None:
        self.start()
        with step("intake"):
            self.take_in(urls, singles)
        with step("disk"):
            self.report_disk()
        with step("requests"):
            self.report_requests(self.fed_at, self.taken_at or time.time(), "during intake")
        if minutes is not None:
            with step("fetching on"):
                since = time.time()
                while time.time() < self.began + minutes * 60:
                    self.look()
                    time.sleep(2)
                self.report_requests(since, time.time(), "after intake")
        with step("memory"):
            self.report_memory()
        if minutes is not None:
            with step("restart"):
                self.restart()
        hits = self.web.log()
        found, pages = violations(hits, DELAY / 2), sum(hit.path != "/robots.txt" for hit in hits)
        say(
            f"politeness: {len(found)} violations in {len(hits):,} requests ({pages:,} pages) {found[:5] or ''}"
        )


def run(urls: int, singles: int, minutes: float | None) -> dict[str, float]:
    say(f"== {urls:,} URLs, {singles:,} of them on a host of their own")
    figures: dict[str, float] = {}
    with (
        step("the run"),
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        SimWeb([Host("*.test", default=Text("A page."))]) as web,
        kafka_for(Settings(data=f"{folder}/broker")) as broker,
    ):
        ensure_topics(clients.connect(broker.settings), broker.settings)
        settings = {
            "kafka.servers": broker.settings.kafka.servers,
            "fetch.nameservers": web.nameserver,
            "politeness.address_concurrency": 100_000,  # One simulated address stands for all servers.
            "fetch.allow_networks": "127.0.0.0/8",
            "fetch.rate": RATE,
            "politeness.delay": DELAY,
        }
        with Crawl(folder, settings) as crawl:
            trial = Run(crawl, broker.settings, web)
            figures = trial.figures
            trial.measure(urls, singles, minutes)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=10_000_000, help="in the larger run")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument(
        "--singles", type=float, default=0.1, help="the share of URLs with a host each, up to 0.7"
    )
    options = parser.parse_args()
    small, large = (
        run(urls, int(urls * options.singles), minutes)
        for urls, minutes in ((options.urls // 10, None), (options.urls, options.minutes))
    )
    for name in ("intake", "disk"):
        if name in small and name in large:
            say(f"{name}: {large[name] / small[name]:.1f} times that of a tenth of the URLs")


if __name__ == "__main__":
    main()
