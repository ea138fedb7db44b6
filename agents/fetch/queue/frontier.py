"""One partition's frontier: takes requests in, and says what to do at each host whose turn has come."""

import time
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from ....schemas.errors import MessageError
from ....schemas.messages import Admitted, Copy, Outcome, Purpose, Request, Result, RobotsAnswer
from ....schemas.outcomes import moment, outcome_of
from ....schemas.policy.exemptions import Exemptions
from ....schemas.policy.walks import follows_links
from ....schemas.settings import DAY, Settings
from ....schemas.state.frontier import Step, UrlRecord
from ....schemas.state.status import Backlog, ParkedHost
from ....schemas.urls import fingerprint, host_of, origin_of
from ..politeness import robots
from ..politeness.breaker_actions import BreakerActions
from ..politeness.host_delays import HostDelays
from ..politeness.scheduler import Host, Scheduler
from ..politeness.waits import Waits
from . import dedup
from .caps import Caps
from .floods import Floods
from .followed_links import goes_further
from .host_reports import HostReports
from .intake import Intake, check, duplicate_of
from .logins import keep_login
from .queued_rules import Restraints, Sweep, diversion, ttl_of
from .recrawl import schedule_after
from .skips import Skip
from .state import RECRAWLS, RETRIES, State
from .upkeep import run_timers

_SKIPS_A_VISIT = 200
_PLANNING_TIME = 0.02  # a robots.txt can be slow to match, and the event loop waits meanwhile
_PARKED_AFTER = 60.0
_UNANSWERED = "robots.txt redirects to a host that has not answered yet"


class Visit(NamedTuple):
    """One turn at a host: some URLs to skip, or one request."""

    host: Host
    skips: list[Skip]
    key: bytes = b""
    record: UrlRecord | None = None
    robots_first: bool = False
    cut: bool = False  # the skips come from the caps or a sweep, of any hosts, and it takes no host's turn
    slow: bool = False  # it holds a slot of the slow lane


