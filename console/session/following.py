"""Follows a job to its end, and reads its pages as they are stored."""

import logging
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime, timedelta

import msgspec

from ...infra.store import NoCrawlError, StoreError
from ...infra.store.feeds import job_rows
from ...infra.store.values import slices
from ...schemas.output.results import UrlResult
from ...schemas.policy.jobs import JobState
from ..jobs.listing import JobStatus, status_of
from ..jobs.waiting import JobTracker, UnknownJob, has_ended
from .session import Session

_PAUSE = 0.5
_PAGES_A_QUERY = 200
_EVER = datetime.fromtimestamp(0, UTC)
_OVERLAP = timedelta(seconds=10)  # for a row that becomes visible after a later one
_NO_MARKDOWN = (
    'the page was stored without Markdown: make the Crawl with settings={"extract.markdown": True}, '
    'and call replay("extract") for the pages that it has already'
)

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class StoredPage:
    """A row of the table `pages`. Jobs share it, so `submitted_url`, `depth` and `meta` are of its latest fetch."""

    url: str
    submitted_url: str
    host: str
    site: str
    title: str
    text: str = field(repr=False)
    stored_markdown: str | None = field(repr=False)  # None if it was extracted with `extract.markdown` off
    page_type: str
    encoding: str
    language: str
    date: str
    author: str
    description: str
    canonical_url: str
    signature: str
    noindex: bool
    rendered: bool
    depth: int
    meta: dict[str, str]
    fields: dict[str, str]
    fetch_id: str
    fetched_at: datetime

    @property
    def markdown(self) -> str:
        """Empty, with a warning, unless `extract.markdown` was on."""
        if self.stored_markdown is None:
            warnings.warn(_NO_MARKDOWN, stacklevel=2)
        return self.stored_markdown or ""


_MADE = {"stored_markdown": "if(extractor LIKE '%+markdown%', markdown, NULL) AS stored_markdown"}
_COLUMNS = [_MADE.get(each.name, each.name) for each in fields(StoredPage)]


def looks_until_done(session: Session, job: str, timeout: float | None) -> Iterator[bool]:
    """Whether the job is done, at each look. It runs the stages if it is not, and outlasts an outage."""
    deadline = None if timeout is None else time.monotonic() + timeout
    if not session.runs_stages:
        with session.tracker() as tracker:
            is_done = tracker.are_finished({job})
        if is_done:
            yield True
            return
        session.run_stages()
    with JobTracker(session.services(), sink_only=True) as tracker:
        while not _is_done(session, tracker, job):
            yield False
            if deadline is not None and time.monotonic() > deadline:
                raise TimeoutError(f"the job {job!r} is not done after {timeout:g} s")
            time.sleep(_PAUSE)
    yield True


def wait_until_done(session: Session, job: str, timeout: float | None) -> None:
    for _ in looks_until_done(session, job, timeout):
        pass


def _is_done(session: Session, tracker: JobTracker, job: str) -> bool:
    session.check()
    return has_ended(tracker, job)


def pages_of(session: Session, job: str, timeout: float | None) -> Iterator[StoredPage]:
    """Each once. The time at which a row was stored is only a hint, so the last pass reads all of the job's rows."""
    given: set[str] = set()
    since = _EVER
    for is_done in looks_until_done(session, job, timeout):
        try:
            with session.store(wait=is_done) as store:
                keys, latest = [], since
                for key in job_rows.page_keys(store, job, _EVER if is_done else since):
                    latest = max(latest, datetime.fromisoformat(key["stored_at"]) - _OVERLAP)
                    if key["url_key"] not in given:
                        keys.append(key)
            for some in slices(keys, _PAGES_A_QUERY):
                with session.store(wait=is_done) as store:  # It is not kept open while the caller works.
                    rows = job_rows.pages_at(store, some, _COLUMNS)
                for row in rows:
                    given.add(row["url_key"])
                    yield msgspec.convert(row, StoredPage, strict=False)
            since = latest
        except NoCrawlError:
            continue  # No sink has made the database yet.
        except StoreError as error:
            if is_done or not error.passing:
                raise
    if not given and (results := results_of(session, job)):
        first = results[0]
        why = ": ".join(filter(None, (first.submitted_url, first.result, first.reason, first.detail)))
        log.warning("the job %r has no page; results() says why for each URL. The first is %s", job, why)


def results_of(session: Session, job: str) -> list[UrlResult]:
    try:
        with session.store() as store:
            return [msgspec.convert(row, UrlResult, strict=False) for row in job_rows.results_of(store, job)]
    except NoCrawlError:
        return []


def job_status(session: Session, job: str) -> JobStatus:
    with session.tracker() as tracker:
        try:
            return status_of(tracker, job)
        except UnknownJob:  # It was submitted with no URL.
            return JobStatus(job=job, state=JobState.DONE)
