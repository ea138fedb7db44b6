"""Chooses the URLs that `queue.max_age` and `queue.max_per_host` cut. It changes no record."""

import heapq
from collections.abc import Iterator, Set
from itertools import islice

from ....schemas.messages import Purpose, Request, Result
from ....schemas.outcomes import moment, outcome_of
from ....schemas.policy.jobs import JobOrders
from ....schemas.settings import Queue
from ....schemas.state.frontier import URL
from ..jobs.lane_index import END, Lane
from .skips import Skip
from .state import AGES, RANK_SIZE, State

_CUTS_AT_ONCE = 1000
# The head of a flooded queue is always just too old. Without slack, its host would never get to a request.
_SLACK = 2.0


class Caps:
    def __init__(self, queue: Queue, state: State, orders: JobOrders) -> None:
        self.are_set = bool(queue.max_age or queue.max_per_host)
        self._queue = queue
        self._state = state
        self._orders = orders

    def overdue(self, key: bytes, request: Request, now: float) -> Skip | None:
        """For a URL whose turn has come before `cuts` got to it."""
        if self._queue.max_age and now > request.at + self._queue.max_age + _SLACK:
            return self._too_old(key, request)
        return None

    def cuts(self, busy: Set[bytes], now: float) -> list[Skip]:
        """Cuts by age come first, since they may bring a queue under its size cap."""
        return self._by_age(busy, now) or self._by_size(busy)

    def _waiting(self, key: bytes, busy: Set[bytes]) -> Request | None:
        """None if something else is happening to the URL. A later round sees what came of that."""
        record = key not in busy and self._state.log.is_settled(URL + key) and self._state.url(key)
        return record.request if record and record.request.purpose is not Purpose.ROBOTS else None

    def _by_age(self, busy: Set[bytes], now: float) -> list[Skip]:
        if not self._queue.max_age:
            return []
        keys = self._state.timers(AGES, now - self._queue.max_age, _CUTS_AT_ONCE + len(busy))
        return [self._too_old(key[1:], request) for key in keys if (request := self._waiting(key[1:], busy))]

    def _by_size(self, busy: Set[bytes]) -> list[Skip]:
        state, cap = self._state, self._queue.max_per_host
        detail = f"its host's queue was full (queue.max_per_host is {cap:,})"
        skips: list[Skip] = []
        for host in list(islice(state.overfull, _CUTS_AT_ONCE)):
            lanes = state.lanes.hosts.get(host) or {"": Lane(state.length(host))}
            excess = list(islice(self._excess(host, lanes), _CUTS_AT_ONCE - len(skips)))
            passed = set()  # lanes that keep a URL for now, and so still end there
            for job, place, key in excess:
                if job not in passed:
                    lanes[job].end = place
                if request := self._waiting(key, busy):
                    skips.append(_dropped(key, request, "queue_full", detail))
                else:
                    passed.add(job)
            if excess:
                state.rotate_overfull(host, END if host in state.lanes.hosts else lanes[""].end)
            else:
                del state.overfull[host]
            if len(skips) == _CUTS_AT_ONCE:
                break
        return skips

    def _excess(self, host: str, lanes: dict[str, Lane]) -> Iterator[tuple[str, bytes, bytes]]:
        """The URLs over the cap, as (job, place, key). A paused job has the cap to itself, and the others share it."""
        paused, cancelled = self._orders.paused, self._orders.cancelled
        running = [job for job in lanes if job not in paused and job not in cancelled]
        for jobs in (running, *([job] for job in lanes if job in paused)):
            over = sum(lanes[job].length for job in jobs) - self._queue.max_per_host
            if over > 0:
                tails = (self._tail(host, job, lanes[job].length, over) for job in jobs)
                yield from (each[2:] for each in islice(heapq.merge(*tails, reverse=True), over))

    def _tail(
        self, host: str, job: str, length: int, most: int
    ) -> Iterator[tuple[bytes, int, str, bytes, bytes]]:
        """Sorts so that the lowest priority is cut first, and within a priority the longest lane."""
        for number, (place, key) in enumerate(self._state.tail(host, job, most)):
            yield place[:RANK_SIZE], length - number, job, place, key

    def _too_old(self, key: bytes, request: Request) -> Skip:
        detail = f"it waited for longer than queue.max_age, {self._queue.max_age:,.10g} s"
        return _dropped(key, request, "queue_age", detail)


def _dropped(key: bytes, request: Request, reason: str, detail: str) -> Skip:
    # Its time is the request's, so that a repeat after a crash is the same row.
    return Skip(key, request, outcome_of(request, Result.DROPPED, reason, detail, at=moment(request.at)))
