"""One partition's frontier: takes requests in, and says what to do at each host whose turn has come."""

import time
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from ...schemas.errors import MessageError
from ...schemas.messages import (
    MAX_PRIORITY,
    Admitted,
    Backlog,
    Outcome,
    ParkedHost,
    Purpose,
    Request,
    Result,
    RobotsAnswer,
)
from ...schemas.outcomes import moment, outcome_of
from ...schemas.settings import Settings
from ...schemas.state import ROBOTS, URL, Step, UrlRecord
from ...schemas.urls import fingerprint, host_of, origin_of
from . import dedup, robots
from .manners import Manners
from .scheduler import Host, Scheduler
from .state import EXPIRIES, RETRIES, State, size_of

_SKIPS_A_VISIT = 200
_PLANNING_TIME = 0.02  # a robots.txt can be slow to match, and the event loop waits meanwhile
_TIMERS_A_TICK = 5000
_PARKED_AFTER = 60.0
_LATEST = 1e11  # seconds; indexes and dates have room for a few times this
_UNANSWERED = "robots.txt redirects to a host that has not answered yet"


class Skip(NamedTuple):
    """A queued URL that ends without a request."""

    key: bytes
    request: Request
    outcome: Outcome


class Visit(NamedTuple):
    """One turn at a host: some URLs to skip, or one request."""

    host: Host
    skips: list[Skip]
    key: bytes = b""
    record: UrlRecord | None = None
    robots_first: bool = False


class Frontier:
    def __init__(self, settings: Settings, state: State, manners: Manners, rules: robots.RulesCache) -> None:
        self.state = state
        self.manners = manners
        self.scheduler = Scheduler(settings.politeness.domain_concurrency)
        self.in_flight: set[bytes] = set()
        self._ttl = settings.dedup.ttl
        # A record must fit in a message even after it has grown, or the log could never be written again.
        self._room = settings.kafka.max_message_bytes * 3 // 4
        self._rules = rules
        self._parked: dict[str, Host] = {}

    def queued(self, name: str, place: bytes = b"") -> None:
        host = self.scheduler.host(name)
        host.cursor = min(host.cursor, place)
        self.scheduler.wake(host, time.time())

    def take_in(self, admitted: Admitted, now: float) -> list[Outcome]:
        """Stores the new requests, and gives the outcomes of those that end here. Raises MessageError."""
        _check(admitted)
        state, outcomes = self.state, []
        for request in admitted.requests:
            if request.cookies and state.url(dedup.spare_key_of(request)):
                continue  # a redelivery
            key = dedup.key_of(request)
            known = state.url(key)
            record, duplicate = dedup.consider(
                known,
                request,
                now=now,
                ttl=self._ttl,
                order=state.next_order(),
                in_flight=key in self.in_flight,
            )
            if duplicate == "queued" and request.cookies and known and request.purpose is not Purpose.ROBOTS:
                # Only its own cookies may lead on from here. It queues after the others, whose answer may do.
                key, duplicate = dedup.spare_key_of(request), ""
                last = replace(request, priority=min(request.priority, known.request.priority))
                record = UrlRecord(request=last, step=Step.QUEUED, order=state.next_order())
            if record and size_of(record) > self._room:
                outcomes.append(too_large(request, "its record in the queue", now))
                continue
            if record:
                state.put_url(key, record)
            if duplicate and known and request.purpose is not Purpose.ROBOTS:
                outcomes.append(_duplicate(request, duplicate, known))
        for answer in admitted.robots:
            host = self.scheduler.host(host_of(answer.origin))
            if not self.learn_robots(host, answer):
                self._lacks_robots(answer.origin, robots.trouble_of(answer), now)
            self.scheduler.wake(host, now)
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
        record = robots.record_of(answer)
        if record is None:
            return False
        if len(record.body) > self._room:
            raise MessageError(f"{answer.origin}/robots.txt is too large for kafka.max_message_bytes")
        rules = self._rules.rules(record)  # first, so that an unreadable one is never stored
        self.state.put_robots(answer.origin, record)
        self.manners.recall(host)
        self.manners.set_crawl_delay(host, answer.origin, rules.crawl_delay)
        self.manners.recovered(host)
        return True

    def plan(self, host: Host, now: float) -> Visit | None:
        """For a host taken from the scheduler. If there is nothing to do there now, it is given back."""
        self.manners.recall(host)
        skips: list[Skip] = []
        again, deadline = now, time.monotonic() + _PLANNING_TIME
        for place, key in self.state.queue(host.name, host.cursor, _SKIPS_A_VISIT):
            if not skips:
                host.cursor = place
            elif time.monotonic() > deadline:
                break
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
                if not step.robots_first:
                    self.in_flight.add(key)
                return step
        if skips:
            self.in_flight.update(skip.key for skip in skips)
            return Visit(host, skips)
        self._release(host, now, again)
        return None

    def _step(self, host: Host, key: bytes, record: UrlRecord, now: float) -> Visit | Skip | float:
        """What to do about one URL, or the time until which it must wait."""
        request = record.request
        if request.purpose is Purpose.ROBOTS:
            return Visit(host, [], key, record)
        shared = (request.cookies and self.state.url(dedup.key_of(request))) or record
        if dedup.is_seen(shared, request, now, self._ttl):
            return Skip(key, request, _duplicate(request, "seen", shared))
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

    def finish(self, key: bytes, now: float, *, seen_at: float | None, redirected: bool = False) -> None:
        """Ends the request for a URL. With `seen_at` None, what was known of the URL stands."""
        if record := self.state.url(key):  # read again: more may have been asked of it meanwhile
            if seen_at is not None:
                record = replace(record, seen_at=seen_at, redirected=redirected)
            self.state.put_url(
                key, dedup.finish(record, now=now, ttl=self._ttl, order=self.state.next_order())
            )
        self.in_flight.discard(key)

    def retry(self, key: bytes, due: float) -> None:
        if record := self.state.url(key):
            self.state.put_url(key, replace(record, step=Step.RETRYING, due=due, tries=record.tries + 1))
        self.in_flight.discard(key)

    def end_visit(self, visit: Visit, now: float) -> None:
        self.in_flight.discard(visit.key)
        self._release(visit.host, now, now)

    def _release(self, host: Host, now: float, again: float) -> None:
        waiting = self.state.length(host.name) > 0
        if not waiting:
            host.cursor = b"\xff"
        if waiting and max(again, host.not_before) > now + _PARKED_AFTER:
            self._parked[host.name] = host
        else:
            self._parked.pop(host.name, None)
        self.scheduler.release(host, now, again if waiting else None)

    def tick(self, now: float) -> None:
        """Queues the URLs whose next try is due, and deletes the records that have expired."""
        state = self.state
        for key in state.timers(RETRIES, now, _TIMERS_A_TICK):
            record = state.url(key[1:])
            if record and record.step is Step.RETRYING and record.due <= now:
                state.put_url(key[1:], replace(record, step=Step.QUEUED, due=0))
        for key in state.timers(EXPIRIES, now, _TIMERS_A_TICK):
            if not state.is_due(key, now):
                continue
            if key.startswith(ROBOTS) and (known := state.robots(key[1:].decode())) and known.awaited:
                self._lacks_robots(key[1:].decode(), _UNANSWERED, now)
                continue
            record = state.url(key[1:]) if key.startswith(URL) else None
            if record is None:
                state.log.put(key, None)
            elif record.step is Step.DONE:
                # dedup.ttl may have been raised since the record was written.
                until = record.seen_at + dedup.ttl_of(record.request, self._ttl)
                state.put_url(key[1:], replace(record, due=until) if record.seen_at and until > now else None)
        self.scheduler.forget_idle(now)

    def backlog(self, partition: int, worker: str, in_flight: int, now: float) -> Backlog:
        times = [self.scheduler.next_due(), self.state.next_timer(RETRIES), now if in_flight else None]
        parked = [
            ParkedHost(
                host=name, urls=self.state.length(name), until=host.due, reason=host.reason or "its delay"
            )
            for name, host in islice(self._parked.items(), 500)
            if host.due is not None and host.due > now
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
            parked=sorted(parked, key=lambda host: -host.urls)[:10],
        )


