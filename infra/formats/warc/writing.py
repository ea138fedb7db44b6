"""Writes cached responses as WARC 1.1 records, with warcio."""

import io
import re
import uuid
from collections.abc import Iterable, Iterator
from datetime import UTC
from http import client
from importlib.metadata import version
from typing import Any

from warcio import StatusAndHeaders, WARCWriter

from ....schemas import bodies
from ....schemas.messages import Fetched
from . import provenance

# They describe the bytes on the wire, and the cache holds the decoded body.
_TRANSFER_HEADERS = ("content-encoding", "transfer-encoding", "content-length", "trailer")
_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_BREAKS = re.compile(r"[\0\r\n]")


class _RawHeaders(StatusAndHeaders):  # type: ignore[misc]
    """Keeps a header's bytes, such as a Japanese file name's, which warcio would percent-encode."""

    def to_ascii_bytes(self, filter_func: Any = None) -> bytes:
        return f"{self.to_str(filter_func)}\r\n".encode("latin-1", "replace")


def warc_of(responses: Iterable[Fetched], *, crawl: str, compressed: bool) -> Iterator[bytes]:
    """A `warcinfo` record, then one for each response or rendered document. Raises MessageError on a corrupt body."""
    writer = WARCWriter(buffer := io.BytesIO(), gzip=compressed, warc_version="1.1")

    def written(record: Any) -> bytes:
        buffer.seek(0)
        buffer.truncate()
        writer.write_record(record)
        return buffer.getvalue()

    about = {
        "software": f"tidecrawl/{version('tidecrawl')}",
        "format": "WARC File Format 1.1",
        "isPartOf": crawl,
        "description": "Bodies are stored with their content and transfer codings undone.",
    }
    info = writer.create_warcinfo_record("", about)
    yield written(info)
    namespace = uuid.uuid4()

    def record_id(fetch_id: str, url: str) -> str:
        return f"<urn:uuid:{uuid.uuid5(namespace, ascii((fetch_id, url)))}>"

    for fetched in responses:
        body = bodies.unpack(fetched.body)
        url, is_rendered = fetched.request.url, bool(fetched.rendered_from)
        fields = {
            "WARC-Record-ID": record_id(fetched.id, url),
            "WARC-Refers-To": record_id(fetched.rendered_from, url)
            if is_rendered and not fetched.imported
            else "",
            provenance.RENDERED: "true" if is_rendered else "",
            "WARC-Date": fetched.at.astimezone(UTC).isoformat().replace("+00:00", "Z"),
            "WARC-Warcinfo-ID": info.rec_headers.get_header("WARC-Record-ID"),
            provenance.FIELD: provenance.to_field(fetched.request),
        }
        record = writer.create_warc_record(
            _BREAKS.sub(" ", url),
            "conversion" if is_rendered else "response",
            payload=io.BytesIO(body),
            length=len(body),
            warc_headers_dict={name: value for name, value in fields.items() if value},
            warc_content_type=fetched.header("content-type") if is_rendered else "",
            http_headers=None if is_rendered else _http_headers(fetched, len(body)),
        )
        yield written(record)


def _http_headers(fetched: Fetched, length: int) -> _RawHeaders:
    """The status line and the headers that fit the decoded body. warcio does not escape line breaks."""
    headers = [
        (name, _BREAKS.sub(" ", value))
        for name, value in fetched.headers
        if name not in _TRANSFER_HEADERS and _NAME.fullmatch(name)
    ]
    status = f"{fetched.status} {client.responses.get(fetched.status, 'OK')}"
    return _RawHeaders(status, [*headers, ("content-length", str(length))], protocol="HTTP/1.1")
