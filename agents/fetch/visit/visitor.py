"""Carries out one visit to a host. The order is what keeps a URL from being lost:

1. Make the request, and set the host's next allowed time.
2. Deliver what came of it: the response, the outcome, a redirect's target.
3. Write the URL's new state, and wait until that is durable. Only then is the host free again.

A crash before 3 repeats the fetch, which is then counted as the second request that it is.
"""

import logging
import time
import uuid
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from msgspec.structs import replace

from ....infra.http import Fetcher, cookie_header, cookies_after
from ....infra.http.response import Failure, Response
from ....schemas.errors import MessageError, ServiceError, UrlError
from ....schemas.messages import Admitted, Fetch, Purpose, Request, Result, Revisit, RobotsAnswer
from ....schemas.outcomes import moment, outcome_of
from ....schemas.policy.walks import follows_links
from ....schemas.settings import Settings
from ....schemas.state.frontier import Cached, RobotsRecord, UrlRecord
from ....schemas.urls import domain_of, host_of, normalise, origin_of, target_of
from ....streams.admin.topics import Topic
from ....streams.io.outbox import Outbox, Parcel
from ...admission.rule_outcomes import meet_fates
from ..politeness import pacing, robots
from ..politeness.robots_rules import MAX_ROBOTS_BYTES
from ..politeness.scheduler import Host
from ..queue.dedup import needs_login
from ..queue.followed_links import goes_further, with_reach
from ..queue.frontier import Frontier, Visit
from ..queue.intake import failure_of
from ..queue.logins import authorization, with_login_kept
from .cache import Cache, CopyGone, Unchanged, validators
from .disposition import GONE, Disposition, judge, size_limit
from .redirects import redirect_target
from .write_batching import Route, WriteBatcher

log = logging.getLogger(__name__)


class Exchange(NamedTuple):
    response: Response
    start: float
    end: float
    retry_after: float
    route: Route


