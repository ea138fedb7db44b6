"""What a partition reports of its jobs.

The counts are those of the applied log. So a job leaves the report only once its last record's end is durable,
and that is written only after the record's messages have been delivered.
"""

from collections import Counter
from collections.abc import Mapping

import msgspec

from ....schemas.policy.jobs import JobOrders
from ....schemas.settings import Settings
from ....schemas.state.status import HORIZON, JobBacklog
from ..politeness.scheduler import Host
from ..queue.state import RETRIES, State

_BYTES_A_JOB = 64  # in a report, besides its name


def _size(job: str) -> int:
    return len(msgspec.json.encode(job)) + _BYTES_A_JOB


class JobReports:
    def __init__(self, settings: Settings, state: State, orders: JobOrders) -> None:
        self._state = state
        self._jobs = state.lanes.jobs
        self._orders = orders
        self._room = settings.kafka.max_message_bytes // 2
        self._new: set[str] = set()  # taken in, and perhaps not yet applied
        self._used = 0

    def make_room(self, job: str) -> bool:
        """False if one more job would make the report too large for a message."""
        if job in self._jobs or job in self._new:
            return True
        if not self._new:
            self._used = sum(map(_size, self._jobs))
        if self._used + _size(job) > self._room:
            self._new.add("")  # so that the sum is not made again for each refusal
            return False
        self._new.add(job)
        self._used += _size(job)
        return True

    def note_applied(self) -> None:
        self._new.clear()

    def has_queued(self) -> bool:
        """Whether any queued URL is not paused."""
        paused = sum(self._jobs[job].queued for job in self._jobs.keys() & self._orders.paused)
        return self._state.totals.queued > paused

    def next_retry(self) -> float | None:
        """Of a URL that is not paused, or an earlier time."""
        paused = sum(self._jobs[job].retrying for job in self._jobs.keys() & self._orders.paused)
        return self._state.next_timer(RETRIES) if self._state.totals.retrying > paused else None

    def backlogs(self, parked: Mapping[str, Host], now: float) -> dict[str, JobBacklog]:
        if not self._jobs:
            return {}
        lanes, horizon = self._state.lanes.hosts, now + HORIZON
        late = (name for name in parked.keys() & lanes.keys() if (parked[name].due or 0) > horizon)
        late_hosts = Counter(job for name in late for job in lanes[name])
        return {
            job: JobBacklog(
                queued=counts.queued + counts.sharing,
                retrying=counts.retrying,
                is_due=self._is_due(job, late_hosts[job], horizon),
            )
            for job, counts in self._jobs.items()
        }

    def _is_due(self, job: str, late_hosts: int, horizon: float) -> bool:
        counts = self._jobs[job]
        if job in self._orders.paused:
            return False
        if job in self._orders.cancelled or counts.hosts > late_hosts:
            return True
        if counts.sharing and self._state.has_sharers:
            return True
        retry = self._state.lanes.next_retry(job)
        return retry is not None and retry <= horizon
