"""Keeps each host's next allowed time, in memory and, where a restart must not forget it, in the state log."""

import random

from ...schemas.settings import DAY, Settings
from ...schemas.state import HostRecord
from . import pacing
from .response import Response
from .scheduler import Host
from .state import State
from .verdict import is_strained


class Manners:
    def __init__(self, settings: Settings, state: State, quiet_at: float, doubt_at: float) -> None:
        """Earlier owners' requests had all ended by `quiet_at`, and their unrecorded ones by `doubt_at`."""
        self._politeness = settings.politeness
        self._retry_delay = settings.fetch.retry_delay
        self._state = state
        self._quiet_at = quiet_at
        self._doubt_at = doubt_at

    def recall(self, host: Host) -> float:
        """Before a host's first use by this owner, takes up where the last one left off. Gives its delay."""
        if host.delay is not None:
            return host.delay
        host.delay = pacing.first_delay(self._politeness)
        host.last_end = self._quiet_at
        host.not_before = self._quiet_at + self._politeness.delay
        if record := self._state.host(host.name):
            host.delay = max(host.delay, min(record.delay, self._politeness.max_delay))
            host.last_end = max(record.last_end, self._doubt_at)
            host.not_before = max(host.not_before, record.not_before)
            host.postponed, host.reason = record.postponed, record.reason
            host.crawl_delays = record.crawl_delays or None
            self._hold_for_crawl_delay(host)
        return host.delay

    def set_crawl_delay(self, host: Host, origin: str, seconds: float) -> None:
        """A host is paced as a whole, so the longest delay of its origins holds for all of them."""
        seconds = min(seconds, pacing.LONGEST_WAIT)
        delays = host.crawl_delays or {}
        if delays.get(origin, 0) != seconds:
            host.crawl_delays = {
                key: value for key, value in {**delays, origin: seconds}.items() if value
            } or None
            self._hold_for_crawl_delay(host)
            self._store(host)

    def after_response(
        self, host: Host, response: Response, latency: float, now: float, *, error: bool
    ) -> float:
        """Sets the host's wait, and gives the part of it that Retry-After asks for."""
        host.delay = pacing.next_delay(
            self.recall(host), latency, self._politeness, error=error, strained=is_strained(response)
        )
        host.last_end, host.reason = now, ""
        host.not_before = max(
            host.not_before, now + pacing.jittered(host.delay, random.random(), self._politeness)
        )
        self._hold_for_crawl_delay(host)
        asked = pacing.retry_after(response.header("retry-after"), response.header("date"), now)
        if asked:
            self._hold(host, now + asked, "Retry-After")
        if asked or host.crawl_delays:
            self._store(host)
        return asked

    def postpone(self, host: Host, reason: str, now: float) -> None:
        self.recall(host)
        host.postponed += 1
        self._hold(host, now + pacing.backoff(self._retry_delay, host.postponed, factor=3), reason)
        self._store(host)

    def recovered(self, host: Host) -> None:
        if host.postponed:
            host.postponed = 0
            self._store(host)

    def _hold_for_crawl_delay(self, host: Host) -> None:
        if host.crawl_delays:
            seconds = max(host.crawl_delays.values())
            self._hold(host, host.last_end + seconds, f"Crawl-delay: {seconds:g}")

    def _hold(self, host: Host, until: float, reason: str) -> None:
        if until > host.not_before:
            host.not_before, host.reason = until, reason

    def _store(self, host: Host) -> None:
        record = HostRecord(
            due=max(host.not_before, host.last_end) + 2 * DAY,
            not_before=host.not_before,
            last_end=host.last_end,
            delay=self.recall(host),
            reason=host.reason,
            postponed=host.postponed,
            crawl_delays=host.crawl_delays or {},
        )
        self._state.put_host(host.name, record)
