"""CPU time and memory of a crawler's processes."""

import contextlib
import time
from collections import Counter

import psutil

_QUIET = 0.25  # of a core
_MEMORY_EVERY = 10.0


def cpu_seconds(crawler) -> Counter:
    """User and system time, of each process and of the children that it has reaped."""
    return _total(crawler, lambda process: sum(process.cpu_times()[:4]))


def memory(crawler, kind: str = "pss") -> Counter:
    """`pss` counts a page that processes share once in all, and `rss` once for each."""
    return _total(crawler, lambda process: getattr(process.memory_full_info(), kind))


def _total(crawler, measure) -> Counter:
    totals: Counter = Counter()
    for name, family in crawler.families().items():
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                totals[name] += measure(process)
    return totals


def around(web) -> Counter:
    """Seconds of the cores that go elsewhere than to the crawler."""
    return Counter(
        {
            "the web": sum(psutil.Process(web.pid).cpu_times()[:2]),
            "the benchmark": time.process_time(),
            "idle": psutil.cpu_times().idle,
        }
    )


def settle(crawler) -> None:
    """Waits until start-up is over."""
    for _ in range(120):
        before = cpu_seconds(crawler).total()
        time.sleep(1)
        if cpu_seconds(crawler).total() - before < _QUIET:
            return


class Peak:
    def __init__(self, crawler) -> None:
        self.bytes = 0
        self._crawler = crawler
        self._next = 0.0

    def look(self) -> None:
        if time.monotonic() >= self._next:
            self._next = time.monotonic() + _MEMORY_EVERY
            self.bytes = max(self.bytes, memory(self._crawler).total())
