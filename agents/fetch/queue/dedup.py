"""What becomes of a request, given the record of its URL. Pure."""

from collections.abc import Callable, Set
from hashlib import blake2b
from typing import NamedTuple

from msgspec.structs import replace

from ....schemas.messages import Purpose, Request
from ....schemas.settings import DAY
from ....schemas.state.frontier import Step, UrlRecord
from ....schemas.urls import dedup_key, fingerprint
from ..jobs.duplicates import as_known_to, is_given
from ..jobs.keys import is_owed_ending, lane_of
from . import assets
from .followed_links import covers, goes_further, reach_of
from .recrawl import changes_schedule

_EARLIER_IDS = 24
_MOST_BEHIND = 16
_SHORTEST_MEMORY = 60.0
_WALK_FIELDS = ("depth", "seed", "scope", "parent", "hops", "walk", "trail", "next_page")


class Decision(NamedTuple):
    record: UrlRecord | None  # to be stored, if it has changed
    duplicate: str = ""  # `seen` or `queued`, if it is not queued in that record
    waits: bool = False  # it needs a record of its own, to share the answer from there


def key_of(request: Request) -> bytes:
    if request.purpose is Purpose.ROBOTS:
        name = f"{request.reply} {len(request.chain)} {request.url}"
        return blake2b(name.encode(), digest_size=16, person=b"robots").digest()
    if request.purpose is Purpose.API and request.reply:  # Each asker needs its own reply.
        return blake2b(f"{request.reply} {request.url}".encode(), digest_size=16, person=b"api").digest()
    if request.is_embedded and request.identity and request.purpose is not Purpose.ASSET:
        return blake2b(
            f"{request.identity} {request.url}".encode(), digest_size=16, person=b"private"
        ).digest()
    return assets.key_of(request) if request.purpose is Purpose.ASSET else fingerprint(request.url)


def needs_own_turn(request: Request) -> bool:
    """A request is not merged with another if it follows a redirect with cookies, or if a stage waits for its reply."""
    return _has_cookies(request) or request.is_awaited


def _has_cookies(request: Request) -> bool:
    """With credentials, a redirect's cookies are in their session, and not in the request."""
    return bool(request.cookies or (request.chain and request.identity))


def spare_key_of(request: Request) -> bytes:
    """The key of a separate record, for a waiter, or for such a request when its URL's `behind` list is full."""
    return blake2b(f"{request.id} {request.url}".encode(), digest_size=16, person=b"spare").digest()


def _comes_back(request: Request) -> bool:
    """Whether it is a redirect to a URL that is already in its chain, as when a server checks a cookie."""
    return bool(request.chain) and dedup_key(request.url) in map(dedup_key, request.chain)


def ttl_of(request: Request, ttl: float) -> float:
    return ttl if request.ttl is None else request.ttl


def needs_login(record: UrlRecord, request: Request) -> bool:
    """Whether the request's credentials may get a new answer: the last request had none, or others that failed."""
    login = request.identity
    if request.is_embedded and record.answered_login and not login:
        return True  # A stranger's page must not be given what was fetched with credentials.
    return bool(login) and login != record.answered_login and not (record.answered_login and record.cached)


def _suits(record: UrlRecord, request: Request) -> bool:
    """Whether the record's final answer would do for the request, if it is new enough."""
    if _comes_back(request) and (record.redirected or _has_cookies(request) or request.is_embedded):
        return False
    if _has_cookies(request) and record.redirected:
        return False  # with this chain's cookies it may lead somewhere else
    if record.seen_at < request.since or needs_login(record, request):
        return False
    if record.failure and record.failure.login != request.identity and is_owed_ending(request):
        return False
    # A copy of another purpose has not been read as a page.
    return not (
        record.cached and request.purpose is Purpose.PAGE and record.cached.purpose is not Purpose.PAGE
    )


