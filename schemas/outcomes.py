"""Builds outcomes, with ids that make a redelivered one count once."""

from datetime import UTC, datetime

import msgspec

from .messages import Fetch, Outcome, Purpose, Request, Result
from .onward import onward
from .rules import LOSSLESS
from .urls import host_of, site_of
from .walks import follows_links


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
    host = host_of(request.url)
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
        reply=request.reply if request.purpose is Purpose.IMAGE else "",
        rules=request.rules,
        unstripped_url=request.unstripped,
        again=_again(request, result)
        if result is Result.FAILED or not LOSSLESS.issuperset(request.rules)
        else "",
    )


def _again(request: Request, result: Result) -> str:
    """Without its walk, a link that is sent again would be a seed, with a scope of its own."""
    unusual = request.force or request.ttl is not None or request.recrawl is not None
    if not (unusual or follows_links(request) or request.purpose is not Purpose.PAGE):
        return ""
    # A failure is tried from the start of its redirects, which may lead elsewhere by then.
    url = request.chain[0] if request.chain and result is Result.FAILED else request.unstripped or request.url
    line = onward(request, url, chain=[], cookies=[], replayed=False)
    return msgspec.json.encode(line).decode()
