"""A request as a new message for `urls`: after a redirect, or for another crawl."""

from typing import Any

import msgspec
from msgspec.structs import replace

from ..messages import Lineage, Request, Submission

_INHERITED = [name for name in Lineage.__struct_fields__ if name not in ("id", "submitted")]


def onward(request: Request, url: str, **changes: Any) -> Submission:
    """`changes` are fields of its lineage."""
    inherited: dict[str, Any] = {name: getattr(request, name) for name in _INHERITED}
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


def anew(again: str, plain: Submission, id: str = "") -> Submission:
    """An outcome's URL as a new request: from its `again` if it has one, else `plain`."""
    try:
        line = msgspec.json.decode(again, type=Submission) if again else plain
    except msgspec.MsgspecError:
        line = plain
    lineage = replace(line.tidecrawl, id=id) if line.tidecrawl else None
    return replace(line, force=line.force or plain.force, tidecrawl=lineage)
