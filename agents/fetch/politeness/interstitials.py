"""Acts on a short page that a host repeats: keeps it out of the results, and fetches again what was stored as it."""

import uuid
from typing import NamedTuple

from msgspec.structs import replace

from ....infra.http.response import Response
from ....schemas.messages import Outcome, Purpose, Result
from ....schemas.outcomes import moment, outcome_of
from ....schemas.state.frontier import Step, UrlRecord
from ..jobs.records import ask_again, main_key_of
from ..queue import dedup
from ..queue.state import State
from ..visit.disposition import Disposition
from . import repeated_pages
from .host_delays import HostDelays, health_of
from .repeated_pages import Action
from .scheduler import Host

REPEATED_PAGE = "repeated_page"
_DETAIL = "the host gave one short page for many URLs, which may be a bot check"


class Attempt(NamedTuple):
    """One try of a URL, which has ended `at` that time."""

    host: Host
    key: bytes
    record: UrlRecord
    response: Response
    at: float


class Interstitials:
    def __init__(self, state: State, delays: HostDelays) -> None:
        self._state = state
        self._delays = delays

    def review(self, attempt: Attempt, disposition: Disposition) -> tuple[Disposition, list[Outcome]]:
        """Returns the disposition to act on, and the outcomes that withdraw pages which were stored before."""
        host, key, record, response, now = attempt
        if record.request.purpose is not Purpose.PAGE or not disposition.seen:
            return disposition, []
        key = main_key_of(key, record)
        is_page = disposition.result is Result.FETCHED
        sighting = repeated_pages.sighting_of(record.request.url, response) if is_page else None
        action, doubted = Action.STORE, list[bytes]()
        if sighting or (host.health and host.health.repeats):
            health = health_of(host)
            repeated_pages.note_other_answer(health, key, sighting.signature if sighting else b"")
            if sighting:
                repeat = health.repeats.get(sighting.signature)
                if repeat and not (repeat.accepted or sighting.reads_as_refusal):
                    # One shell stands for all the pages of an app, and a browser has made a page of this one.
                    records = (record, *map(self._state.url, repeat.keys))
                    repeat.accepted = any(each and each.rendered for each in records)
                control = self._control(host, sighting.signature)
                # The upper half of a checksum is the body's length.
                stored_size = record.cached.checksum >> 32 if record.cached else 0
                action, doubted = repeated_pages.note_sighting(
                    health,
                    key,
                    sighting,
                    now,
                    attempt=record.tries + 1,
                    can_compare=control is not None,
                    was_longer=stored_size > 2 * len(response.body),
                )
                if control and action is Action.COMPARE:
                    health.repeats[sighting.signature].control = control[0]
                    self._queue_first(*control, record, now)
            self._delays.set_health(host, health)
        if action is Action.STORE:
            if is_page:
                self._remember(host, key, sighting.signature if sighting else b"")
            return disposition, []
        withdrawals = [outcome for each in doubted if (outcome := self._withdraw(each, now))]
        return Disposition(Result.WAITING, REPEATED_PAGE, _DETAIL, pauses=action is Action.PAUSE), withdrawals

    def _remember(self, host: Host, key: bytes, signature: bytes) -> None:
        """Keeps the latest URLs of two different pages, so that one differs from any page that is repeated."""
        others = [each for each in host.latest_pages if each[1] != signature and each[0] != key]
        host.latest_pages = (*others[-1:], (key, signature))

    def _control(self, host: Host, signature: bytes) -> tuple[bytes, UrlRecord] | None:
        """A finished URL that gave a different page, to fetch again for comparison."""
        for key, other in reversed(host.latest_pages):
            if other != signature and (record := self._state.url(key)) and record.step is Step.DONE:
                return key, record
        return None

    def _queue_first(self, key: bytes, control: UrlRecord, current: UrlRecord, now: float) -> None:
        request = control.request.renewed(
            uuid.uuid4().hex, now, priority=current.request.priority, force=False, refresh=True
        )
        if request.job:  # It belongs to no job, and must not start a walk that the job's orders cannot stop.
            request = replace(request, job="", depth=0, parent="", walk=None, recrawl=None)
        queued = dedup.queued_anew(control, request, 0, now)
        self._state.put_url(key, replace(queued, priority=current.priority))

    def _withdraw(self, key: bytes, now: float) -> Outcome | None:
        record = self._state.url(key)
        if record is None or record.cached is None:
            return None
        copy, record = record.cached.copy, replace(record, cached=None, followed=[], seen_at=0)
        self._state.put_url(key, record)
        if record.step is Step.DONE:
            ask_again(self._state, record.request, now)
        detail = f"{_DETAIL}; the stored page is withdrawn until the URL has been fetched again"
        outcome = outcome_of(
            record.request, Result.WAITING, REPEATED_PAGE, detail, at=moment(now), key=copy.fetch_id
        )
        outcome.withdrawn = copy
        return outcome
