"""What a duplicate is given of its URL's last answer. Pure."""

from msgspec.structs import replace

from ....schemas.messages import Answer, Outcome, Request, Result
from ....schemas.outcomes import moment, outcome_of
from ....schemas.policy.rulebook import Ruling
from ....schemas.policy.rules import LOSSLESS
from ....schemas.state.frontier import Failed, UrlRecord
from .keys import is_owed_ending, lane_of

_NO_REASON = Answer(
    outcome=Result.FAILED,
    reason="earlier_failure",
    detail="it failed under a release that kept no reason; --refresh asks for it again",
)


def failed(request: Request, outcome: Outcome, now: float, status: int = 0, target: str = "") -> Failed:
    """What a URL's record keeps of the outcome of a request that has failed."""
    answer = Answer(
        outcome=outcome.outcome, reason=outcome.reason, detail=outcome.detail[:500], status=status
    )
    return Failed(at=now, answer=answer, login=request.identity, target=target)


def is_given(shared: UrlRecord, own: UrlRecord | None) -> bool:
    """Whether a job, whose record of the URL is `own`, has had the URL's present answer."""
    return own is not None and 0 < own.seen_at == shared.seen_at


def as_known_to(shared: UrlRecord, own: UrlRecord | None, request: Request) -> UrlRecord:
    """The URL's answer, with how far the request's job has followed it."""
    if shared.failure and not shared.seen_at:  # The copy or the target is that of an older answer.
        return replace(shared, cached=None, target=shared.failure.target, followed=[])
    if not lane_of(request):
        return shared
    if own and is_given(shared, own):
        return replace(shared, followed=own.followed, early_walks=own.early_walks)
    return replace(shared, followed=[], early_walks=[])


def answer_of(known: UrlRecord) -> Answer | None:
    """None for a redirect, which is followed instead."""
    if known.target:
        return None
    if known.failure:
        return known.failure.answer
    return Answer(copy=known.cached.copy, status=known.cached.status) if known.cached else _NO_REASON


def is_tallied(request: Request) -> bool:
    """A duplicate link gets no outcome, unless a stage awaits its reply or a rule that can be undone changed it."""
    return bool(request.parent) and not request.reply and LOSSLESS.issuperset(request.rules)


def duplicate_of(request: Request, reason: str, known: UrlRecord, ruling: Ruling) -> Outcome:
    """Every outcome of one request as a duplicate has the same id and time, so it counts once."""
    if reason == "queued":
        detail = "it was already waiting to be fetched"
    elif not known.seen_at:
        detail = "another request for it ended while it waited"
    else:
        detail = f"it was fetched at {moment(known.seen_at):%Y-%m-%d %H:%M:%S} UTC; "
        if reason == "cached":
            detail += "its links were followed again"
        else:
            detail += "--refresh asks for it again"
            detail += f" (the rule {ruling.ttl.id} sets its time to live)" if ruling.ttl else ""
    outcome = outcome_of(request, Result.DUPLICATE, reason, detail, at=moment(request.at))
    if outcome.reply:
        outcome.copy = known.cached.copy if known.cached else None
        outcome.final_url = known.target or request.url
    return outcome


def answered_duplicate(request: Request, reason: str, known: UrlRecord, ruling: Ruling) -> Outcome:
    outcome = duplicate_of(request, reason, known, ruling)
    if is_owed_ending(request):
        outcome.answer = answer_of(known)
    return outcome
