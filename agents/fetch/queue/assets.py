"""How the frontier treats what a page in the browser asks for: its scripts, style sheets and data. Pure."""

import re
from hashlib import blake2b

from ....schemas.messages import Call, Outcome, Purpose, Request, Result
from ....schemas.outcomes import moment, outcome_of
from ....schemas.policy.calls import is_post, parent_site
from ....schemas.policy.exemptions import server_of
from ....schemas.urls import try_normalise
from .skips import Skip

TRIES = 2
RETRY_DELAY = 1.0
LONGEST_WAIT = 1800.0  # seconds; its page has been given up long before

# These differ from page to page, or from request to request, and do not choose the answer.
_INCIDENTAL = re.compile(
    r"referer|baggage|priority|newrelic|trace(parent|state)|sentry-trace|b3|x-(b3|datadog)-.*|x-amzn-trace-id"
    r"|(x-)?(request|correlation)-id"
)


def key_of(request: Request) -> bytes:
    """As in a browser's cache, one site's pages never get what was fetched for another's."""
    call, parent = request.call or Call(), try_normalise(request.parent)
    headers = sorted(pair for pair in call.headers.items() if not _INCIDENTAL.fullmatch(pair[0]))
    # What the address guard lets a server's own pages have must not reach other pages through the cache.
    is_own = bool(parent) and all(
        server_of(url) == server_of(parent) for url in (request.url, *request.chain)
    )
    asked = (parent_site(request), is_own, request.identity, request.url, call.method, headers, call.body)
    return blake2b(repr(asked).encode(), digest_size=16, person=b"asset").digest()


def tries_of(request: Request, usual: int) -> int:
    """A POST that failed may still have had its effect, so it is never repeated."""
    if request.purpose is not Purpose.ASSET:
        return usual
    return 1 if is_post(request) else min(usual, TRIES)


def given_up(key: bytes, request: Request, wait: Skip | float | None, reason: str, now: float) -> Skip | None:
    """Ends an asset that would be set aside, or wait for too long. `reason` is that of its host's wait."""
    if isinstance(wait, Skip) and wait.outcome:
        if not wait.until:
            return wait
        reason = wait.outcome.detail
    elif (wait if isinstance(wait, float) else now) <= request.at + LONGEST_WAIT:
        return None
    detail = f"its page cannot wait for it{reason and ': '}{reason}"
    return Skip(
        key, request, outcome_of(request, Result.DROPPED, "asset_late", detail, at=moment(request.at))
    )


def shared_outcomes(
    request: Request, outcome: Outcome, behind: list[Request], sent_at: float
) -> list[Outcome]:
    """For the askers that waited behind this request, so that they need no turn of their own."""
    if request.purpose is not Purpose.ASSET or outcome.outcome is Result.WAITING:
        return []
    if outcome.outcome is Result.REDIRECTED and is_post(request):
        return []  # A target alone does not say with which method to go on.
    outcomes = []
    for other in behind:
        if other.ignores_seen or other.since > sent_at or other.cookies or other.url in other.chain:
            continue
        if outcome.outcome is Result.FAILED:
            shared = outcome_of(other, Result.FAILED, outcome.reason, outcome.detail, at=outcome.at)
        else:
            detail = "it was fetched for another page"
            shared = outcome_of(other, Result.DUPLICATE, "seen", detail, at=moment(other.at))
        shared.copy, shared.final_url = outcome.copy, outcome.final_url
        outcomes.append(shared)
    return outcomes
