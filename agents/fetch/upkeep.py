"""What the passing of time does to a partition's records."""

from msgspec.structs import replace

from ...schemas.rulebook import Rulebook
from ...schemas.state import ROBOTS, URL, Step
from . import dedup
from .obedience import requeued, ttl_of
from .state import EXPIRIES, RETRIES, State

_TIMERS_A_TICK = 2000


def run_timers(state: State, book: Rulebook, ttl: float, now: float) -> list[str]:
    """Queues the URLs whose next try is due, and deletes the records that have expired.

    Gives the origins that have waited in vain for the end of a robots.txt redirect.
    """
    unanswered = []
    for key in state.timers(RETRIES, now, _TIMERS_A_TICK):
        record = state.url(key[1:])
        if record and record.step is Step.RETRYING and record.due <= now:
            state.put_url(key[1:], requeued(record, book))
    for key in state.timers(EXPIRIES, now, _TIMERS_A_TICK):
        if not state.is_due(key, now):
            continue
        if key.startswith(ROBOTS) and (known := state.robots(key[1:].decode())) and known.awaited:
            unanswered.append(key[1:].decode())
            continue
        record = state.url(key[1:]) if key.startswith(URL) else None
        if record is None:
            state.log.put(key, None)
        elif record.step is Step.DONE:
            # The time to live may have been raised since the record was written.
            until = record.seen_at + dedup.ttl_of(record.request, ttl_of(book.ruling(record.request), ttl))
            state.put_url(key[1:], replace(record, due=until) if record.seen_at and until > now else None)
    return unanswered