class Visitor:
    def __init__(
        self,
        settings: Settings,
        frontier: Frontier,
        fetcher: Fetcher,
        cache: Cache,
        convoy: WriteBatcher,
        outbox: Outbox,
        still_ours: Callable[[], Awaitable[None]],
    ) -> None:
        self._settings = settings
        self._frontier = frontier
        self._fetcher = fetcher
        self._cache = cache
        self._convoy = convoy
        self._outbox = outbox
        self._still_ours = still_ours

    async def visit(self, visit: Visit) -> None:
        try:
            await self._carry_out(visit)
        except (ServiceError, OSError):
            raise
        except Exception as error:  # left in the queue, its URL would end the stage after every restart
            await self._give_up(visit, error)
        await self._frontier.state.log.sync()
        self._frontier.end_visit(visit, time.time())

    async def _give_up(self, visit: Visit, error: Exception) -> None:
        frontier, now = self._frontier, time.time()
        if isinstance(error, MessageError):
            reason, detail = "too_large_for_kafka", str(error)
        else:
            reason, detail = "internal_error", f"{type(error).__name__}: {error}"
            log.error("a visit to %s failed", visit.host.name, exc_info=error)
        ended = {skip.key: skip.request for skip in visit.skips}
        if visit.record:
            ended[visit.key] = visit.record.request
            frontier.manners.after_response(visit.host, Response(), 0, now, error=True)
        await self._still_ours()
        parcel = self._outbox.parcel()
        for request in ended.values():
            if request.purpose is not Purpose.ROBOTS:  # whose origin stops waiting by itself
                outcome = failure_of(request, reason, detail, now)
                parcel.send(Topic.OUTCOMES, outcome.url, outcome)
                _forget_chain(parcel, request)
        await parcel.delivered()
        for key, request in ended.items():
            if request.purpose is Purpose.ROBOTS:
                frontier.state.put_url(key, None)
            else:
                frontier.finish(key, now, Result.FAILED, seen_at=0)

    async def _carry_out(self, visit: Visit) -> None:
        if visit.record is None:
            await self._skip(visit)
        elif visit.robots_first:
            await self._ask_robots(visit, visit.record)
        elif visit.record.request.purpose is Purpose.ROBOTS:
            await self._run_errand(visit, visit.record.request)
        else:
            request = with_login_kept(self._frontier.state, visit.record.request, time.time())
            cached = None if needs_login(visit.record, request) else self._cache.usable(visit.record)
            record = replace(visit.record, request=request, cached=cached)
            exchange = await self._get(visit.host, record.request, validators(record.cached))
            await self._settle(visit, record, exchange, own=True)

    async def _get(
        self,
        host: Host,
        request: Request,
        headers: dict[str, str] | None = None,
        *,
        on_behalf_of: Request | None = None,
    ) -> Exchange:
        """A request for robots.txt has the exemption of the request that it is made `on_behalf_of`."""
        headers = (headers or {}) | authorization(self._frontier.state, request, time.time())
        if request.cookies and (cookie := cookie_header(request.cookies, request.url)):
            headers["cookie"] = cookie
        for_robots = request.purpose is Purpose.ROBOTS
        start = time.time()
        response = await self._fetcher.get(
            request.url,
            headers=headers,
            max_bytes=MAX_ROBOTS_BYTES if for_robots else size_limit(request, self._settings.fetch.max_bytes),
            truncate=for_robots,
            timeout=(host.slow and self._settings.lanes.slow_timeout) or None,
            exempt=self._frontier.exemptions.covers(on_behalf_of or request),
        )
        end = time.time()
        retry_after = 0.0
        if response.failure is not Failure.ADDRESS_REFUSED:  # which reached no server
            error = response.failure is not None or response.status >= 400
            retry_after = self._frontier.manners.after_response(host, response, end - start, end, error=error)
        route = await self._convoy.join()
        await self._still_ours()
        return Exchange(response, start, end, retry_after, route)

    async def _skip(self, visit: Visit) -> None:
        frontier, parcel = self._frontier, self._outbox.parcel()
        rules, now = frontier.manners.book.digest, time.time()
        successors = [skip.successor for skip in visit.skips if skip.successor]
        outcomes = frontier.intake.store(successors, now) if successors else []
        outcomes += await meet_fates(
            self._outbox,
            self._settings.name,
            [(skip.request, skip.fate) for skip in visit.skips if skip.fate],
        )
        uncached = {
            skip.key
            for skip in visit.skips
            if skip.seen
            and skip.seen.cached
            and goes_further(skip.seen, skip.request)
            and not self._cache.holds(skip.seen.cached.copy)
        }
        outcomes += [skip.outcome for skip in visit.skips if skip.outcome and skip.key not in uncached]
        for outcome in outcomes:
            parcel.send(Topic.OUTCOMES, outcome.url, outcome)
        for skip in visit.skips:
            if skip.seen and skip.key not in uncached:
                self._go_on_from(parcel, skip.seen, skip.request)
            elif not (skip.until or skip.successor or skip.seen):
                _forget_chain(parcel, skip.request)
        await parcel.delivered()
        await frontier.state.log.sync()  # a successor is durable before its predecessor ends
        for skip in visit.skips:
            if skip.key in uncached:
                frontier.refetch(skip.key)
            elif skip.seen:
                followed = with_reach(skip.seen.followed, skip.request)
                frontier.finish(skip.key, time.time(), Result.DUPLICATE, followed=followed)
            elif not skip.until:
                frontier.finish(
                    skip.key, time.time(), skip.outcome.outcome if skip.outcome else Result.DROPPED, seen_at=0
                )
            elif rules == frontier.manners.book.digest:
                frontier.set_aside(skip)
            else:  # the rule that held it may be gone
                frontier.in_flight.discard(skip.key)

    def _go_on_from(self, parcel: Parcel, seen: UrlRecord, request: Request) -> None:
        """Does with a URL's last answer what a new one would have led to."""
        if not goes_further(seen, request):
            return
        if seen.cached:
            _send_revisit(parcel, request, seen.cached, self._frontier.sitemaps_for(request))
        else:
            answer = Response(status=302, headers=[("location", seen.target)])
            if onward := judge(request, answer, 1, self._settings.fetch).onward:
                parcel.send(Topic.URLS, onward.url, onward)

    async def _settle(self, visit: Visit, record: UrlRecord, exchange: Exchange, *, own: bool) -> None:
        """`own` is false where the response is that of robots.txt, whose failure the URL shares."""
        request, response, attempt = record.request, exchange.response, record.tries + 1
        verdict = judge(
            request, response, attempt, self._settings.fetch, conditional=own and bool(record.cached)
        )
        key, care = visit.key, self._frontier.care
        verdict, withdrawals = care.review(visit.host, key, record, response, verdict, exchange.end)
        if withdrawals:  # a crash must not leave a page withdrawn and its URL not queued again
            await self._frontier.state.log.sync()
        if blamed := care.note(visit.host, key, record, response, verdict, exchange.end):
            detail = f"{verdict.cause or verdict.detail}; {care.detail(visit.host, exchange.end)}"
            verdict = Disposition(Result.WAITING, verdict.reason, detail)
        sent = own and response.failure not in (Failure.ADDRESS_REFUSED, Failure.BAD_REQUEST)
        fetch = _fetch_of(exchange, attempt) if sent else None
        parcel = self._outbox.parcel()
        for withdrawal in withdrawals:
            parcel.send(Topic.OUTCOMES, withdrawal.url, withdrawal)
        # A page that is gone must be stored anew if it comes back, changed or not.
        cached = None if verdict.onward or (own and response.status in GONE) else record.cached
        if fetch and verdict.result is Result.FETCHED:
            verdict, cached = await self._keep(parcel, record, fetch, exchange)
        outcome = outcome_of(
            request,
            verdict.result,
            verdict.reason,
            verdict.detail if own else f"robots.txt: {verdict.detail}",
            at=moment(exchange.start),
            fetch=fetch,
            final_url=verdict.onward.url if verdict.onward else "",
            key=uuid.uuid4().hex if blamed else f"{attempt}.{record.excused}".removesuffix(".0"),
        )
        if cached and (verdict.result is Result.FETCHED or outcome.reply):
            outcome.copy = cached.copy
        parcel.send(Topic.OUTCOMES, outcome.url, outcome, exchange.route.get(Topic.OUTCOMES, -1))
        if blamed:
            for excuse in care.excuse(visit.host, blamed, exchange.end):
                if excuse.request_id != request.id:
                    parcel.send(Topic.OUTCOMES, excuse.url, excuse)
            await parcel.delivered()
            return
        if verdict.onward:
            parcel.send(Topic.URLS, verdict.onward.url, verdict.onward)
        elif verdict.result is Result.FAILED and not verdict.seen:
            _forget_chain(parcel, request)
        await parcel.delivered()
        if verdict.result is Result.WAITING:
            wait = max(pacing.backoff(self._settings.fetch.retry_delay, attempt), exchange.retry_after)
            self._frontier.retry(key, exchange.end + wait)
        else:
            self._frontier.finish(
                key,
                time.time(),
                verdict.result,
                seen_at=exchange.end if verdict.seen else 0,
                redirected=verdict.onward is not None,
                target=verdict.onward.url if verdict.onward else "",
                cached=cached,
                followed=with_reach([], request),
                answered_login=request.own_login,
            )

    async def _keep(
        self, parcel: Parcel, record: UrlRecord, fetch: Fetch, exchange: Exchange
    ) -> tuple[Disposition, Cached | None]:
        """Stores a good response, unless the cache has its like. Gives the verdict, and the URL's copy."""
        request, sitemaps = record.request, self._frontier.sitemaps_for(record.request)
        response, partition = exchange.response, exchange.route.get(Topic.FETCHED, -1)
        found = await self._cache.compare_with_copy(record.cached, request, fetch, response)
        await self._still_ours()
        if isinstance(found, CopyGone):
            detail = "its 304 changes the headers of a copy that has just left the cache"
            return Disposition(Result.WAITING, "copy_gone", detail), None
        if isinstance(found, Unchanged):
            if follows_links(request) and not request.scheduled:
                _send_revisit(parcel, request, found.cached, sitemaps)
            return Disposition(Result.UNCHANGED, found.reason, seen=True), found.cached
        try:
            stored = await self._cache.store_changed(self._outbox, request, fetch, found, sitemaps, partition)
        except MessageError as error:
            return Disposition(Result.FAILED, "too_large_for_kafka", str(error)), None
        return Disposition(Result.FETCHED, seen=True), stored

    async def _ask_robots(self, visit: Visit, record: UrlRecord) -> None:
        origin, frontier = origin_of(record.request.url), self._frontier
        errand = Request(
            id=uuid.uuid4().hex,
            url=f"{origin}/robots.txt",
            at=time.time(),
            purpose=Purpose.ROBOTS,
            reply=origin,
            login=with_login_kept(frontier.state, record.request, time.time()).login,
        )
        exchange = await self._get(visit.host, errand, on_behalf_of=record.request)
        parcel = self._outbox.parcel()
        if onward := _follow(errand, exchange.response):
            frontier.state.put_robots(
                origin, RobotsRecord(due=time.time() + robots.REDIRECT_PATIENCE, awaited=True)
            )
            _send_admitted(parcel, onward.url, Admitted(requests=[onward]))
        elif frontier.learn_robots(
            visit.host, answer := robots.answer_of(origin, exchange.response, exchange.end)
        ):
            return
        elif robots.postpones(answer):
            trouble = robots.trouble_of(answer)
            frontier.manners.postpone(visit.host, trouble, exchange.end)
            detail = f"{trouble}; the host is left alone until its rules can be read"
            outcome = outcome_of(
                record.request,
                Result.WAITING,
                "robots_unavailable",
                detail,
                at=moment(exchange.start),
                key=errand.id,
            )
            parcel.send(Topic.OUTCOMES, outcome.url, outcome)
        else:
            await self._settle(visit, record, exchange, own=False)
        await parcel.delivered()

    async def _run_errand(self, visit: Visit, errand: Request) -> None:
        """Follows another origin's robots.txt redirect, here where this host's pace is kept."""
        own_origin = origin_of(errand.url) if target_of(errand.url) == "/robots.txt" else None
        known = self._frontier.state.robots(own_origin) if own_origin else None
        parcel, now = self._outbox.parcel(), time.time()
        if known and not known.awaited and known.due > now + robots.REDIRECT_PATIENCE:
            answer = RobotsAnswer(
                origin=errand.reply, at=known.due - robots.LIFE, status=known.status, body=known.body
            )
            _send_admitted(parcel, errand.reply, Admitted(robots=[answer]))
        elif onward := _follow(errand, (exchange := await self._get(visit.host, errand)).response):
            _send_admitted(parcel, onward.url, Admitted(requests=[onward]))
        else:
            answer = robots.answer_of(errand.reply, exchange.response, exchange.end)
            if own_origin and not 300 <= answer.status < 400:
                self._frontier.learn_robots(visit.host, replace(answer, origin=own_origin))
            _send_admitted(parcel, errand.reply, Admitted(robots=[answer]))
        await parcel.delivered()
        self._frontier.state.put_url(visit.key, None)


