"""Turns a WARC record into what the fetcher would have stored, had it been sent those bytes. Pure."""

import re
from datetime import UTC, datetime
from hashlib import blake2b

from ....schemas import bodies
from ....schemas.errors import UrlError
from ....schemas.messages import Fetched, Request
from ....schemas.rendering import RENDERED_MARK
from ....schemas.urls import normalise
from ...http.chunks import ChunkReader
from ...http.codings import Decoder, wire_limit
from ...http.failures import FetchError
from ...http.head import MAX_HEAD_BYTES, Head, HeadReader
from ...http.response import Failure
from . import provenance
from .records import Record

_CLOCK_SLACK = 300.0
_CHUNK = re.compile(rb"\s*[0-9A-Fa-f]{1,16}[ \t]*(?:;[^\n]*)?\r?\n")
_BODILESS = ("warcinfo", "request", "metadata")

CAUSES = {
    "revisit": "revisit records, which repeat an earlier capture and have no body",
    "conversion": "conversion records, as in a WET file: import the WARC file instead",
    "unknown_type": "records of an unknown type",
    "not_http": "not HTTP, such as DNS look-ups",
    "bad_url": "no valid WARC-Target-URI",
    "bad_date": "no valid WARC-Date",
    "future_date": "a WARC-Date in the future, which would outrank newer fetches",
    "redirect": "redirects and other 3xx responses",
    "http_error": "4xx and 5xx responses",
    "truncated": "only part of the body was captured",
    "segmented": "split over several records",
    "too_large": "larger than fetch.max_bytes",
    "too_large_for_kafka": "larger than kafka.max_message_bytes when compressed",
    "bad_response": "broken HTTP headers or chunks",
    "bad_encoding": "a compressed body that is corrupt",
}


class Skipped(Exception):
    def __init__(self, cause: str) -> None:
        super().__init__(CAUSES[cause])
        self.cause = cause


def block_limit(limit: int) -> int:
    """The largest record that may hold a body of `limit` bytes, chunked framing included."""
    return 2 * wire_limit(limit) + MAX_HEAD_BYTES


def fetched_of(record: Record, limit: int, now: float) -> Fetched | None:
    """None for a record that only describes others. Raises Skipped."""
    fields, block = record
    kind = fields.get("warc-type", "").lower()
    if kind in _BODILESS:
        return None
    if kind == "continuation" or "warc-segment-number" in fields:
        raise Skipped("segmented")
    is_rendered = kind == "conversion" and provenance.RENDERED.lower() in fields
    if kind not in ("response", "resource") and not is_rendered:
        raise Skipped(kind if kind in ("revisit", "conversion") else "unknown_type")
    url, at = _url(fields.get("warc-target-uri", "")), _date(fields.get("warc-date", ""), now)
    if "warc-truncated" in fields:
        raise Skipped("truncated")
    if block is None:
        raise Skipped("too_large")
    if kind != "response":
        status, body = 200, block
        headers = [("content-type", fields.get("content-type", "").encode().decode("latin-1"))]
    else:
        status, headers, body = _response(block, limit)
    if len(body) > limit:
        raise Skipped("too_large")
    # Not the record's own id: some writers repeat it, and a capture that is copied between files gets another.
    id = "warc-" + blake2b(f"{url} {at.isoformat()} ".encode() + body, digest_size=16).hexdigest()
    request = provenance.from_field(Request(id=id, url=url, at=now), fields.get(provenance.FIELD.lower(), ""))
    fetched = Fetched(
        id=id, at=at, request=request, status=status, headers=headers, body=bodies.pack(body), imported=True
    )
    if is_rendered:
        fetched.id, fetched.rendered_from = id + RENDERED_MARK, id
    return fetched


def _url(text: str) -> str:
    try:
        return normalise(text.removeprefix("<").removesuffix(">"))  # WARC 1.0's grammar has the brackets
    except UrlError as error:
        raise Skipped("not_http" if error.reason == "unsupported_scheme" else "bad_url") from None


def _date(text: str, now: float) -> datetime:
    try:
        # WARC 1.1 allows a year or a month alone.
        at = datetime.fromisoformat(text + {4: "-01-01", 7: "-01"}.get(len(text), ""))
        at = at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise Skipped("bad_date") from None
    if not 0 <= at.timestamp() <= now + _CLOCK_SLACK:
        raise Skipped("bad_date" if at.timestamp() < 0 else "future_date")
    return at


def _response(block: bytes, limit: int) -> tuple[int, list[tuple[str, str]], bytes]:
    try:
        reader = HeadReader()
        if (whole := reader.feed(block) or reader.feed(b"\r\n")) is None:
            raise Skipped("bad_response")
        head, payload = whole
        if head.status >= 300:
            raise Skipped("redirect" if head.status < 400 else "http_error")
        if head.status == 206:
            raise Skipped("truncated")
        return head.status, head.headers, _body(head, payload, limit)
    except FetchError as error:
        named = error.failure in (Failure.TOO_LARGE, Failure.BAD_ENCODING)
        raise Skipped(str(error.failure) if named else "bad_response") from None


def _body(head: Head, payload: bytes, limit: int) -> bytes:
    """Many writers store a body decoded and leave its headers as they were, so the bytes decide."""
    decoder = Decoder(head.headers, limit)
    if head.chunked and _CHUNK.match(payload):
        chunks = ChunkReader()
        payload = chunks.feed(payload)
        if not chunks.has_all_content:
            raise Skipped("truncated")
    elif len(payload) < (head.length or 0) and not (payload and decoder.labelled):
        raise Skipped("truncated")
    decoder.feed(payload, last=True)
    if decoder.over_limit:
        raise Skipped("too_large")
    if decoder.cut_short:
        raise Skipped("truncated")
    return decoder.body()
