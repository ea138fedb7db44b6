"""When a page is fetched again unasked: sooner if it changed, later if it did not. Pure."""

from hashlib import blake2b

from msgspec.structs import replace

from ....schemas.labels import RECRAWL
from ....schemas.messages import Purpose, Request, Result
from ....schemas.settings import Recrawl
from ....schemas.state.frontier import Schedule, UrlRecord
from .followed_links import covers, reach_of

_RECRAWLED = (Purpose.PAGE, Purpose.SITEMAP, Purpose.API)
_FACTORS = {Result.FETCHED: 0.5, Result.UNCHANGED: 1.5, Result.FAILED: 2.0, Result.DISALLOWED: 2.0}


def changes_schedule(record: UrlRecord, request: Request) -> bool:
    """For a URL that is seen: whether the request starts, alters or ends its recrawl."""
    if request.recrawl is None or not (record.cached or record.schedule):
        return False
    return request.recrawl != (record.schedule.request.recrawl if record.schedule else 0)


def _factor(record: UrlRecord, result: Result) -> float:
    if result is Result.FETCHED and (record.request.force or record.rendered):
        return 1  # such a response is not compared, so it says nothing about how often the page changes
    if result is Result.FETCHED and record.cached and record.cached.minor:
        return _FACTORS[Result.UNCHANGED]
    return _FACTORS.get(result, 1)


def schedule_after(record: UrlRecord, result: Result, now: float, settings: Recrawl) -> Schedule | None:
    """The schedule after this result. A page that keeps failing is given up at the longest interval."""
    old, request = record.schedule, record.request
    if result in (Result.REDIRECTED, Result.DROPPED) or request.purpose not in _RECRAWLED:
        return None  # A redirect's target inherits `recrawl`, and is scheduled instead.
    if old and request.recrawl in (None, old.request.recrawl):
        covered = covers(reach_of(old.request), reach_of(request))
        request = old.request if covered or request.recrawl != old.request.recrawl else request
    else:
        old = None
    usual = 0 if request.purpose is Purpose.API else settings.interval
    first = usual if request.recrawl is None else request.recrawl
    if not first or not (old or record.cached):
        return None
    least, most = min(first, settings.min_interval), max(first, settings.max_interval)
    if old and result is Result.DUPLICATE:
        return replace(old, request=replace(request, job=""))
    failures = old.failures + 1 if old and result in (Result.FAILED, Result.DISALLOWED) else 0
    # A page that never changes also reaches the longest interval, so one failure there must not end its recrawls.
    if old and old.interval >= most and failures > 1:
        return None
    interval = min(most, max(least, old.interval * _factor(record, result))) if old else first
    if request.walk and request.walk.steady and result in (Result.FETCHED, Result.UNCHANGED):
        interval = first
    request = replace(
        request,
        job="",
        chain=[],
        cookies=[],
        force=False,
        refresh=False,
        replayed=False,
        rules=[],
        unstripped="",
    )
    return Schedule(
        request=request, interval=interval, due=(record.seen_at or now) + interval, failures=failures
    )


def request_for(schedule: Schedule, now: float) -> Request:
    name = f"{schedule.request.url} {schedule.request.reply} {schedule.due}"
    id = RECRAWL + blake2b(name.encode(), digest_size=10).hexdigest()
    return schedule.request.renewed(id, now, scheduled=True, since=now)
