"""Finds the requests that end without a turn at their host, most of them by sharing another request's answer.

A record whose step is SHARING is in no host's queue. With a `leader` it is a waiter: a duplicate of the request
that is queued in that record. If the leader ends in a way that cannot be shared, its first waiter takes its place.
"""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import islice

from msgspec.structs import replace

from ....infra.http.response import Failure
from ....schemas.messages import Answer, Purpose, Request
from ....schemas.policy.exemptions import Exemptions
from ....schemas.policy.jobs import JobOrders
from ....schemas.policy.rulebook import Rulebook, Ruling
from ....schemas.settings import Settings
from ....schemas.state.frontier import Step, UrlRecord
from ..queue import dedup
from ..queue.caps import Caps
from ..queue.followed_links import goes_further
from ..queue.queued_rules import requeued, skip_by_rule, ttl_of
from ..queue.recrawl import changes_schedule
from ..queue.skips import Skip
from ..queue.state import SHARES, State
from ..visit.disposition import REDIRECT_LOOP, follow_known
from . import duplicates
from .cancelling import cancelling
from .keys import is_owed_ending, lane_key, lane_of
from .records import Records

_AT_ONCE = 250
_EVER = 1e12


@dataclass
class Sharing:
    _settings: Settings
    _state: State
    _records: Records
    _book: Rulebook
    _orders: JobOrders
    _exemptions: Exemptions
    _caps: Caps

    def skip_for(
        self, key: bytes, record: UrlRecord, shared: UrlRecord | None, ruling: Ruling, now: float
    ) -> Skip | None:
        """How a request ends if it needs nothing of its host. `shared` is its URL's main record."""
        request = record.request
        if lane_of(request) in self._orders.cancelled:
            return cancelling(key, record)
        overdue = self._caps.overdue(key, request, now)
        if skip := skip_by_rule(key, request, ruling):
            return overdue or skip
        if shared and self._is_answered(record, shared, ruling, now):
            return self._duplicate(key, record, shared, ruling) or overdue
        return overdue

    def _is_answered(self, record: UrlRecord, shared: UrlRecord, ruling: Ruling, now: float) -> bool:
        request, failure = record.request, shared.failure
        if not (shared.seen_at or failure):
            return False
        if failure and failure.answer.reason == Failure.ADDRESS_REFUSED and self._exemptions.covers(request):
            return False
        ttl = ttl_of(ruling, self._settings.dedup.ttl)
        return dedup.is_seen(shared, request, now, ttl) or dedup.came_since(shared, request, record.arrived)

    def _duplicate(self, key: bytes, record: UrlRecord, shared: UrlRecord, ruling: Ruling) -> Skip | None:
        """None if a known redirect seems to loop. The server may yet end the loop by setting a cookie."""
        request, job = record.request, lane_of(record.request)
        own = self._state.url(lane_key(job, dedup.key_of(request))) if job else shared
        known = duplicates.as_known_to(shared, own, request)
        is_owed = is_owed_ending(request) and (request.is_submitted or not duplicates.is_given(shared, own))
        further, outcome, onward = goes_further(known, request), None, None
        if is_owed or not duplicates.is_tallied(request):
            reason = "queued" if record.was_queued else "cached" if further else "seen"
            outcome = duplicates.answered_duplicate(request, reason, known, ruling)
        if known.target and (further or is_owed):
            step = follow_known(request, known.target, self._settings.fetch, may_return=not known.failure)
            if step.reason == REDIRECT_LOOP and not known.failure:
                return None
            onward = step.onward
            if outcome and onward:
                outcome.final_url = onward.url
            elif outcome and is_owed:
                outcome.answer = Answer(outcome=step.result, reason=step.reason, detail=step.detail)
        return Skip(key, request, outcome, seen=known, onward=onward)

    @property
    def has_answers(self) -> bool:
        """Whether some new answers have yet to be offered to the other requests for their URLs."""
        return bool(self._records.answered)

    @property
    def has_work(self) -> bool:
        return self._state.has_sharers or self.has_answers

    def next_batch(self, busy: Set[bytes], now: float) -> list[Skip]:
        skips: dict[bytes, Skip] = {}
        for skip in self._skips(busy, now):
            skips.setdefault(skip.key, skip)
            if len(skips) == 2 * _AT_ONCE:
                break
        return list(skips.values())

    def _skips(self, busy: Set[bytes], now: float) -> Iterator[Skip]:
        state, answered = self._state, self._records.answered
        for leader in list(islice(state.waiters.released, _AT_ONCE // 2)):
            yield from self._waiters(leader, busy, now)
        for entry in state.timers(SHARES, _EVER, _AT_ONCE // 2):
            yield from self._review(entry[1:], busy, now)
        # These would also end at their own turns, so it does no harm that a crash forgets them.
        for main_key in list(islice(answered, _AT_ONCE)):
            for key in (main_key, *state.waiters.job_records(main_key)):
                yield from self._review(key, busy, now)
                yield from self._waiters(key, busy, now)
            del answered[main_key]

    def _skip_now(self, key: bytes, record: UrlRecord, now: float) -> Skip | None:
        shared, ruling = self._records.shared(key, record), self._book.ruling(record.request)
        return self.skip_for(key, record, shared, ruling, now)

    def _review(self, key: bytes, busy: Set[bytes], now: float) -> Iterator[Skip]:
        record = None if key in busy else self._state.url(key)
        if record is None or record.step is Step.DONE or record.request.purpose is Purpose.ROBOTS:
            return
        if skip := self._skip_now(key, record, now):
            yield skip
        elif record.step is Step.SHARING:
            self._state.put_url(key, requeued(record, self._book))

    def _waiters(self, leader_key: bytes, busy: Set[bytes], now: float) -> Iterator[Skip]:
        """Stops at the first that must go on waiting, so that each costs the same however many there are."""
        state = self._state
        for key in state.waiters.waiters(leader_key, _AT_ONCE):
            waiter = None if key in busy else state.url(key)
            if waiter is None or waiter.step is not Step.SHARING:
                continue
            request, leader = waiter.request, state.url(leader_key)
            moved = Skip(key, request, None, withdrawn=True)
            if leader and dedup.has_taken(leader, request):  # It took the leader's place just before a crash.
                yield moved
                continue
            skip = self._skip_now(key, waiter, now)
            if skip and not (skip.seen and _changes_record(skip.seen, request)):
                yield skip
                continue
            if leader is None or leader.step is Step.DONE:
                first = dedup.to_share(leader, request, waiter.order, waiter.arrived)
                state.put_url(leader_key, replace(first, was_queued=waiter.was_queued))
                yield moved
            return


def _changes_record(known: UrlRecord, request: Request) -> bool:
    return goes_further(known, request) or changes_schedule(known, request)
