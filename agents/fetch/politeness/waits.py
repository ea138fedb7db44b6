"""Ends waits early: those of a host that the operator wakes, and any that is longer than the settings allow."""

from itertools import islice

from ....schemas.policy.rulebook import Rulebook
from ....schemas.settings import Settings
from ....schemas.state.frontier import Step
from ....schemas.urls import host_of
from ..queue.queued_rules import requeued
from ..queue.state import State
from . import pacing
from .host_delays import HostDelays
from .scheduler import Scheduler

_AT_ONCE = 5000


class Waits:
    def __init__(
        self, settings: Settings, state: State, delays: HostDelays, scheduler: Scheduler, book: Rulebook
    ) -> None:
        self._state = state
        self._delays = delays
        self._scheduler = scheduler
        self._book = book
        self._longest = max(pacing.LONGEST_RETRY_AFTER, settings.fetch.retry_delay)
        self._woken: set[str] = set()
        self._cursor = b""
        self._may_have_overlong = state.totals.retrying > 0  # an earlier release may have stored some
        self._has_requeued = False

    @property
    def is_running(self) -> bool:
        """Whether URLs may be about to reach the queue, so that the crawl must not be taken for finished."""
        return bool(self._woken) or self._may_have_overlong or self._has_requeued

    def wake(self, hosts: dict[str, float], now: float) -> None:
        """`hosts` has the time at which the operator asked. A wait that a later response caused is kept."""
        for name, asked_at in hosts.items():
            if (stored := self._state.host(name)) and stored.last_end > asked_at:
                continue
            host = self._scheduler.host(name)
            self._delays.end_wait(host)
            self._scheduler.wake(host, now)
            self._woken.add(name)
            self._cursor = b""
        if hosts:
            self.step(now)

    def step(self, now: float) -> None:
        """Requeues the next batch of waiting URLs. One that a rule still holds is set aside again at its turn."""
        self._has_requeued = False
        if not (self._woken or self._may_have_overlong):
            return
        start = (
            self._cursor if self._woken else max(self._cursor, self._state.retry_cursor(now + self._longest))
        )
        entries = list(islice(self._state.retrying(start), _AT_ONCE))
        for _, key in entries:
            record = self._state.url(key)
            if record is None or record.step is not Step.RETRYING:
                continue
            overlong = not record.held and record.due > now + self._longest
            if overlong or host_of(record.request.url) in self._woken:
                self._state.put_url(key, requeued(record, self._book))
                self._has_requeued = True
        if len(entries) == _AT_ONCE:
            self._cursor = entries[-1][0] + b"\0"
        else:
            self._woken, self._cursor, self._may_have_overlong = set(), b"", False
