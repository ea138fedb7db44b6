"""A job is a name on a submission. This holds its spelling, and the operator's orders about it."""

import unicodedata
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from ..errors import InputError
from ..messages import FORMAT, MAX_JOB_LENGTH

JOB = b"job/"  # then the job's name, on `control`
CANCELLED = "cancelled"  # the reason with which a cancelled job's URLs are dropped


class JobState(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    CANCELLED = "cancelled"


class JobOrder(Struct, kw_only=True):
    """On `control`: the latest order about a job."""

    v: int = FORMAT
    state: JobState
    at: datetime
    freed_at: float = 0  # when it was last resumed after a cancellation, in Unix seconds


class JobOrders:
    """The orders in force. `revision` changes whenever they do."""

    def __init__(self) -> None:
        self.paused: set[str] = set()
        self.cancelled: set[str] = set()
        self.freed_at: dict[str, float] = {}
        self.revision = 0

    def put(self, job: str, order: JobOrder | None) -> None:
        for state, jobs in ((JobState.PAUSED, self.paused), (JobState.CANCELLED, self.cancelled)):
            if job and order and order.state is state:
                jobs.add(job)
            else:
                jobs.discard(job)
        if order and order.freed_at:
            self.freed_at[job] = order.freed_at
        self.revision += 1

    def next_order(self, job: str, state: JobState, at: datetime) -> JobOrder:
        frees = job in self.cancelled and state is JobState.RUNNING
        return JobOrder(state=state, at=at, freed_at=at.timestamp() if frees else self.freed_at.get(job, 0))


def job_name(written: str) -> str:
    """One spelling for names that look the same. Empty for no job. Raises InputError."""
    name = unicodedata.normalize("NFC", written).strip()
    if len(name) > MAX_JOB_LENGTH:
        raise InputError(f"a job's name may have at most {MAX_JOB_LENGTH} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in name):
        raise InputError(f"a job's name must be one line of text, not {name!r}")
    return name
