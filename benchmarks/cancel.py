"""How soon does cancelling a large job stop its requests? `python -m benchmarks.cancel`, about 15 minutes.

A job of a million queued URLs and a second job share the same hosts, on local Kafka, with the gate, the fetch stage and
the sink. The first is cancelled. Requests are timed by the server.
"""

import argparse
import json
import tempfile
import time
from itertools import islice

from harness.crawls import Crawl, until
from tidecrawl.console.jobs.orders import cancel_job
from tidecrawl.infra.broker import kafka_for
from tidecrawl.infra.simweb import Host, SimWeb, Text, violations
from tidecrawl.schemas.settings import Settings
from tidecrawl.schemas.state.status import Backlog
from tidecrawl.streams.admin.topics import Topic, ensure_topics
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.codecs import decode
from tidecrawl.streams.io.follow import Follower
from tidecrawl.streams.io.submitter import Submitter

HOSTS = 50
DELAY = 0.5
LINES_A_MESSAGE = 1000
WINDOW = 10.0  # seconds over which a steady rate is measured


class Reports:
    """The frontier's latest report of each partition."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._offset = settings, 0
        self._backlogs: dict[int, Backlog] = {}

    def queued(self, job: str) -> int:
        with Follower(self._settings, Topic.STATUS, 0, self._offset) as status:
            for entry in (entry for chunk in status.catch_up() for entry in chunk):
                self._offset = entry.offset + 1
                if entry.key.startswith(b"frontier/") and entry.value:
                    backlog = decode(Backlog, entry.value)
                    self._backlogs[backlog.partition] = backlog
        held = (backlog.jobs[job] for backlog in self._backlogs.values() if job in backlog.jobs)
        return sum(each.queued + each.retrying for each in held)


def submit(settings: Settings, job: str, urls: int, port: int) -> None:
    lines = (
        json.dumps({"url": f"http://h{n % HOSTS}.test:{port}/{job}/{n}", "job": job}) for n in range(urls)
    )
    with Submitter(settings) as submitter:
        while batch := list(islice(lines, LINES_A_MESSAGE)):
            submitter.send(Topic.URLS, batch[0].encode(), "\n".join(batch).encode())


def starts(web: SimWeb, job: str) -> list[float]:
    return [hit.start for hit in web.log() if hit.path.startswith(f"/{job}/")]


def rate(web: SimWeb, job: str, since: float, until: float) -> str:
    return f"{sum(since <= start < until for start in starts(web, job)) / (until - since):.1f}"


def measure(settings: Settings, web: SimWeb, urls: int) -> None:
    reports, others = Reports(settings), 20_000 + urls // 8  # enough to outlast the intake and the drain
    for job, count in (("large", urls), ("other", others)):
        submit(settings, job, count, web.port(0))
    until(
        lambda: (
            sum(reports.queued(job) + len(starts(web, job)) for job in ("large", "other")) >= urls + others
        ),
        "the intake",
        180 + urls / 2000,
        2,
    )
    time.sleep(WINDOW)
    queued, asked_at = reports.queued("large"), time.time()
    cancel_job(settings, "large")
    ordered_at = time.time()
    until(lambda: not reports.queued("large"), "the drain", 120 + urls / 500, 0.5)
    drained_at = time.time()
    time.sleep(WINDOW)
    last = max(starts(web, "large"))
    print(
        f"Cancelled: {queued:,} queued URLs on {HOSTS} hosts; giving the order took {ordered_at - asked_at:.2f} s"
    )
    print(f"Its last request: {last - asked_at:.2f} s after the call began")
    print(
        f"Drained: in {drained_at - ordered_at:.1f} s, {queued / (drained_at - ordered_at):,.0f} URLs a second"
    )
    print(
        f"The other job's requests a second: {rate(web, 'other', asked_at - WINDOW, asked_at)} before, "
        f"{rate(web, 'other', ordered_at, drained_at)} during the drain, "
        f"{rate(web, 'other', drained_at, drained_at + WINDOW)} after; the delay allows {HOSTS / DELAY:.0f}"
    )
    print(f"Politeness: {len(violations(web.log(), DELAY))} violations")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1_000_000, help="in the job that is cancelled")
    urls = parser.parse_args().urls
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        SimWeb([Host("*.test", default=Text("A page. " * 200))]) as web,
        kafka_for(Settings(data=f"{folder}/broker")) as broker,
    ):
        ensure_topics(clients.connect(broker.settings), broker.settings)
        changes = {
            "kafka.servers": broker.settings.kafka.servers,
            "fetch.nameservers": web.nameserver,
            "fetch.allow_networks": "127.0.0.0/8",
            "politeness.address_concurrency": 100_000,  # One simulated address stands for all servers.
            "politeness.delay": DELAY,
            "politeness.start_delay": DELAY,
            "politeness.jitter": False,
        }
        with Crawl(folder, changes) as crawl:
            crawl.start("run", "gate", "fetch", "sink")
            measure(crawl.loaded_settings(), web, urls)


if __name__ == "__main__":
    main()
