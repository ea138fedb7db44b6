"""Lets a walk go on when it is submitted again under the name of a job that was cancelled.

A job's record of a page says that its links have been followed, but the cancellation may have dropped them. Those links
can be of any partition, so each one notes every cancellation, and does not trust what the job followed before it.
"""

from hashlib import blake2b

from msgspec.structs import replace

from ....schemas.policy.jobs import JobOrders
from ....schemas.settings import DAY
from ....schemas.state.frontier import QuotaRecord, Step, UrlRecord
from ..queue.state import State

_LIFE = 366 * DAY  # The note's time is its expiry less this, so it cannot change.


def _note_name(job: str) -> bytes:
    return blake2b(job.encode(), digest_size=16, person=b"cancelled").digest()


class FreedNames:
    def __init__(self, state: State, orders: JobOrders) -> None:
        self._state = state
        self._orders = orders
        self._noted: set[str] = set()

    def note_cancelled(self, now: float) -> None:
        """A new owner notes a job again, which does no harm: none of its requests has been taken in meanwhile."""
        if self._noted != self._orders.cancelled:
            for job in self._orders.cancelled - self._noted:
                self._state.put_quota(_note_name(job), QuotaRecord(due=now + _LIFE))
            self._noted = set(self._orders.cancelled)

    def as_trusted(self, job: str, record: UrlRecord) -> UrlRecord:
        """The job's record of a URL, without the links that it followed before it was cancelled."""
        note = self._state.quota(_note_name(job)) if record.followed and record.step is Step.DONE else None
        if note and record.request.at <= note.due - _LIFE:
            return replace(record, followed=[], early_walks=[])
        return record