def _follow(errand: Request, response: Response) -> Request | None:
    """The next request, if robots.txt redirects somewhere that can be followed."""
    if not 300 <= response.status < 400 or len(errand.chain) >= robots.MAX_REDIRECTS:
        return None
    try:
        target = normalise(redirect_target(errand.url, response) or "")
    except UrlError:
        return None
    chain = [*errand.chain, errand.url]
    cookies = cookies_after(errand.cookies, errand.url, response)
    if chain.count(target) > bool(cookies):
        return None
    return replace(errand, url=target, chain=chain, cookies=cookies)


def _send_admitted(parcel: Parcel, url: str, admitted: Admitted) -> None:
    parcel.send(Topic.ADMITTED, domain_of(host_of(url)), admitted)


def _send_revisit(parcel: Parcel, request: Request, cached: Cached, sitemaps: list[str]) -> None:
    revisit = Revisit(request=replace(request, cookies=[]), copy=cached.copy, sitemaps=sitemaps)
    parcel.send(Topic.REVISITS, request.url, revisit)


def _forget_chain(parcel: Parcel, request: Request) -> None:
    for url in dict.fromkeys(request.chain):
        _send_admitted(parcel, url, Admitted(forget=[url]))


def _fetch_of(exchange: Exchange, attempt: int) -> Fetch:
    response = exchange.response
    return Fetch(
        id=uuid.uuid4().hex,
        at=moment(exchange.start),
        status=response.status,
        error=response.failure or "",
        bytes=response.received,
        latency_ms=max(0, round((exchange.end - exchange.start) * 1000)),
        attempt=attempt,
        content_type=response.header("content-type").partition(";")[0].strip().lower()[:100],
    )
