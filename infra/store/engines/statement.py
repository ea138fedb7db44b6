"""What the store asks of ClickHouse, whichever way it reaches it."""

import re
from collections.abc import Generator
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import blake2b
from typing import Protocol
from uuid import UUID

from msgspec import Struct

from ....schemas.urls import fingerprint, try_normalise

_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST = datetime(2105, 12, 31, tzinfo=UTC)
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\t": "\\t", "\n": "\\n", "\r": "\\r", "\0": "\\0"})


class Statement(Struct, kw_only=True):
    sql: str
    format: str = "JSONEachRow"  # of `data` if there is any, else of the result
    database: str = ""
    parameters: dict[str, str | list[str]] = {}  # for `{name:Type}` in `sql`
    data: bytes = b""  # the rows of an INSERT
    streamed: bool = False  # the result may be larger than memory, or slow to come


class Backend(Protocol):
    def run(self, statement: Statement) -> Generator[bytes, None, None]:
        """Yields the result in pieces, some of which may be empty. Raises Refusal or StoreError."""

    def close(self) -> None: ...


def parameter_text(value: str | list[str]) -> str:
    if isinstance(value, list):
        return "[" + ",".join(f"'{item.translate(_ESCAPES)}'" for item in value) + "]"
    return value.translate(_ESCAPES)


def time_text(moment: datetime) -> str:
    """In UTC, and held within the range of ClickHouse's DateTime. A time with no zone is taken as UTC."""
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return min(max(moment, _EARLIEST), _LATEST).astimezone(UTC).isoformat(" ", "microseconds")[:26]


def valid_text(text: str) -> str:
    """Replaces lone surrogates, which UTF-8 cannot hold."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


@lru_cache(maxsize=2048)  # a batch asks for each URL's several times
def url_key(text: str) -> str:
    """The same for every spelling of a URL. Text that is no URL is its own spelling."""
    if not text.isascii():
        text = valid_text(text)
    return str(UUID(bytes=fingerprint(try_normalise(text, keep_route=True) or text.strip())))


def key_id(key: str) -> str:
    """The hash by which an item's rows are sorted."""
    return str(UUID(bytes=blake2b(valid_text(key).encode(), digest_size=16).digest()))
