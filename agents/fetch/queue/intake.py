"""Takes requests into one partition's queues, and words the outcomes of those that end without a fetch."""

from msgspec.structs import replace

from ....schemas.errors import MessageError
from ....schemas.messages import MAX_PRIORITY, Admitted, Outcome, Purpose, Request, Result
from ....schemas.outcomes import moment, outcome_of
from ....schemas.policy.exemptions import Exemptions
from ....schemas.policy.rulebook import Rulebook, Ruling
from ....schemas.policy.rules import LOSSLESS
from ....schemas.settings import Settings
from ....schemas.state.frontier import Step, UrlRecord
from ....schemas.urls import host_of
from . import dedup
from .floods import Floods
from .queued_rules import priority_of, ttl_of
from .state import State, size_of

_LATEST = 1e11  # seconds; indexes and dates have room for a few times this


class Intake:
    def __init__(
        self,
        settings: Settings,
        state: State,
        in_flight: set[bytes],
        floods: Floods,
        book: Rulebook,
        exemptions: Exemptions,
    ) -> None:
        # A record must fit in a message even after it has grown, or the log could never be written again.
        self.room = settings.kafka.max_message_bytes * 3 // 4
        self._ttl = settings.dedup.ttl
        self._state = state
        self._in_flight = in_flight
        self._floods = floods
        self._book = book
        self._exemptions = exemptions
        self.repeated_links = 0  # duplicates with no outcome, for the caller to take

    def store(self, requests: list[Request], now: float) -> list[Outcome]:
        state, outcomes, arrivals = self._state, [], []
        for request in requests:
            if dedup.needs_own_turn(request) and state.url(dedup.spare_key_of(request)):
                continue  # a redelivery
            key = dedup.key_of(request)
            known = state.url(key)
            ruling = self._book.ruling(request) if self._book.rules else Ruling(request.url)
            record, duplicate = dedup.consider(
                known,
                request,
                now=now,
                ttl=ttl_of(ruling, self._ttl),
                order=state.next_order(),
                in_flight=key in self._in_flight,
                is_exempt=self._exemptions.covers,
            )
            if (
                duplicate == "queued"
                and dedup.needs_own_turn(request)
                and known
                and request.purpose is not Purpose.ROBOTS
            ):
                # It queues after the others, whose answer may do.
                key, duplicate = dedup.spare_key_of(request), ""
                last = replace(request, priority=min(request.priority, known.request.priority))
                record = UrlRecord(request=last, step=Step.QUEUED, order=state.next_order())
            if record and size_of(record) > self.room:
                outcomes.append(too_large(request, "its record in the queue", now))
                continue
            if record:
                record.priority = priority_of(record.request, ruling)
                state.put_url(key, record)
                if known is None or known.step is Step.DONE:
                    arrivals.append(request)
            if duplicate and known and request.purpose is not Purpose.ROBOTS:
                if outcome := duplicate_of(request, duplicate, known, ruling):
                    outcomes.append(outcome)
                else:
                    self.repeated_links += 1
        self._floods.note(arrivals, now)
        return outcomes


def check(admitted: Admitted) -> None:
    """Refuses what could not be indexed or visited. Once in the log, it would stop every later owner too."""
    urls = [answer.origin for answer in admitted.robots]
    times = [answer.at for answer in admitted.robots]
    for request in (*admitted.requests, *admitted.uncounted):
        if abs(request.priority) > MAX_PRIORITY:
            raise MessageError(f"priority {request.priority} is beyond ±{MAX_PRIORITY:,}")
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


def duplicate_of(request: Request, reason: str, known: UrlRecord, ruling: Ruling) -> Outcome | None:
    """None for a link, unless a rule that may be undone has changed it."""
    if request.parent and LOSSLESS.issuperset(request.rules):
        return None
    if reason == "seen":
        detail = (
            f"it was fetched at {moment(known.seen_at):%Y-%m-%d %H:%M:%S} UTC; --refresh asks for it again"
        )
        detail += f" (the rule {ruling.ttl.id} sets its time to live)" if ruling.ttl else ""
    elif reason == "cached":
        detail = (
            f"it was fetched at {moment(known.seen_at):%Y-%m-%d %H:%M:%S} UTC; its links were followed again"
        )
    else:
        detail = "it was already waiting to be fetched"
    outcome = outcome_of(request, Result.DUPLICATE, reason, detail, at=moment(request.at))
    if outcome.reply:
        outcome.copy, outcome.final_url = (
            known.cached.copy if known.cached else None,
            known.target or request.url,
        )
    return outcome
