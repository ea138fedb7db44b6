"""Keeps a request's submitted URL, purpose, depth and meta in a WARC extension field."""

import json

import msgspec
from msgspec.structs import replace

from ....schemas.messages import MAX_META_BYTES, Depth, Purpose, Request
from ....schemas.urls import MAX_URL_LENGTH

FIELD = "Tidecrawl-Request"
RENDERED = "Tidecrawl-Rendered"  # marks the `conversion` record of a rendered document


class _Provenance(msgspec.Struct, omit_defaults=True):
    submitted_url: str = ""
    purpose: Purpose = Purpose.PAGE
    depth: Depth = 0  # links followed from the seed
    meta: dict[str, str] = {}


def to_field(request: Request) -> str:
    """One line of ASCII, or empty if every value is the default."""
    known = msgspec.to_builtins(_Provenance(request.submitted, request.purpose, request.hops, request.meta))
    return json.dumps(known) if known else ""


def from_field(request: Request, text: str) -> Request:
    """A field that tidecrawl could not have written is ignored."""
    try:
        known = msgspec.json.decode(text, type=_Provenance)
    except (msgspec.DecodeError, RecursionError):
        return request
    if len(msgspec.json.encode(known.meta)) > MAX_META_BYTES or len(known.submitted_url) > MAX_URL_LENGTH:
        return request
    return replace(
        request, submitted=known.submitted_url, purpose=known.purpose, hops=known.depth, meta=known.meta
    )