class Frontier:
    def __init__(
        self,
        settings: Settings,
        state: State,
        manners: HostDelays,
        rules: robots.RulesCache,
        exemptions: Exemptions | None = None,
    ) -> None:
        self.exemptions = exemptions or Exemptions()
        self.state = state
        self.manners = manners
        self.scheduler = Scheduler(settings.politeness.domain_concurrency)
        self.in_flight: set[bytes] = set()
        self._settings = settings
        self._ttl = settings.dedup.ttl
        self._floods = Floods(settings, state.length, self.scheduler.hosts)
        self._book = manners.book
        self.intake = Intake(settings, state, self.in_flight, self._floods, self._book, self.exemptions)
        self.care = BreakerActions(settings.breaker, state, manners)
        self.sweep = Sweep(self._book, state, self.scheduler)
        self.census = HostReports(self.scheduler, state, self._book)
        self._waits = Waits(settings, state, manners, self.scheduler)
        self._restraints = Restraints(state)
        self._caps = Caps(settings.queue, state)
        self._asking: set[bytes] = (
            set()
        )  # URLs whose robots.txt is being fetched, and which share its failure
        self._cutting = False
        self.may_cut = False
        self._rules = rules
        self._parked: dict[str, Host] = {}

    def queued(self, name: str, place: bytes = b"") -> None:
        host = self.scheduler.host(name)
        host.cursor = min(host.cursor, place)
        self.census.changed.add(host.name)
        self.scheduler.wake(host, time.time())

    def take_in(self, admitted: Admitted, now: float) -> list[Outcome]:
        """Stores the new requests, and gives the outcomes of those that end here. Raises MessageError."""
        check(admitted)
        for login in admitted.logins:
            keep_login(self.state, login, now)
        state, outcomes = self.state, self.intake.store(admitted.requests, now)
        for answer in admitted.robots:
            host = self.scheduler.host(host_of(answer.origin))
            if not self.learn_robots(host, answer):
                self._lacks_robots(answer.origin, robots.trouble_of(answer), now)
            self.scheduler.wake(host, now)
        self._waits.wake(admitted.wake, now)
        self.census.changed.update(admitted.wake)
        for url in admitted.forget:
            key = fingerprint(url)
            if (known := state.url(key)) and known.redirected and known.seen_at:
                state.put_url(key, replace(known, seen_at=0))
        return outcomes

    def _lacks_robots(self, origin: str, reason: str, now: float) -> None:
        host = self.scheduler.host(host_of(origin))
        self.state.put_robots(origin, None)
        self.manners.postpone(host, reason, now)
        self.scheduler.wake(host, now)
        if self.state.length(host.name) and host.not_before > now + _PARKED_AFTER:
            self._parked[host.name] = host

    def learn_robots(self, host: Host, answer: RobotsAnswer) -> bool:
        """False if the answer leaves the rules unknown. Raises MessageError if they cannot be kept."""
        self.census.note_robots(answer)
        record = robots.record_of(answer)
        if record is None:
            return False
        if len(record.body) > self.intake.room:
            raise MessageError(f"{answer.origin}/robots.txt is too large for kafka.max_message_bytes")
        rules = self._rules.rules(record)  # first, so that an unreadable one is never stored
        self.state.put_robots(answer.origin, robots.outlasting(record, rules.crawl_delay))
        self.manners.recall(host)
        self.manners.set_crawl_delay(host, answer.origin, rules.crawl_delay)
        self.manners.recovered(host)
        return True

    def plan(self, host: Host, now: float) -> Visit | None:
        """For a host taken from the scheduler. If there is nothing to do there now, it is given back."""
        self.manners.recall(host)
        came_fast = not host.slow
        self.manners.choose_lane(host)
        if came_fast and host.slow:  # it must wait for a slot of its own lane
            self._release(host, now, now)
            return None
        if probe := self._probe_from_tail(host, now):
            return probe
        skips: list[Skip] = []
        passed = False
        again, deadline = now, time.monotonic() + _PLANNING_TIME
        for place, key in self.state.queue(host.name, host.cursor, _SKIPS_A_VISIT):
            if not skips and not passed:
                host.cursor = place
            elif time.monotonic() > deadline:
                break
            if self._cutting and key in self.in_flight:
                passed, again = True, now + 0.1
                continue
            record = self.state.url(key)
            if record is None or record.step is not Step.QUEUED:
                again = now + 0.1  # its newest state has yet to reach the index
                break
            step = self._step(host, key, record, now)
            if isinstance(step, Skip):
                skips.append(step)
            elif isinstance(step, float):
                again = step
                break
            elif skips or host.not_before > now:
                break
            else:
                return self._begin(step, now)
        if skips:
            self.in_flight.update(skip.key for skip in skips)
            return Visit(host, skips)
        self._release(host, now, again)
        return None

    def _begin(self, visit: Visit, now: float) -> Visit:
        (self._asking if visit.robots_first else self.in_flight).add(visit.key)
        if visit.record and not visit.robots_first and visit.record.request.purpose is not Purpose.ROBOTS:
            self._restraints.spend(visit.host, self._book.ruling(visit.record.request), now)
        return visit._replace(slow=visit.host.slow)

    def _probe_from_tail(self, host: Host, now: float) -> Visit | None:
        """Every other probe, in case only the head of the queue is forbidden."""
        if not (host.health and host.health.open_since) or host.health.trips % 2 or host.not_before > now:
            return None
        for _, key in list(self.state.tail(host.name, _SKIPS_A_VISIT)) if host.health.trips else []:
            record = self.state.url(key)
            untried = record and not record.excused and key not in host.health.suspects
            if record and untried and record.step is Step.QUEUED and key not in self.in_flight:
                step = self._step(host, key, record, now)
                return self._begin(step, now) if isinstance(step, Visit) else None
        return None

    def _step(self, host: Host, key: bytes, record: UrlRecord, now: float) -> Visit | Skip | float:
        """What to do about one URL, or the time until which it must wait."""
        request = record.request
        start = self.manners.ruled_start(host, now)
        if request.purpose is Purpose.ROBOTS:
            if paused := self._book.for_host(host.name, "pause"):
                host.reason = f"the rule {paused.id} pauses it"
                return now + DAY
            return start if start > now else Visit(host, [], key, record)
        ruling = self._book.ruling(request)
        if skip := self._caps.overdue(key, request, now) or diversion(key, request, ruling):
            return skip
        shared = (dedup.needs_own_turn(request) and self.state.url(dedup.key_of(request))) or record
        if dedup.is_seen(shared, request, now, ttl_of(ruling, self._ttl)):
            reason = "cached" if goes_further(shared, request) else "seen"
            return Skip(key, request, duplicate_of(request, reason, shared, ruling), seen=shared)
        if wait := self._restraints.wait(host, key, request, ruling, now) or self.care.objection(
            host, key, request, now
        ):
            return wait
        if start > now:
            return start
        origin = origin_of(request.url)
        known = self.state.robots(origin)
        if known and known.awaited:  # until the answer comes, or `tick` gives up on it
            host.reason = _UNANSWERED
            return max(float(known.due), now + 1.0)
        if known is None or known.due <= now:
            return Visit(host, [], key, record, robots_first=True)
        rules = self._rules.rules(known)
        self.manners.set_crawl_delay(host, origin, rules.crawl_delay)
        if rules.allows(request.url):
            return Visit(host, [], key, record)
        detail = f"{origin}/robots.txt disallows it"
        return Skip(key, request, outcome_of(request, Result.DISALLOWED, "robots", detail, at=moment(now)))

    def cut(self, now: float) -> Visit | None:
        """The next batch of URLs that the caps or new rules take out. One is under way at a time."""
        busy = self.in_flight | self._asking
        skips = [] if self._cutting else self._caps.cuts(busy, now)
        if not (skips or self._cutting) and self.sweep.is_due(now):
            skips = self.sweep.step(busy, now)
        self.may_cut = self.sweep.is_due(now) and not (skips or self._cutting)
        if not skips:
            return None
        self._cutting = True
        self.in_flight.update(skip.key for skip in skips)
        return Visit(Host(host_of(skips[0].request.url)), skips, cut=True)

    def finish(self, key: bytes, now: float, result: Result = Result.FETCHED, **learnt: Any) -> None:
        """Ends the request for a URL. `learnt` are the fields of its record that have changed."""
        if record := self.state.url(key):  # read again: more may have been asked of it meanwhile
            record = replace(record, **learnt)
            record.schedule = schedule_after(record, result, now, self._settings.recrawl)
            order, retention = self.state.next_order(), self._settings.cache.retention
            self.state.put_url(
                key, dedup.finish(record, now=now, ttl=self._ttl, order=order, retention=retention)
            )
        self.in_flight.discard(key)

    def refetch(self, key: bytes) -> None:
        """For a URL that was to be answered from a copy that has gone. It keeps its place in the queue."""
        if record := self.state.url(key):
            self.state.put_url(key, replace(record, request=replace(record.request, force=True), cached=None))
        self.in_flight.discard(key)

    def sitemaps_for(self, request: Request) -> list[str]:
        if (
            request.parent
            or not follows_links(request)
            or not (known := self.state.robots(origin_of(request.url)))
        ):
            return []
        return self._rules.rules(known).sitemaps

    def set_aside(self, skip: Skip) -> None:
        if record := self.state.url(skip.key):
            order = skip.order or record.order
            self.state.put_url(
                skip.key, replace(record, step=Step.RETRYING, held=True, due=skip.until, order=order)
            )
        self.in_flight.discard(skip.key)

    def retry(self, key: bytes, due: float) -> None:
        if record := self.state.url(key):
            self.state.put_url(key, replace(record, step=Step.RETRYING, due=due, tries=record.tries + 1))
        self.in_flight.discard(key)

    def end_visit(self, visit: Visit, now: float) -> None:
        if visit.cut:
            self.census.changed.update(host_of(skip.request.url) for skip in visit.skips)
            self._cutting, self.may_cut = False, True
            return
        self._asking.discard(visit.key)
        self.in_flight.discard(visit.key)
        # Behind a million other hosts, its rules could be out of date again before its first page.
        known = visit.robots_first and visit.record and self.state.robots(origin_of(visit.record.request.url))
        resume = bool(known and not known.awaited and known.due > now)
        self._release(visit.host, now, now, resume=resume, asked=visit.record is not None)

    def _release(
        self, host: Host, now: float, again: float, *, resume: bool = False, asked: bool = False
    ) -> None:
        self.census.changed.add(host.name)
        waiting = self.state.length(host.name) > 0
        if not waiting:
            host.cursor = b"\xff"
        if waiting and max(again, host.not_before) > now + _PARKED_AFTER:
            self._parked[host.name] = host
        else:
            self._parked.pop(host.name, None)
        self.scheduler.release(host, now, again if waiting else None, resume=resume, asked=asked)

    def tick(self, now: float, is_unread: Callable[[Copy], bool] = lambda copy: False) -> None:
        for origin in run_timers(self.state, self._book, self._settings, now, is_unread):
            self._lacks_robots(origin, _UNANSWERED, now)
        self.may_cut = self._caps.are_set or self.sweep.is_running
        self._waits.step(now)
        self._floods.review(now)
        self.scheduler.forget_idle(now)

    def backlog(self, partition: int, worker: str, in_flight: int, now: float) -> Backlog:
        times = [
            self.scheduler.next_due() if self.state.totals.queued else None,  # the caps may have cut all
            self.state.next_timer(RETRIES),
            now if self._waits.is_running else None,
            now if in_flight or self.state.overfull or self.sweep.is_running else None,
        ]
        parked = [
            ParkedHost(host=name, urls=urls, until=host.due, reason=host.reason or "its delay")
            for name, host in islice(self._parked.items(), 500)
            if host.due is not None and host.due > now and (urls := self.state.length(name))
        ]
        return Backlog(
            partition=partition,
            worker=worker,
            at=now,
            queued=self.state.totals.queued,
            retrying=self.state.totals.retrying,
            hosts=self.state.totals.hosts,
            in_flight=in_flight,
            next_due=min((when for when in times if when is not None), default=None),
            next_recrawl=self.state.next_timer(RECRAWLS),
            parked=sorted(parked, key=lambda host: -host.urls)[:10],
            flooded=self._floods.flooded,
        )
