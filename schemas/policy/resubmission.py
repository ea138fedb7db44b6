"""Turns an outcome or a request back into a submission, with all that its URL was submitted with.

Without its scope, walk and parent, a link that is sent again would be a seed, and would start a crawl of its own.
"""

from typing import Any

import msgspec
from msgspec.structs import replace

from ..messages import Lineage, Purpose, Request, Submission

# The rest of a lineage is in an outcome's own fields, or belongs to one attempt and not to the submission.
_LASTING = [
    name
    for name in Lineage.__struct_fields__
    if name not in ("id", "purpose", "submitted", "chain", "cookies", "replayed", "probe", "internal")
]
_encode = msgspec.json.Encoder().encode
_INHERITED = [name for name in Lineage.__struct_fields__ if name not in ("id", "submitted", "probe")]


class Asked(msgspec.Struct, kw_only=True):
    """The fields of an outcome, or of its row, that say how its URL was asked for."""

    submitted_url: str
    priority: int
    depth: int
    meta: dict[str, str]
    again: str = ""
    submitted_with: str = ""


def submitted_with(request: Request) -> str:
    """As JSON, the fields of a request's submission that an outcome has no field for. Empty for a plain URL."""
    fields: dict[str, Any] = {}
    if request.force:
        fields["force"] = True
    if request.refresh:
        fields["refresh"] = True
    if request.ttl is not None:
        fields["ttl"] = request.ttl
    if request.recrawl is not None:
        fields["recrawl"] = request.recrawl
    if request.job:
        fields["job"] = request.job
    lineage = {name: value for name in _LASTING if (value := getattr(request, name))}
    if request.purpose is not Purpose.PAGE:
        lineage["purpose"] = request.purpose
    if lineage:
        fields["tidecrawl"] = lineage
    return _encode(fields).decode() if fields else ""


def resubmission(asked: Asked, url: str, *, id: str = "", probe: bool = False) -> Submission:
    """A new request for `url`. With an `id`, sending it twice counts once."""
    try:
        kept = msgspec.json.decode(asked.again or asked.submitted_with or "{}", type=dict[str, Any])
        line = msgspec.convert(kept | {"url": url}, Submission)
    except msgspec.MsgspecError:  # anyone may have written the outcome, and its URL is still worth fetching
        line = Submission(url=url)
    # It always has a lineage, so that forcing a seed does not force every page of its walk as well.
    lineage = replace(line.tidecrawl or Lineage(), id=id, probe=probe, submitted=asked.submitted_url)
    return replace(line, priority=asked.priority, depth=asked.depth, meta=asked.meta, tidecrawl=lineage)


def onward(request: Request, url: str, **changes: Any) -> Submission:
    """The request as a new line for `urls`, as after a redirect. `changes` are fields of its lineage."""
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
        job=request.job,
        recrawl=request.recrawl,
        tidecrawl=Lineage(submitted=request.submitted_url, **inherited | changes),
    )
