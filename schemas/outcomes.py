"""Builds outcomes, with ids that make a redelivered one count once."""

from datetime import UTC, datetime

import msgspec

from .messages import Fetch, Outcome, Purpose, Request, Result
from .policy.resubmission import onward, submitted_with
from .policy.rules import LOSSLESS
from .urls import host_of, site_of


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def outcome_of(
    request: Request,
    result: Result,
    reason: str = "",
    detail: str = "",
    *,
    at: datetime,
    fetch: Fetch | None = None,
    final_url: str = "",
    key: str = "",
) -> Outcome:
    """`key` tells apart outcomes of one kind that a request can have more than once without a fetch."""
    # An asset is never resent, and its call may hold secrets.
    host, extras = host_of(request.url), "" if request.purpose is Purpose.ASSET else submitted_with(request)
    is_often_resent = result is Result.FAILED or not LOSSLESS.issuperset(request.rules)
    return Outcome(
        id=fetch.id if fetch else f"{request.id}:{result}{key and ':'}{key}",
        at=at,
        request_id=request.id,
        url=request.url,
        submitted_url=request.submitted_url,
        final_url=final_url or request.url,
        host=host,
        site=site_of(host),
        outcome=result,
        reason=reason,
        detail=detail,
        purpose=request.purpose,
        priority=request.priority,
        depth=request.depth,
        meta=request.meta,
        fetch=fetch,
        reply=request.reply if request.is_awaited else "",
        probe=request.probe,
        job=request.job,
        is_submitted=request.is_submitted,
        ignored_fields=request.ignored_fields,
        rules=request.rules,
        unstripped_url=request.unstripped,
        rules_as_of=request.rules_as_of,
        again=_again(request, result) if is_often_resent and (extras or request.depth) else "",
        submitted_with=extras if request.purpose is Purpose.PAGE and not is_often_resent else "",
    )


def _again(request: Request, result: Result) -> str:
    """A whole line for `urls`. It repeats the URL and its `meta`, which is too much for every outcome."""
    # A failure is tried from the start of its redirects, which may lead elsewhere by then.
    url = request.chain[0] if request.chain and result is Result.FAILED else request.unstripped or request.url
    line = onward(request, url, chain=[], cookies=[], replayed=False)
    return msgspec.json.encode(line).decode()
