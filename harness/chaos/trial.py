"""One crawl under faults, and the judgement of it by the server's log and ClickHouse."""

import contextlib
import heapq
import itertools
import random
import re
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from confluent_kafka import Producer

from harness.chaos.rig import Rig, small_disk
from harness.crawls import Crawl, page_hits, until
from tidecrawl.infra.simweb import Article, Host, Redirect, Sequence, SimWeb, Status, Text, violations

DELAY = 1.0
CRAWL_DELAY = 2.0
RETRY_AFTER = 12
BUSY_HOSTS = (1, 2)  # they answer a share of first requests with 429
BUSY_SHARE = 0.08
AHEAD = 20  # seconds of work that each host is kept supplied with
RECORDING = 1.0
"""Seconds after a response within which its done record may still be on its way, on a busy machine."""


class Fault(NamedTuple):
    name: str
    may_repeat: bool
    start: float
    end: float  # when fetching was seen to go on


class Report(NamedTuple):
    faults: list[Fault]
    urls: int
    requests: int
    repeats: int
    complaints: list[str]


def _hosts(count):
    robots = "User-agent: *\nDisallow: /private/\n"
    routes = {
        "/busy/*": Sequence([Status(429, retry_after=RETRY_AFTER), Article()]),
        "/moved/*": Redirect("/home"),
    }
    return [
        Host(
            latency=(0.02, 0.1, 0.5)[n % 3],
            robots=Text(robots + f"Crawl-delay: {CRAWL_DELAY}\n" * (n == 0)),
            routes=routes,
        )
        for n in range(count)
    ]


class Feed:
    """Submits URLs so that every host has about as many seconds of work, and none runs out."""

    def __init__(self, web, port, dice):
        self.urls = []
        self._web, self._dice = web, dice
        self._given = [0] * len(web.hosts)
        self._cycles = [
            host.latency + (CRAWL_DELAY if n == 0 else DELAY) + BUSY_SHARE * RETRY_AFTER * (n in BUSY_HOSTS)
            for n, host in enumerate(web.hosts)
        ]
        self._producer = Producer(
            {"bootstrap.servers": f"127.0.0.1:{port}", "message.timeout.ms": 0, "log_level": 0}
        )

    def top_up(self, *, total=0, seconds=0):
        asked = Counter(host for host, _ in {(hit.host, hit.target) for hit in page_hits(self._web)})
        work = [
            ((given - asked[self._web.host(n)]) * self._cycles[n], n) for n, given in enumerate(self._given)
        ]
        heapq.heapify(work)
        while len(self.urls) < total or work[0][0] < seconds:
            left, host = work[0]
            roll = self._dice.random()
            busy = host in BUSY_HOSTS and roll > 1 - BUSY_SHARE
            section = "private" if roll < 0.01 else "moved" if roll < 0.02 else "busy" if busy else "page"
            self.urls.append(self._web.url(host, f"/{section}/{len(self.urls)}"))
            self._producer.produce("crawl.urls", self.urls[-1])
            if self._dice.random() < 0.1:
                self._producer.produce("crawl.urls", self._dice.choice(self.urls))
            if section != "private":
                self._given[host] += 1
                heapq.heapreplace(work, (left + self._cycles[host], host))

    def flush(self):
        self._producer.flush()


