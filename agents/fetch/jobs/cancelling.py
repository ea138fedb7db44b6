"""Chooses the next URLs of cancelled jobs to drop, whatever their hosts are waiting for. It changes no record."""

from collections.abc import Iterator, Set

from msgspec.structs import replace

from ....schemas.messages import Outcome, Request, Result
from ....schemas.outcomes import moment, outcome_of
from ....schemas.policy.jobs import CANCELLED, JobOrders
from ....schemas.state.frontier import Step, UrlRecord
from ..queue.skips import Skip
from ..queue.state import State

_AT_ONCE = 250  # other jobs' responses wait while a batch is made and applied


def cancelled(request: Request) -> Outcome:
    # Its time is the request's, so that a repeat after a crash is the same row.
    detail = f"the job {request.job} was cancelled"
    return outcome_of(request, Result.DROPPED, CANCELLED, detail, at=moment(request.at))


def cancelling(key: bytes, record: UrlRecord) -> Skip:
    """A link to a page that the job has been given already gets no outcome, which would take that page's place."""
    request = record.request
    is_repeat = request.parent and record.seen_at and not request.reply
    return Skip(key, request, None if is_repeat else cancelled(request), withdrawn=True)


def as_trusted(record: UrlRecord, freed_at: float) -> UrlRecord:
    """A job's record without the links that it followed before a cancellation, which may have dropped them."""
    if record.step is Step.DONE and record.request.at <= freed_at:
        return replace(record, followed=[], early_walks=[])
    return record


class CancelledUrls:
    def __init__(self, state: State, orders: JobOrders) -> None:
        self._state = state
        self._orders = orders
        # Deleted keys slow a seek, so each batch starts where the last one did.
        self._job, self._after_host, self._retry_cursor = "", "", b""

    @property
    def jobs(self) -> set[str]:
        """The cancelled jobs that still have URLs here."""
        return self._state.lanes.jobs.keys() & self._orders.cancelled if self._orders.cancelled else set()

    def next_batch(self, busy: Set[bytes]) -> list[Skip]:
        skips: list[Skip] = []
        for job in sorted(self.jobs, key=lambda job: job != self._job):
            if job != self._job:
                self._job, self._after_host, self._retry_cursor = job, "", b""
            for key in self._keys(job):
                record = None if key in busy else self._state.url(key)
                if record and record.step is not Step.DONE:
                    skips.append(cancelling(key, record))
                if len(skips) == _AT_ONCE:
                    return skips
            self._job = ""
        return skips

    def _keys(self, job: str) -> Iterator[bytes]:
        state = self._state
        while hosts := state.lanes.hosts_of(job, self._after_host, _AT_ONCE):
            for host in hosts:
                lane = state.lanes.hosts[host][job]
                for number, (place, key) in enumerate(state.lane(host, job, lane.cursor, lane.length)):
                    if not number:
                        lane.cursor = place
                    yield key
                self._after_host = host
        for cursor, key in state.lanes.retrying(job, self._retry_cursor, state.lanes.jobs[job].retrying):
            self._retry_cursor = cursor
            yield key
