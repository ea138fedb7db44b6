"""What a URL's record makes of its copy: the next recrawl, and a new fetch if the copy was lost."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from tidecrawl.agents.fetch.queue.lost_bodies import after_loss
from tidecrawl.agents.fetch.queue.recrawl import schedule_after
from tidecrawl.schemas.admitted import Gap
from tidecrawl.schemas.messages import Copy, Request, Result
from tidecrawl.schemas.settings import DAY, Recrawl
from tidecrawl.schemas.state.frontier import Cached, Schedule, Step, UrlRecord

REQUEST = Request(id="r", url="https://a.test/", at=1, depth=2, meta={"k": "v"}, recrawl=DAY)
CACHED = Cached(
    copy=Copy(fetch_id="f", at=datetime(2026, 1, 1, tzinfo=UTC), partition=1, offset=5), checksum=1
)
RECORD = UrlRecord(request=REQUEST, step=Step.DONE, order=1, seen_at=2, cached=CACHED)


@pytest.mark.parametrize(
    ("minor", "force", "days"), [(False, False, 0.5), (True, False, 1.5), (False, True, 1)]
)
def test_only_a_real_change_hastens_the_recrawl_of_a_stored_page(minor, force, days):
    record = replace(
        RECORD,
        request=replace(REQUEST, force=force),
        cached=replace(CACHED, minor=minor),
        schedule=Schedule(request=REQUEST, interval=DAY, due=0),
    )
    assert schedule_after(record, Result.FETCHED, 10, Recrawl()).interval == days * DAY


def test_a_recrawl_is_neither_forced_nor_a_refresh():
    record = replace(RECORD, request=replace(REQUEST, force=True, refresh=True))
    assert schedule_after(record, Result.FETCHED, 10, Recrawl()).request == REQUEST


@pytest.mark.parametrize(("partition", "start", "end"), [(0, 0, 9), (1, 0, 5), (1, 6, 9)])
def test_a_copy_outside_the_gap_is_not_lost(partition, start, end):
    assert after_loss(RECORD, {Gap(partition=partition, start=start, end=end)}, 10, 2) is None


@pytest.mark.parametrize("step", Step)
def test_a_lost_copy_is_fetched_again_once_as_it_was_submitted(step):
    gaps = {Gap(partition=1, start=5, end=6)}
    again = after_loss(replace(RECORD, step=step), gaps, 10, 2)
    assert again.step is not Step.DONE and again.request.force
    assert (again.request.depth, again.request.meta) == (2, {"k": "v"})
    assert after_loss(again, gaps, 11, 3) is None


def test_one_failure_does_not_end_the_recrawls_of_a_page_that_never_changes():
    schedule = Schedule(request=REQUEST, interval=Recrawl().max_interval, due=0)
    for result in (Result.FAILED, Result.UNCHANGED, Result.FAILED):
        schedule = schedule_after(replace(RECORD, schedule=schedule), result, 10, Recrawl())
        assert schedule.interval == Recrawl().max_interval
    assert schedule_after(replace(RECORD, schedule=schedule), Result.FAILED, 10, Recrawl()) is None
