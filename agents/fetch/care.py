"""Acts on what the breaker concludes: pauses the host, and sets aside the URLs that were not at fault."""

from msgspec.structs import replace

from ...schemas.messages import Outcome, Request, Result
from ...schemas.outcomes import moment, outcome_of
from ...schemas.settings import Breaker
from ...schemas.state import Step, UrlRecord
from ...schemas.units import show_seconds
from . import breaker
from .manners import Manners, health_of
from .response import Response
from .scheduler import Host
from .skips import Skip
from .state import State
from .verdict import Verdict


class Care:
    def __init__(self, settings: Breaker, state: State, manners: Manners) -> None:
        self._settings = settings
        self._state = state
        self._manners = manners

    def note(
        self, host: Host, key: bytes, record: UrlRecord, response: Response, verdict: Verdict, now: float
    ) -> list[bytes]:
        """Gives the URLs to excuse, this one among them, if the host is paused by this response."""
        if not self._settings.enabled or not (response.status or breaker.is_refusal(response)):
            return []
        health, blamed = health_of(host), []
        url, onward = record.request.url, verdict.onward.url if verdict.onward else ""
        forbidden_part = (
            response.status in (401, 403) and not health.open_since and breaker.hold_over(health, url)
        )
        if forbidden_part:
            breaker.note_answer(health, url, now, self._settings, miss=True)
        elif not breaker.is_refusal(response):
            freed = [self._free(each) for each in breaker.note_success(health, key)]
            breaker.note_answer(
                health, url, now, self._settings, miss=breaker.is_miss(url, response.status, onward)
            )
            breaker.hold_common(health, list(filter(None, freed)), url, now, self._settings)
        elif health.open_since or record.excused < breaker.MOST_EXCUSES:
            blamed = breaker.note_refusal(health, key, now)
        wait = breaker.pause(health.trips, self._settings) if blamed else 0
        self._manners.set_health(host, health, now + wait, f"breaker: {verdict.reason}" if blamed else "")
        return blamed

    def _free(self, key: bytes) -> str:
        """Gives its URL."""
        record = self._state.url(key)
        if record and record.held and record.step is Step.RETRYING:
            self._state.put_url(key, replace(record, step=Step.QUEUED, held=False, due=0))
        return record.request.url if record else ""

    def excuse(self, host: Host, keys: list[bytes], now: float) -> list[Outcome]:
        """They wait aside for longer than the host, so that the next probes try other URLs."""
        outcomes, due = [], now + 3 * (host.not_before - now)
        is_probe = len(keys) == 1
        for key in keys:
            if record := self._state.url(key):
                excused, order = record.excused + (not is_probe), self._state.next_order()
                aside = replace(record, step=Step.RETRYING, held=True, due=due, order=order, seen_at=0)
                self._state.put_url(key, replace(aside, tries=0, excused=excused))
                outcome = outcome_of(
                    record.request,
                    Result.WAITING,
                    "breaker",
                    self.detail(host, now),
                    at=moment(now),
                    key=f"b{excused}",
                )
                outcomes.append(outcome)
        return outcomes

    def detail(self, host: Host, now: float) -> str:
        wait = show_seconds(host.not_before - now)
        return f"most requests to {host.name} fail, so it is paused for {wait}; this cost the URL no try"

    def objection(self, host: Host, key: bytes, request: Request, now: float) -> Skip | None:
        """For a URL whose turn has come: it has been held back too long, or its prefix still is."""
        if host.health is None or not self._settings.enabled:
            return None
        prefix, hold = breaker.hold_over(host.health, request.url) or ("", None)
        since = host.health.open_since or (hold.since if hold else 0)
        # Only on the word of a probe, which may be long in coming if a rule pauses the host or nothing runs.
        probed = host.health.open_since or (hold and hold.rounds > 1 and hold.until > now)
        if (
            probed
            and self._settings.max_age
            and host.last_end > max(since, request.at) + self._settings.max_age
        ):
            what = host.name if host.health.open_since else f"{prefix} on {host.name}"
            detail = f"{what} kept failing for longer than breaker.max_age"
            return Skip(
                key, request, outcome_of(request, Result.FAILED, "breaker_expired", detail, at=moment(now))
            )
        if hold and hold.until > now:
            detail = f"many URLs in a row under {prefix} were missing, forbidden or led to a login page"
            outcome = outcome_of(request, Result.WAITING, "prefix_held", detail, at=moment(now), key="prefix")
            return Skip(key, request, outcome, until=hold.until, shuffle=True)
        return None