def _check(admitted: Admitted) -> None:
    """Refuses what could not be indexed or visited. Once in the log, it would stop every later owner too."""
    urls = [answer.origin for answer in admitted.robots]
    times = [answer.at for answer in admitted.robots]
    for request in admitted.requests:
        if abs(request.priority) > MAX_PRIORITY:
            raise MessageError(f"priority {request.priority} is beyond ±{MAX_PRIORITY:,}")
        urls += [request.url, *request.chain]
        times += [request.at, request.ttl or 0]
        if request.purpose is Purpose.ROBOTS:
            urls.append(request.reply)
    for url in urls:
        if not (url.startswith(("http://", "https://")) and url.isprintable() and host_of(url)):
            raise MessageError(f"{url[:200]!r} is not a normalised URL: send it through the `urls` topic")
    for seconds in times:
        if not 0 <= seconds <= _LATEST:
            raise MessageError(f"{seconds} is not a usable time in seconds")


def failure_of(request: Request, reason: str, detail: str, now: float) -> Outcome:
    """For a request that tidecrawl itself could not handle. Short enough for any broker."""
    request = replace(request, url=request.url[:8000], submitted=request.submitted[:2000])
    detail = detail[:500].encode(errors="replace").decode()
    return outcome_of(request, Result.FAILED, reason, detail, at=moment(now))


def too_large(request: Request, what: str, now: float) -> Outcome:
    return failure_of(
        request, "too_large_for_kafka", f"{what} is too large: raise kafka.max_message_bytes", now
    )


def _duplicate(request: Request, reason: str, known: UrlRecord) -> Outcome:
    if reason == "seen":
        detail = f"it was fetched at {moment(known.seen_at):%Y-%m-%d %H:%M:%S} UTC; --force fetches it again"
    else:
        detail = "it was already waiting to be fetched"
    return outcome_of(request, Result.DUPLICATE, reason, detail, at=moment(request.at))
