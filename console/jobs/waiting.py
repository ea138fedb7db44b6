"""Tells whether jobs have ended, and waits until they have."""

import logging
import time
from collections.abc import Callable, Iterator, Set
from contextlib import AbstractContextManager, suppress
from typing import TypeVar

from ...agents.admission.admit import read_message
from ...agents.judge.image_search import AWAITED
from ...infra.store import NoCrawlError, Store, StoreError, open_store
from ...infra.store.feeds import jobs, results
from ...schemas.errors import InputError, ServiceError, TidecrawlError
from ...schemas.messages import Outcome, Request
from ...schemas.policy.jobs import job_name
from ...schemas.settings import Settings
from ...schemas.state.status import JobBacklog
from ...streams.admin.offsets import Offsets
from ...streams.io.control import Control
from ...streams.io.unfinished import Look, Unfinished
from ..runtime.services import Services, connected

T = TypeVar("T")

_PAUSE = 0.5

log = logging.getLogger(__name__)


class UnknownJob(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(f"there is no job named {name!r}: `tidecrawl jobs` lists them")


class NotDone(TidecrawlError):
    """The wait for a job ended before the job did, or the job was cancelled."""


def _jobs_in(value: bytes) -> Iterator[str]:
    if b"job" in value:
        for line in read_message(value, "", 0):
            if isinstance(line, Request | Outcome):
                yield line.job


class JobTracker(AbstractContextManager["JobTracker"]):
    """Keeps what it has read of the topics, so one should serve many questions. For one thread at a time."""

    def __init__(self, services: Services, *, sink_only: bool = False) -> None:
        """`sink_only` is for a command that runs the sink, which must find the embedded database free."""
        self.settings = services.settings
        self._sink_only = sink_only
        self._unfinished = Unfinished(services.admin, services.settings, _jobs_in)

    def __exit__(self, *error: object) -> None:
        self._unfinished.__exit__()

    def stored(self, query: Callable[[Store], T], nothing: T) -> T:
        """Gives `nothing` if no sink has made the database yet."""
        with suppress(NoCrawlError), open_store(self.settings, sink_only=self._sink_only) as store:
            return query(store)
        return nothing

    def look(self) -> Look:
        """Counts a job as on its way also while a fetch that it shares is being read, or awaits its pictures."""
        look = self._unfinished.look()
        self._add_sharers(look)
        return look

    def _add_sharers(self, look: Look) -> None:
        def sharers(store: Store) -> set[str]:
            pictured = results.fetches_awaiting_pictures(store, AWAITED) if look.is_busy else {}
            fetch_ids = look.fetch_ids | {id for id, job in pictured.items() if look.is_moving(job)}
            return results.jobs_awaiting(store) | results.jobs_with_fetches(store, fetch_ids)

        look.in_topics.update(self.stored(sharers, set()))

    def are_finished(self, names: Set[str], *, or_parked: bool = False) -> bool:
        """With `or_parked`, URLs that are paused or whose turn is far off do not count."""

        def are_queued(backlogs: dict[str, JobBacklog]) -> bool:
            return any(backlogs[name].is_due or not or_parked for name in names & backlogs.keys())

        def are_held(look: Look) -> bool:
            return are_queued(look.backlogs) or bool(names & look.in_topics)

        if are_queued(self._unfinished.backlogs()):
            return False
        if are_held(look := self._unfinished.look()):
            return False
        self._add_sharers(look)
        # The sink may just have turned a row that waited into a request, to follow a script's redirect.
        return not are_held(look) and not are_held(self._unfinished.look())

    def poll_finished(self, names: Set[str], *, or_parked: bool = False) -> bool:
        """As `are_finished`, for a loop that asks again. False while this command's own sink does not answer."""
        try:
            return self.are_finished(names, or_parked=or_parked)
        except StoreError as error:
            if error.passing and self._sink_only:
                return False  # The sink is starting, or waits for ClickHouse and says so.
            raise

    def check_known(self, name: str) -> None:
        """Raises UnknownJob."""
        if not self._knows(name):
            raise UnknownJob(name)

    def _knows(self, name: str) -> bool:
        """The cheap questions come first, since the last reads all that the stages have yet to handle."""
        if name in self._unfinished.backlogs() or self._has_rows(name):
            return True
        return name in self.look().jobs or self._has_rows(name)

    def _has_rows(self, name: str) -> bool:
        return self.stored(lambda store: jobs.exists(store, name), False)


def checked_name(written: str) -> str:
    if not (name := job_name(written)):
        raise InputError("give the job's name: `tidecrawl jobs` lists them")
    return name


def wait_for_job(
    settings: Settings,
    name: str,
    timeout: float | None = None,
    *,
    tell: Callable[[str], None] = lambda note: None,
) -> None:
    """Returns when all of the job's rows can be read. It outlasts an outage. Raises UnknownJob and NotDone."""
    name, began = checked_name(name), time.monotonic()
    with connected(settings) as services, JobTracker(services) as tracker:
        control = Control(services.settings).load()
        if name not in control.jobs.cancelled:
            tracker.check_known(name)
        if not has_ended(tracker, name):
            if name in control.jobs.paused:
                tell("The job is paused; `tidecrawl jobs resume` lets it go on.")
            elif not any(lag.workers for lag in Offsets(services.admin, services.settings).lags().values()):
                tell("The crawl is not running; `tidecrawl crawl` or `tidecrawl run` lets the job go on.")
            while not has_ended(tracker, name):
                if timeout is not None and time.monotonic() > began + timeout:
                    raise NotDone(f"the job {name!r} is not done after {timeout:g} s")
                time.sleep(_PAUSE)
        if name in control.load().jobs.cancelled:
            raise NotDone(f"the job {name!r} was cancelled. The rows that it has can be read")


def has_ended(tracker: JobTracker, name: str) -> bool:
    """False during an outage, which it logs."""
    try:
        return tracker.poll_finished({name})
    except ServiceError as error:
        if isinstance(error, StoreError) and not error.passing:
            raise
        log.warning("%s. Waiting", error)
        time.sleep(5)
        return False
