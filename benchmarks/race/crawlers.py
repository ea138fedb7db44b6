"""The two crawlers behind one face: start, feed, wait, and name every process that did the work."""

import json
import os
import select
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from harness.crawls import Crawl, until
from tidecrawl.infra.processes.workers import cores
from tidecrawl.schemas.settings import Kafka, Settings
from tidecrawl.streams.admin.offsets import Offsets
from tidecrawl.streams.admin.progress import Progress
from tidecrawl.streams.admin.topics import READS, Topic
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.submitter import Submitter

Arrivals = list[tuple[float, str]]  # seconds from the start, and a URL

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "production.toml"
_AIOHTTP = "__main__.KeepingHandler"  # in spider.py
_HANDLERS = {"DOWNLOAD_HANDLERS": {"http": _AIOHTTP, "https": _AIOHTTP}, "TWISTED_REACTOR_ENABLED": False}
_POLITE = {
    "ROBOTSTXT_OBEY": True,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "DOWNLOAD_DELAY": 0.5,
    "DOWNLOAD_DELAY_JITTER": 0.5,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "LOG_LEVEL": "CRITICAL",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}
TWISTED = _POLITE | {
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
    "CONCURRENT_REQUESTS": 500,
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    "COOKIES_ENABLED": False,
    "REFERER_ENABLED": False,
    "METAREFRESH_ENABLED": False,
}
TUNED = TWISTED | _HANDLERS
PRODUCTION = _POLITE | {
    "CONCURRENT_REQUESTS": 100,
    "DOWNLOAD_TIMEOUT": 3,
    "RETRY_ENABLED": False,
    "AUTOTHROTTLE_ENABLED": True,
    "AUTOTHROTTLE_START_DELAY": 5,
    "AUTOTHROTTLE_MAX_DELAY": 60,
}


def _waiting(progress: Progress) -> int:
    progress.refresh()
    return progress.total("queued") + progress.total("retrying")


class Tidecrawl:
    def __init__(self, folder: Path, ca_file: Path, settings=None, *, stages=(), options=()) -> None:
        # Real pages name pictures and scripts that are not on the simulated web, and must not be asked for.
        fixed = {"judge.images": 0, "render.mode": "never"}
        fixed |= {"fetch.allow_networks": "127.0.0.0/8", "fetch.ca_file": ca_file}
        self.crawl = Crawl(folder, fixed | {"console.port": 0} | (settings or {}))
        # The render stage starts only when a page needs it.
        self._stages = list(stages or (stage for stage in READS if stage != "render"))
        self._arguments = ["run", *stages, *options]

    def __enter__(self):
        self.running = self.crawl.start(*self._arguments)
        try:
            until(lambda: "Running" in self.running.stderr, "the stages", 600)
            broker = json.loads((self.crawl.folder / "data/kafka/broker.json").read_text())
            self._broker = psutil.Process(broker["pid"])
            self.settings = Settings(kafka=Kafka(servers=f"127.0.0.1:{broker['port']}"))
            self._admin = clients.connect(self.settings)
            self.offsets = Offsets(self._admin, self.settings)
            until(lambda: all(lag.workers for lag in self.offsets.lags(self._stages).values()), every=1)
        except BaseException:
            self.__exit__(*sys.exc_info())
            raise
        return self

    def __exit__(self, *error) -> None:
        try:
            self.running.stop()
        finally:
            self.crawl.__exit__(*error)

    def families(self) -> dict[str, list[psutil.Process]]:
        stages = {name: self.running.stage(name) for name in self._stages}
        return {
            **{name: [process, *process.children(recursive=True)] for name, process in stages.items()},
            "broker": [self._broker],
            # The stages' parent is the process that they are forked from.
            "supervisor": list(
                {psutil.Process(self.running.process.pid), *(each.parent() for each in stages.values())}
            ),
        }

    def feed(self, arrivals: Arrivals) -> None:
        began = time.monotonic()
        with Submitter(self.settings) as submitter:
            for at, text in arrivals:
                if (wait := began + at - time.monotonic()) > 0.02:
                    time.sleep(wait)
                submitter.send(Topic.URLS, text.split("/", 3)[2].encode(), text.encode())

    def caught_up(self) -> bool:
        return not any(lag.behind for lag in self.offsets.lags(self._stages).values())

    def backlog(self) -> int:
        with Progress(self._admin, self.settings) as progress:
            return _waiting(progress)

    def wait(self, tick) -> None:
        with Progress(self._admin, self.settings) as progress:
            while True:
                waiting = _waiting(progress)
                if not waiting and self.caught_up() and not _waiting(progress):
                    return
                tick()
                time.sleep(2 if waiting > 1000 else 0.5)

    def pages(self) -> int:
        if "sink" in self._stages:
            return self.crawl.value("SELECT count() FROM pages")
        return sum(self.offsets.ends([Topic.FETCHED]).values())


class Scrapy:
    """A process a core, each with its own share of the hosts."""

    def __init__(
        self,
        folder: Path,
        ca_file: Path,
        settings: dict,
        arrivals: Arrivals,
        *,
        extract=True,
        guess_dates=True,
    ) -> None:
        self._environment = os.environ | {"SSL_CERT_FILE": str(ca_file)}
        job = {"settings": settings, "extract": extract, "guess_dates": guess_dates}
        self._jobs = [job | {"folder": str(folder / str(n)), "arrivals": []} for n in range(cores())]
        numbers: dict[str, int] = {}
        for at, url in arrivals:
            number = numbers.setdefault(urlsplit(url).hostname, len(numbers))
            self._jobs[number % len(self._jobs)]["arrivals"].append((at, url))
        self._processes: list[subprocess.Popen] = []

    def __enter__(self):
        for job in self._jobs:
            Path(job["folder"]).mkdir(parents=True)
            command = [sys.executable, "-P", "-W", "ignore", str(Path(__file__).with_name("spider.py"))]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            self._processes.append(process := subprocess.Popen(command, env=self._environment, **pipes))
            print(json.dumps(job), file=process.stdin, flush=True)
        if any(process.stdout.readline() != "ready\n" for process in self._processes):
            self.__exit__()
            raise SystemExit("Scrapy did not start. `scripts/setup bench` installs it.")
        return self

    def __exit__(self, *_) -> None:
        for process in self._processes:
            process.kill()
            process.communicate()

    def families(self) -> dict[str, list[psutil.Process]]:
        return {"scrapy": [psutil.Process(process.pid) for process in self._processes]}

    def feed(self, arrivals: Arrivals) -> None:
        """Each process has its share already, and lets it in at the same pace."""
        for process in self._processes:
            print(file=process.stdin, flush=True)

    def wait(self, tick) -> None:
        self._pages = 0
        for process in self._processes:
            while not select.select([process.stdout], [], [], 1)[0]:
                tick()
            self._pages += json.loads(process.stdout.readline())["pages"]

    def pages(self) -> int:
        return self._pages
