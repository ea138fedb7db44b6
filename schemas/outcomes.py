"""Builds outcomes, with ids that make a redelivered one count once."""

from datetime import UTC, datetime

from .messages import Fetch, Outcome, Request, Result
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
        rules=request.rules,
        unstripped_url=request.unstripped,
    )
