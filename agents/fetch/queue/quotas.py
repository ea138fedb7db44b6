"""Counts a walk's URLs against its `max_pages`. All pass through its seed's partition, so the count is exact."""

from hashlib import blake2b

from ....schemas.messages import Outcome, Request, Result
from ....schemas.outcomes import moment, outcome_of
from ....schemas.settings import DAY
from ....schemas.state.frontier import QuotaRecord
from ....schemas.urls import dedup_key
from .state import State

_LIFE = 90 * DAY


def count(state: State, requests: list[Request], now: float) -> tuple[list[Request], list[Outcome]]:
    """Gives those that may go on, and an outcome for each URL that is refused for the first time."""
    passed, outcomes = [], []
    for request in requests:
        walk, url = request.walk, dedup_key(request.url)
        # No link inherits `force` or `refresh`, so the operator has resent this one. Its own links are counted.
        if walk is None or url == dedup_key(request.seed) or request.ignores_seen:
            passed.append(request)
            continue
        name = _name(walk.id, url)
        if (decision := state.quota(name)) is None:
            total = state.quota(_name(walk.id, ""))
            spent = total.spent if total else 1  # the seed
            if spent < walk.max_pages:  # written first, so that a crash errs towards fewer
                state.put_quota(_name(walk.id, ""), QuotaRecord(due=now + _LIFE, spent=spent + 1))
            decision = QuotaRecord(due=now + _LIFE, refused="" if spent < walk.max_pages else request.id)
            state.put_quota(name, decision)
        if not decision.refused:
            passed.append(request)
        elif decision.refused == request.id and not request.replayed:
            detail = f"{request.seed} has reached its cap of {walk.max_pages:,} pages"
            outcomes.append(outcome_of(request, Result.DROPPED, "max_pages", detail, at=moment(request.at)))
    return passed, outcomes


def _name(walk: str, url: str) -> bytes:
    return blake2b(f"{walk} {url}".encode(), digest_size=16).digest()