def is_seen(record: UrlRecord, request: Request, now: float, ttl: float) -> bool:
    if request.ignores_seen or not record.seen_at or not _suits(record, request):
        return False
    if record.schedule and request.parent and request.purpose is Purpose.PAGE:
        return True  # its own interval says when, not the links to it
    return now < record.seen_at + ttl_of(request, ttl_of(record.request, ttl))


def came_since(record: UrlRecord, request: Request, arrived: float) -> bool:
    """Whether the URL has had an answer since the request arrived. That serves it even if it is not kept as seen."""
    if needs_own_turn(request):
        return False
    if failure := record.failure:
        return failure.at > arrived and failure.login == request.identity
    if not record.seen_at or not _suits(record, request):
        return False
    if not request.ignores_seen:
        return record.seen_at > arrived
    stored_at = record.cached.copy.at.timestamp() if record.cached else 0
    return (stored_at if request.force and record.cached else max(stored_at, record.forced_at)) > arrived


def has_taken(record: UrlRecord, request: Request) -> bool:
    """Whether the record holds the request, or has delivered its ending."""
    if request.id == record.request.id or request.id in record.earlier:
        return True
    return any(request.id == other.id for other in record.behind)


def _is_unasked(record: UrlRecord | None) -> bool:
    return record is None or (record.step is Step.DONE and not (record.seen_at or record.cached))


def consider(
    record: UrlRecord | None,
    request: Request,
    *,
    now: float,
    ttl: float,
    order: int,
    in_flight: bool,
    is_exempt: Callable[[Request], bool] = lambda request: False,
    shared: UrlRecord | None = None,
) -> Decision:
    """For a job's request, `record` is the job's own and `shared` is the URL's main record."""
    if record is None and shared is None:
        return Decision(_queued(UrlRecord(request=request, step=Step.QUEUED, order=order), request, order, 0))
    if request.replayed:
        is_new = _is_unasked(record) and _is_unasked(shared)
        return Decision(queued_anew(record, request, order, now) if is_new else None)
    if record and has_taken(record, request):
        return Decision(None)
    if record and record.step is not Step.DONE:
        return _join_queued(record, request, in_flight, is_exempt)
    job = lane_of(request)
    shared = shared if job else record
    if shared is None or not is_seen(shared, request, now, ttl):
        return Decision(queued_anew(record, request, order, now))
    known = as_known_to(shared, record, request)
    if (
        (job and not is_given(shared, record))
        or goes_further(known, request)
        or changes_schedule(known, request)
    ):
        return Decision(to_share(record, request, order, now))
    return Decision(None, "seen", waits=bool(known.target) and request.is_submitted)


def _join_queued(
    record: UrlRecord, request: Request, in_flight: bool, is_exempt: Callable[[Request], bool]
) -> Decision:
    can_wait_behind = len(record.behind) < _MOST_BEHIND
    forced_again = (
        request.ignores_seen
        and in_flight
        and not any(other.force or (other.refresh and not request.force) for other in record.behind)
    )
    # Duplicates follow a redirect back without its cookies, and share the answer of the one that has them.
    comes_back = _comes_back(request) and (
        needs_own_turn(request) or not any(map(_comes_back, (record.request, *record.behind)))
    )
    if forced_again or ((comes_back or needs_own_turn(request)) and can_wait_behind):
        return Decision(replace(record, behind=[*record.behind, request]))
    joined = _joined(record.request, request)
    served: tuple[Request, ...] = (record.request if in_flight else joined, *record.behind)
    if is_exempt(request):  # the address guard may refuse the others
        served = tuple(filter(is_exempt, served))
    is_served = any(_serves(other, request) for other in served)
    if can_wait_behind and not is_served:
        return Decision(replace(record, behind=[*record.behind, request]))
    waits = request.is_submitted or (bool(request.job) and not is_served)
    # A waiter's own record recognises a redelivery. If this one did, a crash between the two writes would lose it.
    if request.ignores_seen and not waits and not needs_own_turn(request):
        return Decision(_remember(replace(record, request=joined), request), "queued")
    return Decision(replace(record, request=joined) if joined != record.request else None, "queued", waits)


