"""Which job has a host's next turn: that of the highest priority, and among equals each in its turn.

The lanes of a paused or cancelled job are passed over, so an order costs no write however long they are.
"""

from collections.abc import Callable, Iterator

from ....schemas.policy.jobs import JobOrders
from ..politeness.scheduler import Host
from ..queue.state import RANK_SIZE, State
from .lane_index import Lane

_WAKES_AT_ONCE = 5000


class Lanes:
    def __init__(self, state: State, orders: JobOrders) -> None:
        self._state = state
        self._hosts = state.lanes.hosts
        self._orders = orders
        self._revision = orders.revision
        self._stopped = orders.paused | orders.cancelled
        self._waking: dict[str, str] = {}  # resumed jobs, each with the last of its hosts that was woken

    def running(self, host: str) -> dict[str, Lane]:
        """For a host that has a job's URL."""
        paused, cancelled = self._orders.paused, self._orders.cancelled
        lanes = self._hosts[host]
        if not (paused or cancelled):
            return lanes
        self._stopped.update(job for job in lanes if job in paused or job in cancelled)
        return {job: lane for job, lane in lanes.items() if job not in paused and job not in cancelled}

    def has_work(self, host: str) -> bool:
        return bool(self.running(host) if host in self._hosts else self._state.length(host))

    def choose(self, host: str) -> str | None:
        """The job whose turn it is, which is "" for the URLs without one. None if all of them are stopped."""
        if host not in self._hosts:
            return ""
        lanes = self.running(host)
        while lanes:
            job = min(lanes, key=lambda job: lanes[job].cursor[:RANK_SIZE])
            lane = lanes[job]
            hoped, (lane.cursor, _) = lane.cursor, next(self._state.lane(host, job, lane.cursor, 1))
            if len(lanes) == 1 or lane.cursor[:RANK_SIZE] == hoped[:RANK_SIZE]:
                return job
        return None

    def first_urls(self, host: Host, job: str, limit: int) -> Iterator[bytes]:
        lane = self._hosts[host.name][job] if host.name in self._hosts else None
        entries = self._state.lane(host.name, job, lane.cursor if lane else host.cursor, limit)
        for number, (place, key) in enumerate(entries):
            if not number and not job:
                host.cursor = place
            yield key

    def end_turn(self, host: str, job: str) -> None:
        if lanes := self._hosts.get(host):
            lanes[job] = lanes.pop(job)

    @property
    def is_waking(self) -> bool:
        return bool(self._waking) or self._revision != self._orders.revision

    def wake_resumed(self, wake: Callable[[str], None]) -> None:
        """Wakes the next batch of the hosts of jobs that have been resumed."""
        if self._revision != self._orders.revision:
            stopped = self._orders.paused | self._orders.cancelled
            self._waking |= dict.fromkeys(self._stopped - stopped, "")
            self._revision, self._stopped = self._orders.revision, stopped
        for job, after in list(self._waking.items()):
            names = self._state.lanes.hosts_of(job, after, _WAKES_AT_ONCE)
            for name in names:
                self._state.check_cap(name)
                wake(name)
            if len(names) == _WAKES_AT_ONCE:
                self._waking[job] = names[-1]
            else:
                del self._waking[job]
