from datetime import UTC, datetime

import msgspec
import pytest

from tidecrawl.schemas.messages import Fetched, Request
from tidecrawl.streams.io.codecs import decode, encode

PLAIN = [("content-type", "text/html"), ("etag", '"a"'), ("x-robots-tag", "noindex")]
FIELDS = {
    "id": "f",
    "at": datetime(2026, 1, 1, tzinfo=UTC),
    "request": Request(id="r", url="https://a.test/", at=1),
    "status": 200,
    "body": b"",
}


@pytest.mark.parametrize(
    "name",
    [
        "set-cookie",
        "set-cookie2",
        "x-archive-orig-set-cookie",
        "authentication-info",
        "x-csrf-token",
        "x-api-key",
    ],
)
def test_a_secret_header_is_neither_stored_nor_read_back_from_an_old_copy(name):
    headers = [(name, "hunter2"), *PLAIN]
    assert b"hunter2" not in encode(Fetched(headers=headers, **FIELDS))
    assert decode(Fetched, msgspec.msgpack.encode({"headers": headers, **FIELDS})).headers == PLAIN
