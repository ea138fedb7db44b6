"""Takes requests into one partition's queues, and makes the outcomes of those that end without a fetch."""

from collections.abc import Callable, Set
from dataclasses import dataclass
from hashlib import blake2b

from msgspec.structs import replace

from ....schemas.admitted import Admitted
from ....schemas.errors import MessageError
from ....schemas.messages import MAX_PRIORITY, Copy, Outcome, Purpose, Request, Result
from ....schemas.outcomes import moment, outcome_of
from ....schemas.policy.credential_scopes import with_credential
from ....schemas.policy.exemptions import Exemptions
from ....schemas.policy.jobs import JobOrders
from ....schemas.policy.rulebook import Rulebook, Ruling
from ....schemas.settings import DAY, Settings
from ....schemas.state.frontier import QuotaRecord, Step, UrlRecord
from ....schemas.urls import dedup_key, host_of
from ..jobs.backlog import JobReports
from ..jobs.cancelling import as_trusted, cancelled
from ..jobs.duplicates import answered_duplicate, duplicate_of, is_tallied
from ..jobs.keys import lane_key, lane_of
from . import dedup
from .floods import Floods
from .queued_rules import priority_of, ttl_of
from .state import State, size_of

_LATEST = 1e11  # seconds; indexes and dates can hold a few times this
_QUOTA_LIFE = 90 * DAY


@dataclass
class Intake:
    _settings: Settings
    _state: State
    _in_flight: Set[bytes]
    _floods: Floods
    _book: Rulebook
    _exemptions: Exemptions
    _orders: JobOrders
    _job_reports: JobReports

    def store(
        self, requests: list[Request], now: float, holds: Callable[[Copy], bool] = lambda copy: True
    ) -> tuple[list[Outcome], int]:
        """Returns the outcomes of the requests that are not queued, and the number of duplicate links with none.

        A request that ends here leaves no record, so a redelivery decides it again.
        """
        state, outcomes, arrivals, repeated_links = self._state, [], [], 0
        for arrived in requests:
            request = with_credential(self._settings.credential, arrived)
            job, main_key = lane_of(request), dedup.key_of(request)
            key = lane_key(job, main_key)
            shared = state.url(main_key) if job else None
            known = state.url(key)
            if job and known:
                known = as_trusted(known, self._orders.freed_at.get(job, 0))
            may_have_spare = dedup.needs_own_turn(request) or (known and request.is_submitted)
            if may_have_spare and state.url(dedup.spare_key_of(request)):
                continue  # a redelivery
            if request.purpose is Purpose.ASSET and known and known.cached and not holds(known.cached.copy):
                known = replace(known, seen_at=0, cached=None)
            ruling = self._book.ruling(request) if self._book.rules else Ruling(request.url)
            record, duplicate, waits = dedup.consider(
                known,
                request,
                now=now,
                ttl=ttl_of(ruling, self._settings.dedup.ttl),
                order=state.next_order(),
                in_flight=key in self._in_flight,
                is_exempt=self._exemptions.covers,
                shared=shared,
            )
            if job and (record or duplicate) and (refusal := self._refusal(request, job)):
                if known and is_tallied(request):  # The outcome would take the place of the job's page.
                    repeated_links += 1
                else:
                    outcomes.append(refusal)
                continue
            writes = {key: record} if record else {}
            for_robots = request.purpose is Purpose.ROBOTS
            if duplicate == "queued" and known and dedup.needs_own_turn(request) and not for_robots:
                # It is queued after the other requests for the URL, since their response may serve it too.
                last = replace(request, priority=min(request.priority, known.request.priority))
                spare = UrlRecord(request=last, step=Step.QUEUED, order=state.next_order(), arrived=now)
                writes, duplicate = {dedup.spare_key_of(request): spare}, ""
            elif waits:
                waiter = dedup.to_share(None, request, state.next_order(), now)
                waiter.leader, waiter.was_queued = key, duplicate == "queued"
                writes[dedup.spare_key_of(request)] = waiter
            if any(size_of(each) > largest_record(self._settings) for each in writes.values()):
                outcomes.append(too_large(request, "its record in the queue", now))
                continue
            for each_key, each in writes.items():
                each.priority = priority_of(each.request, ruling)
                state.put_url(each_key, each)
            is_new = record and record.step is Step.QUEUED and (known is None or known.step is Step.DONE)
            if is_new and request.purpose is not Purpose.ASSET:
                arrivals.append(request)
            if not (duplicate and known) or for_robots:
                continue
            if is_tallied(request):
                repeated_links += 1
            elif duplicate == "queued":
                outcomes.append(duplicate_of(request, duplicate, shared or known, ruling))
            elif not waits:
                outcomes.append(answered_duplicate(request, duplicate, shared or known, ruling))
        self._floods.note(arrivals, now)
        return outcomes, repeated_links

    def _refusal(self, request: Request, job: str) -> Outcome | None:
        if job in self._orders.cancelled:
            return cancelled(request)
        if self._job_reports.make_room(job):
            return None
        detail = "too many jobs are unfinished: give fewer names, or raise kafka.max_message_bytes"
        return outcome_of(request, Result.DROPPED, "too_many_jobs", detail, at=moment(request.at))