def run(folder: Path, *, seed, urls, hosts, faults, outage, only=(), say=lambda text: None) -> Report:
    dice = random.Random(seed)
    with contextlib.ExitStack() as stack:
        can_fill = stack.enter_context(small_disk(folder / "disk"))
        web = stack.enter_context(SimWeb(_hosts(hosts)))
        settings = {
            "politeness.delay": DELAY,
            "politeness.jitter": False,
            "fetch.allow_networks": "127.0.0.0/8",
        }
        # A frozen worker's requests time out, and that must not use up a URL's tries.
        crawl = Crawl(folder, settings | {"fetch.retry_delay": 1, "fetch.tries": 5})
        rig = stack.enter_context(Rig(crawl, folder / "disk", dice, outage))
        stack.enter_context(crawl)
        if not can_fill:
            say("A disk cannot be mounted here, so none is filled.")
        menu = {name: fault for name, fault in rig.faults(can_fill).items() if not only or name in only}
        rounds = (dice.sample(list(menu), len(menu)) for _ in itertools.count())
        order = list(itertools.islice(itertools.chain.from_iterable(rounds), faults or len(menu)))
        feed = Feed(web, rig.port, random.Random(seed))
        first = crawl.start("run", "gate")  # keeps Kafka up until the first URLs are in
        until(lambda: "Produce URLs" in first.stderr, "the topics")
        feed.top_up(total=urls // 4, seconds=AHEAD)
        feed.flush()
        assert first.stop() == 0
        rig.start()
        done = _crawl(rig, web, feed, urls, [(name, *menu[name]) for name in order], say)
        return _judge(crawl, web, feed.urls, done)


def _crawl(rig, web, feed, urls, faults, say):
    """A quarter of the URLs are there at the start. The rest, and some repeats, arrive between the faults."""

    def hosts_since(moment):
        rig.tend()
        assert rig.main.process.poll() is None, "the crawl ended before the faults did"
        return {hit.host for hit in web.log() if hit.start > moment}

    def goes_on(moment):
        until(
            lambda: len(hosts_since(moment)) >= len(web.hosts) - len(BUSY_HOSTS),
            "the crawl to go on",
            240,
            0.5,
        )

    rig.meanwhile = lambda: feed.top_up(seconds=AHEAD)
    goes_on(0)
    done = []
    for number, (name, hurt, may_repeat) in enumerate(faults, 1):
        feed.top_up(total=urls // 4 + urls * 3 // 4 * number // len(faults))
        time.sleep(rig.dice.random() * 0.2)
        start = time.time()
        hurt()
        goes_on(time.time() + 0.5)
        done.append(Fault(name, may_repeat, start, time.time()))
        say(f"{number:3} {name}: {done[-1].end - start:.0f} s; {len(web.log()):,} requests so far")
    feed.flush()
    rig.tend(now=True)
    assert rig.main.wait(1200) == 0
    for extra in rig.extras:
        extra.stop()
    return done


def _judge(crawl, web, urls, faults):
    hits = page_hits(web)
    asked = defaultdict(list)
    for hit in hits:
        asked[f"http://{hit.host}:{hit.port}{hit.target}"].append(hit)
    wanted = {url.partition("/moved/")[0] + "/home" if "/moved/" in url else url for url in urls}
    wanted = {url for url in wanted if "/private/" not in url}
    pages = Counter(crawl.column("SELECT url FROM pages"))
    complaints = [f"lost: {url}" for url in wanted - pages.keys()]
    complaints += [f"{url} is in pages {n} times" for url, n in pages.items() if n != (url in wanted)]
    complaints += [
        f"no outcome: {url}" for url in set(urls) - set(crawl.column("SELECT DISTINCT url FROM outcomes"))
    ]
    complaints += [f"dead: {reason}" for reason in crawl.column("SELECT reason FROM dead")]

    answered = Counter(crawl.column("SELECT url FROM fetches WHERE status > 0"))
    complaints += [f"counted too often: {url}" for url, n in answered.items() if n > len(asked[url])]
    if (counted := crawl.value("SELECT sum(fetched) FROM stats_per_minute")) != answered.total():
        complaints.append(f"the stats count {counted} fetches of {answered.total()}")

    repeats = [first for each in asked.values() for first in each[:-1] if first.status != 429]
    excuses = Counter()
    for hit in repeats:
        during = [f for f in faults if f.may_repeat and hit.start < f.end and f.start < hit.end + RECORDING]
        # A host is held until its done record is delivered, so one fault can cost it one fetch.
        if excuse := next((fault for fault in during if not excuses[hit.host, fault]), None):
            excuses[hit.host, excuse] += 1
        else:
            near = min(faults, key=lambda fault: abs(fault.start - hit.start))
            complaints.append(
                f"repeated: {hit.host}{hit.target}, {hit.end - near.start:+.1f} s from {near.name}"
            )

    for log in crawl.folder.glob("*.err"):  # an outage is told in a sentence, and anything else is a defect
        complaints += [
            f"{log.name}: {line}" for line in re.findall(r"Traceback|SIGABRT|SIGSEGV", log.read_text())
        ]

    floor = lambda host: CRAWL_DELAY if host == web.host(0) else DELAY  # noqa: E731
    complaints += violations(web.log(), floor, lambda hit: hit.path.startswith("/private/"))
    return Report(faults, len(urls), len(hits), len(repeats), complaints)
