"""Cached responses as WARC 1.1 records.

warcio's writer would percent-encode the bytes of a header such as a Japanese file name, and escapes no line break.
"""

import gzip
import re
import uuid
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from http import client
from importlib.metadata import version

from warcio.utils import Digester

from ....schemas import bodies
from ....schemas.messages import Fetched
from . import provenance

# They describe the bytes on the wire, and the cache holds the decoded body.
_OF_THE_WIRE = ("content-encoding", "transfer-encoding", "content-length", "trailer")
_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_BREAKS = re.compile(r"[\0\r\n]")


def warc_of(responses: Iterable[Fetched], *, crawl: str, compressed: bool) -> Iterator[bytes]:
    """A `warcinfo` record, and then one for each response. Raises MessageError if a body is corrupt."""

    def packed(record: bytes) -> bytes:
        return gzip.compress(record, 6, mtime=0) if compressed else record

    info = uuid.uuid4()
    about = {
        "software": f"tidecrawl/{version('tidecrawl')}",
        "format": "WARC File Format 1.1",
        "isPartOf": crawl,
        "description": "Bodies are stored with their content and transfer codings undone.",
    }
    fields = {"Content-Type": "application/warc-fields"}
    yield packed(_record("warcinfo", info, datetime.now(UTC), fields, _lines(about.items()).encode()))
    for fetched in responses:
        yield packed(_response(fetched, info))


def http_head(fetched: Fetched, length: int) -> bytes:
    """The status line and headers that fit the decoded body, with their blank line."""
    headers = [
        (name, value) for name, value in fetched.headers if name not in _OF_THE_WIRE and _NAME.fullmatch(name)
    ]
    lines = _lines([*headers, ("content-length", str(length))])
    status = f"HTTP/1.1 {fetched.status} {client.responses.get(fetched.status, 'OK')}"
    return f"{status}\r\n{lines}\r\n".encode("latin-1", "replace")


def _response(fetched: Fetched, info: uuid.UUID) -> bytes:
    body, url = bodies.unpack(fetched.body), fetched.request.url
    fields = {
        "WARC-Target-URI": url,
        "WARC-Warcinfo-ID": f"<{info.urn}>",
        "WARC-Payload-Digest": _digest(body),
        provenance.FIELD: provenance.described(fetched.request),
        "Content-Type": "application/http; msgtype=response",
    }
    return _record("response", uuid.uuid4(), fetched.at, fields, http_head(fetched, len(body)) + body)


def _record(kind: str, id: uuid.UUID, at: datetime, more: dict[str, str], block: bytes) -> bytes:
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<{id.urn}>",
        "WARC-Date": at.astimezone(UTC).isoformat().replace("+00:00", "Z"),
        **{name: value for name, value in more.items() if value},
        "WARC-Block-Digest": _digest(block),
        "Content-Length": str(len(block)),
    }
    return f"WARC/1.1\r\n{_lines(fields.items())}\r\n".encode() + block + b"\r\n\r\n"


def _lines(fields: Iterable[tuple[str, str]]) -> str:
    return "".join(f"{name}: {_BREAKS.sub(' ', value)}\r\n" for name, value in fields)


def _digest(data: bytes) -> str:
    digester = Digester("sha1")  # the one that archives' indexes expect
    digester.update(data)
    return str(digester)
