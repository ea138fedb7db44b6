"""A running crawl, and each way to hurt it."""

import contextlib
import errno
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import psutil

from harness.clickhouse_front import running_front
from harness.crawls import Crawl, until
from tidecrawl.infra.broker import Node, free_port

SESSION = 6
TIMEOUT = 3
STAGES = ("gate", "fetch", "extract", "sink")


@contextlib.contextmanager
def small_disk(folder: Path):
    """Mounts a disk that can be filled, and gives whether that was allowed. It takes root."""
    folder.mkdir(parents=True)
    mount = ["mount", "-t", "tmpfs", "-o", "size=1g", "tmpfs", str(folder)]
    mounted = shutil.which("mount") is not None and subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", str(folder)], check=True)


def kill(*processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


class Rig:
    def __init__(self, crawl: Crawl, disk: Path, dice: random.Random, outage: float | None):
        """`outage` is how long ClickHouse stays away. None uses the embedded one, which has no such fault."""
        self.crawl, self.disk, self.dice, self.outage = crawl, disk, dice, outage
        self.data = disk / "data"
        self.port = free_port()
        self.meanwhile = lambda: None  # called during long waits
        self.extras = []
        self._front = contextlib.ExitStack()
        self._front_port = free_port(self.port)
        self._front_back_at = None
        crawl.settings |= {
            "data": self.data,
            "local.port": self.port,
            "kafka.partitions": 6,
            "kafka.session_timeout": SESSION,
            "fetch.timeout": TIMEOUT,
            "extract.workers": 1,
        }

    def __enter__(self):
        if self.outage is not None:
            self._start_front()
        return self

    def __exit__(self, *error):
        self._front.close()
        kill(*filter(None, [self._broker()]))

    def _start_front(self):
        front = self._front.enter_context(running_front(self.disk / "server", port=self._front_port))
        self.crawl.settings["clickhouse.url"] = front.url
        self._front_back_at = None

    def tend(self, *, now=False):
        """Brings ClickHouse back when its time is up."""
        self.meanwhile()
        if self._front_back_at and (now or time.time() > self._front_back_at):
            self._start_front()

    def start(self):
        # `crawl` refuses to start without ClickHouse, since the address may simply be wrong.
        until(lambda: self.tend() or not self._front_back_at, "ClickHouse's return")
        self.main = self.crawl.start("crawl")

    def _broker(self):
        return Node(self.data / "kafka").process()

    def _stage(self, name):
        return until(lambda: self.main.stage(name), f"the {name} stage")

    def _fetchers(self):
        return [self._stage("fetch"), *filter(None, (extra.stage("fetch") for extra in self.extras))]

    def faults(self, can_fill: bool):
        """By name. The second value says whether the fault may cut short a fetch, which is then repeated."""
        faults = {
            f"kill {name}": (lambda name=name: kill(self._stage(name)), name == "fetch") for name in STAGES
        }
        faults |= {
            "kill the supervisor": (self.kill_supervisor, False),
            "kill everything": (self.kill_everything, True),
            "workers join": (self.join, False),
            "a worker leaves": (self.leave, False),
            "freeze a worker": (self.freeze, True),
            "restart Kafka": (self.restart_kafka, True),
            "delete the local state": (self.delete_state, True),
            "corrupt the local state": (self.corrupt_state, True),
        }
        if self.outage is not None:
            faults["ClickHouse goes away"] = (self.stop_clickhouse, False)
        if can_fill:
            faults["fill the disk"] = (self.fill_disk, True)
        return faults

    def kill_supervisor(self):
        until(lambda: self.tend() or not self._front_back_at, "ClickHouse's return")
        orphans = self._fetchers()[:1]
        self.main.process.kill()
        self.main.wait()
        self.start()
        psutil.wait_procs(orphans, timeout=30)

    def kill_everything(self):
        commands = [self.main, *self.extras]
        processes = [psutil.Process(each.process.pid) for each in commands]
        kill(
            *processes,
            *[child for each in commands for child in each.children()],
            *filter(None, [self._broker()]),
        )
        for each in commands:
            each.wait()
        self.extras = []
        self.tend(now=True)
        self.start()

    def join(self, count=2):
        while len(self.extras) < count:
            self.extras.append(self.crawl.start("run", "fetch"))
        members = lambda: self.crawl.status()["stages"]["fetch"]["workers"]  # noqa: E731
        until(lambda: self.tend() or members() > len(self.extras), "the workers to join", every=1)

    def leave(self):
        self.join(1)
        assert self.extras.pop(self.dice.randrange(len(self.extras))).stop() == 0

    def freeze(self):
        """For so long that another worker has taken over and is fetching when it wakes."""
        self.join(1)
        victim = self.dice.choice(self._fetchers())
        victim.suspend()
        for _ in range(SESSION + TIMEOUT + 7):
            time.sleep(1)
            self.tend()
        victim.resume()

    def restart_kafka(self):
        broker = until(self._broker, "the broker")
        self.dice.choice([broker.kill, broker.terminate])()
        until(lambda: (now := self._broker()) and now.pid != broker.pid, "another broker")

    def delete_state(self):
        shutil.rmtree(self.data / "state", ignore_errors=True)

    def corrupt_state(self):
        """Under workers that then restart, since they would otherwise not read those files for a while."""
        fetchers = self._fetchers()
        for process in fetchers:
            process.terminate()
        psutil.wait_procs(fetchers, timeout=30)
        for path in sorted((self.data / "state").rglob("*")):
            with contextlib.suppress(OSError):
                if path.is_file() and path.stat().st_size and self.dice.random() < 0.5:
                    with path.open("r+b") as file:
                        file.seek(self.dice.randrange(path.stat().st_size))
                        file.write(self.dice.randbytes(64))

    def stop_clickhouse(self):
        self._front.close()
        self._front_back_at = time.time() + self.outage

    def fill_disk(self):
        ballast = self.disk / "ballast"
        with ballast.open("wb", buffering=0) as file:

            def is_full():
                try:
                    size = os.fstat(file.fileno()).st_size
                    os.posix_fallocate(file.fileno(), size, max(4096, shutil.disk_usage(self.disk).free // 2))
                except OSError as error:
                    assert error.errno == errno.ENOSPC
                    return True
                return False

            for _ in range(80):  # for eight seconds, it also takes whatever is freed
                until(is_full, "a full disk", every=0)
                time.sleep(0.1)
        ballast.unlink()