def _joined(waiting: Request, request: Request) -> Request:
    """Merges a new request into the waiting one: the higher priority, the greater depth, and any force."""
    joined = replace(
        waiting,
        priority=max(waiting.priority, request.priority),
        force=waiting.force or request.force,
        refresh=waiting.refresh or request.refresh,
        since=max(waiting.since, request.since),
        recrawl=request.recrawl if waiting.recrawl is None else waiting.recrawl,
    )
    if request.depth <= waiting.depth or bool(request.parent) != bool(waiting.parent):
        return joined
    if request.login != waiting.login:  # A login serves its own walk alone.
        return joined
    deeper = replace(joined, **{name: getattr(request, name) for name in _WALK_FIELDS})
    return deeper if covers(reach_of(deeper), reach_of(waiting)) else joined


def _serves(other: Request, request: Request) -> bool:
    """Whether fetching for `other` does all that `request` asks for."""
    if request.purpose is Purpose.PAGE and other.purpose is not Purpose.PAGE:
        return False
    if request.identity and request.identity != other.identity:
        return False
    return covers(reach_of(other), reach_of(request)) and request.recrawl in (None, other.recrawl)


def queued_anew(record: UrlRecord | None, request: Request, order: int, now: float) -> UrlRecord:
    """Queues a finished URL. A main record's `seen_at` is cleared, or the request could be skipped as seen."""
    queued = replace(to_share(record, request, order, now), step=Step.QUEUED)
    return queued if lane_of(request) else replace(queued, seen_at=0)


def to_share(record: UrlRecord | None, request: Request, order: int, now: float) -> UrlRecord:
    """Gives a finished record to a request that is likely to need no fetch."""
    record = (
        _remember(record, record.request) if record else UrlRecord(request=request, step=Step.DONE, order=0)
    )
    return replace(_queued(record, request, order, now), step=Step.SHARING)


def answered_for(record: UrlRecord, request: Request) -> UrlRecord:
    """A finished main record, once a request that was queued in another record has had the URL's answer."""
    return replace(record if record.request.job else _remember(record, record.request), request=request)


def finish(record: UrlRecord, *, now: float, ttl: float, order: int, retention: float = 0) -> UrlRecord:
    """The record once its request has ended: done, or queued for the next request behind it.

    A record with a copy is kept for the cache's `retention`, for the sake of its validators.
    """
    if record.behind:
        request, rest = record.behind[0], _remember(replace(record, behind=record.behind[1:]), record.request)
        return _queued(
            rest, request, order, now if request.ignores_seen or _comes_back(request) else record.arrived
        )
    # A record that is not seen is kept only to recognise a redelivery.
    until = record.seen_at + ttl_of(record.request, ttl) if record.seen_at else now + DAY
    if record.cached:
        until = max(until, record.cached.copy.at.timestamp() + retention)
    request = replace(record.request, cookies=[])
    return replace(record, request=request, step=Step.DONE, due=max(until, now + _SHORTEST_MEMORY))


def without_served(record: UrlRecord, ids: Set[str]) -> UrlRecord:
    """The record without the requests behind it that have shared its answer."""
    for request in record.behind:
        if request.id in ids:
            record = _remember(record, request)
    return replace(record, behind=[request for request in record.behind if request.id not in ids])


def _queued(record: UrlRecord, request: Request, order: int, arrived: float) -> UrlRecord:
    # A redirect goes ahead of others of its priority: its cookies and tokens are fresh only now.
    return replace(
        record,
        request=request,
        step=Step.QUEUED,
        order=order >> bool(request.chain),
        due=0,
        tries=0,
        held=False,
        excused=0,
        arrived=arrived,
        was_queued=False,
    )


def _remember(record: UrlRecord, request: Request) -> UrlRecord:
    return replace(record, earlier=[*record.earlier[1 - _EARLIER_IDS :], request.id])