def largest_record(settings: Settings) -> int:
    """A record must fit in a message even after it has grown, or the log could never be written again."""
    return settings.kafka.max_message_bytes * 3 // 4


def count_pages(state: State, requests: list[Request], now: float) -> tuple[list[Request], list[Outcome]]:
    """Counts links against their walk's `max_pages`. All pass through its seed's partition, so the count is exact.

    Returns those that may go on, and an outcome for each URL that is refused for the first time.
    """
    passed, outcomes = [], []
    for request in requests:
        walk, url = request.walk, dedup_key(request.url)
        # No link inherits `force` or `refresh`, so the operator has resent this one. Its own links are counted.
        if walk is None or url == dedup_key(request.seed) or request.ignores_seen:
            passed.append(request)
            continue
        name = _quota_name(walk.id, url)
        if (decision := state.quota(name)) is None:
            total = state.quota(_quota_name(walk.id, ""))
            spent = total.spent if total else 1  # the seed
            if spent < walk.max_pages:  # The total is written first, so a crash cannot exceed the cap.
                state.put_quota(_quota_name(walk.id, ""), QuotaRecord(due=now + _QUOTA_LIFE, spent=spent + 1))
            decision = QuotaRecord(
                due=now + _QUOTA_LIFE, refused="" if spent < walk.max_pages else request.id
            )
            state.put_quota(name, decision)
        if not decision.refused:
            passed.append(request)
        elif decision.refused == request.id and not request.replayed:
            detail = f"{request.seed} has reached its cap of {walk.max_pages:,} pages"
            outcomes.append(outcome_of(request, Result.DROPPED, "max_pages", detail, at=moment(request.at)))
    return passed, outcomes


def _quota_name(walk: str, url: str) -> bytes:
    return blake2b(f"{walk} {url}".encode(), digest_size=16).digest()


def check(admitted: Admitted) -> None:
    """Refuses what could not be indexed or visited. Once in the log, it would stop every later owner too."""
    urls = [answer.origin for answer in admitted.robots]
    urls += [each.url for each in admitted.rendered]
    times = [answer.at for answer in admitted.robots]
    for request in (*admitted.requests, *admitted.uncounted):
        if abs(request.priority) > MAX_PRIORITY:
            raise MessageError(f"priority {request.priority} is beyond ±{MAX_PRIORITY:,}")
        if "\0" in request.job:
            raise MessageError(f"{request.job[:200]!r} is no name for a job")
        urls += [request.url, *request.chain]
        times += [request.at, request.ttl or 0, request.since, request.recrawl or 0]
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
