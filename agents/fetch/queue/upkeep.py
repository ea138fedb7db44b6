"""Runs a partition's timers: retries, recrawls and the expiry of records."""

from collections.abc import Callable

from msgspec.structs import replace

from ....schemas.messages import Copy
from ....schemas.policy.rulebook import Rulebook
from ....schemas.settings import Settings
from ....schemas.state.frontier import ROBOTS, URL, Step
from . import dedup
from .queued_rules import requeued, ttl_of
from .recrawl import request_for
from .state import EXPIRIES, RECRAWLS, RETRIES, State

_TIMERS_A_TICK = 2000
_EXTENSION = 3600.0


def run_timers(
    state: State, book: Rulebook, settings: Settings, now: float, is_unread: Callable[[Copy], bool]
) -> list[str]:
    """Queues the URLs whose next try or recrawl is due, and deletes the records that have expired.

    Returns the origins that have waited in vain for the end of a robots.txt redirect.
    """
    unanswered, ttl = [], settings.dedup.ttl
    for key in state.timers(RETRIES, now, _TIMERS_A_TICK):
        record = state.url(key[1:])
        if record and record.step is Step.RETRYING and record.due <= now:
            state.put_url(key[1:], requeued(record, book))
    for key in state.timers(RECRAWLS, now, _TIMERS_A_TICK):
        record = state.url(key[1:])
        if record and record.step is Step.DONE and record.schedule and record.schedule.due <= now:
            if record.schedule.request.recrawl or settings.recrawl.interval:
                again = dedup.queued_anew(record, request_for(record.schedule, now), state.next_order(), now)
                state.put_url(key[1:], requeued(again, book))
            else:  # the setting has been turned off
                state.put_url(key[1:], replace(record, schedule=None))
    for key in state.timers(EXPIRIES, now, _TIMERS_A_TICK):
        if not state.is_due(key, now):
            continue
        if key.startswith(ROBOTS) and (known := state.robots(key[1:].decode())) and known.awaited:
            unanswered.append(key[1:].decode())
            continue
        record = state.url(key[1:]) if key.startswith(URL) else None
        if record is None:
            state.log.put(key, None)
        elif record.step is Step.DONE and not record.schedule:
            # Only this record can queue the URL again if its copy was deleted unread. After a long stop, the
            # stage that missed the copy may have moved on while its notice is still on the way here.
            if record.cached and (is_unread(record.cached.copy) or now > record.due + _EXTENSION):
                state.put_url(key[1:], replace(record, due=now + _EXTENSION))
                continue
            # The time to live may have been raised since the record was written.
            until = record.seen_at + dedup.ttl_of(record.request, ttl_of(book.ruling(record.request), ttl))
            state.put_url(key[1:], replace(record, due=until) if record.seen_at and until > now else None)
    return unanswered
