"""Which host may be visited now. Pure: it does no I/O and reads no clock.

A host that waits is an entry in a heap. It holds no slot and no task, so slow hosts cannot crowd out fast ones.
"""

import heapq
from collections import deque

from ...schemas.urls import domain_of

_IDLE_MEMORY = 300.0


class Host:
    """There may be millions, so it holds as little as it can."""

    __slots__ = (
        "busy",
        "crawl_delays",
        "cursor",
        "delay",
        "due",
        "idle_since",
        "last_end",
        "name",
        "not_before",
        "postponed",
        "reason",
        "woken",
    )

    def __init__(self, name: str) -> None:
        self.name = name
        self.not_before = 0.0  # no request may start before this
        self.last_end = 0.0
        self.delay: float | None = None  # None until the first visit
        self.crawl_delays: dict[str, float] | None = None
        self.postponed = 0  # times in a row that its robots.txt could not be had
        self.reason = ""  # for its present wait, if that is more than its delay
        self.cursor = b""  # nothing in its queue sorts before this
        self.due: float | None = None  # set while it is in the heap or waits for its domain
        self.idle_since: float | None = None
        self.busy = False
        self.woken = False


class Scheduler:
    def __init__(self, domain_concurrency: int) -> None:
        self.hosts: dict[str, Host] = {}
        self._cap = domain_concurrency
        self._heap: list[tuple[float, str]] = []
        self._busy: dict[str, int] = {}  # by domain
        self._crowded: dict[str, deque[Host]] = {}  # due, but their domain is at its cap
        self._idle: deque[tuple[float, Host]] = deque()

    def host(self, name: str) -> Host:
        host = self.hosts.get(name)
        if host is None:
            host = self.hosts[name] = Host(name)
        return host

    def wake(self, host: Host, now: float) -> None:
        """The host may have something new to do."""
        due = max(now, host.not_before)
        if host.busy:
            host.woken = True
        elif host.due is None or due < host.due:
            self._push(host, due)

    def next_due(self) -> float | None:
        heap = self._heap
        while heap:
            due, name = heap[0]
            host = self.hosts.get(name)
            if host is not None and host.due == due:
                return due
            heapq.heappop(heap)  # it was moved
        return None

    def take(self, now: float) -> Host | None:
        """The host that has been due the longest. It is the caller's until `release`."""
        while (due := self.next_due()) is not None and due <= now:
            host = self.hosts[heapq.heappop(self._heap)[1]]
            domain = domain_of(host.name)
            if host.not_before > now:
                self._push(host, host.not_before)
                self._let_in(domain, now)
            elif self._busy.get(domain, 0) >= self._cap:
                host.due = float("-inf")  # which no heap entry matches and no wake-up beats
                self._crowded.setdefault(domain, deque()).append(host)
            else:
                self._busy[domain] = self._busy.get(domain, 0) + 1
                host.busy, host.woken, host.due = True, False, None
                return host
        return None

    def release(self, host: Host, now: float, again: float | None) -> None:
        """`again` is when to look at the host next, unless it is woken; None if it has nothing queued."""
        host.busy = False
        if host.woken:
            again = now
        if again is None:
            host.idle_since = now
            self._idle.append((now, host))
        else:
            self._push(host, max(again, host.not_before))
        domain = domain_of(host.name)
        self._busy[domain] -= 1
        if not self._busy[domain]:
            del self._busy[domain]
        self._let_in(domain, now)

    def forget_idle(self, now: float) -> None:
        """An idle host is remembered for a while, with its delay, and always until its wait is over."""
        while self._idle and self._idle[0][0] + _IDLE_MEMORY < now:
            since, host = self._idle.popleft()
            if host.idle_since != since:
                continue
            if host.not_before > now:
                host.idle_since = now
                self._idle.append((now, host))
            else:
                host.idle_since = None
                del self.hosts[host.name]

    def _let_in(self, domain: str, now: float) -> None:
        """Offers a free place to the first in line that can use it."""
        while crowd := self._crowded.get(domain):
            host = crowd.popleft()
            self._push(host, host.not_before)
            if not crowd:
                del self._crowded[domain]
            if host.not_before <= now:
                return

    def _push(self, host: Host, due: float) -> None:
        host.due, host.idle_since = due, None
        heapq.heappush(self._heap, (due, host.name))
