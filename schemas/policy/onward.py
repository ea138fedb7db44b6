"""A request as a new message for `urls`: after a redirect, or for another crawl."""

from typing import Any

from ..messages import Lineage, Request, Submission

_INHERITED = [name for name in Lineage.__struct_fields__ if name not in ("id", "submitted", "probe")]


def onward(request: Request, url: str, **changes: Any) -> Submission:
    """`changes` are fields of its lineage."""
    inherited: dict[str, Any] = {name: getattr(request, name) for name in _INHERITED}
    inherited["probe"] = request.probe and "id" in changes  # without an id, it starts a separate request
    return Submission(
        url=url,
        priority=request.priority,
        depth=request.depth,
        force=request.force,
        refresh=request.refresh,
        ttl=request.ttl,
        meta=request.meta,
        recrawl=request.recrawl,
        tidecrawl=Lineage(submitted=request.submitted_url, **inherited | changes),
    )
