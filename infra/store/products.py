"""Items as they are stored."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any
from uuid import UUID

import msgspec

from ...schemas.products import Candidate, Item
from .statement import url_key, valid_text
from .store import Store

_AT_ONCE = 400  # within a server's limit on a parameter's length
_TIMES = ("fetched_at", "parsed_at", "judged_at")
_AMONG = "site IN {sites:Array(String)} AND (key_id IN {keys:Array(UUID)} OR url_key IN {urls:Array(UUID)})"


class Stored(Item, kw_only=True):
    stale: list[str] = msgspec.field(default_factory=list)  # fields whose values are from an earlier fetch
    state: str = "listed"  # `unlisted` once its page no longer has it, `renamed` if another key stands for it
    revision: int = 0


def key_id(key: str) -> str:
    return str(UUID(bytes=blake2b(valid_text(key).encode(), digest_size=16).digest()))


def _asked(store: Store, query: str, found: Sequence[Candidate]) -> Iterator[dict[str, Any]]:
    for start in range(0, len(found), _AT_ONCE):
        some = found[start : start + _AT_ONCE]
        yield from store.rows(
            query,
            sites=list({each.site for each in some}),
            keys=[key_id(each.key) for each in some],
            urls=list({url_key(each.url) for each in some}),
        )


def stored(store: Store, found: Sequence[Candidate]) -> dict[tuple[str, str], Stored]:
    """By site and key: those with the same keys as these, and those from the same pages."""
    query = (
        "SELECT * REPLACE (toString(price) AS price, toString(list_price) AS list_price) FROM product_rows FINAL "
        f"WHERE site IN {{sites:Array(String)}} AND key_id IN (SELECT key_id FROM product_rows WHERE {_AMONG})"
    )
    items = {}
    for row in _asked(store, query, found):
        times = {name: datetime.fromisoformat(row[name]).replace(tzinfo=UTC) for name in _TIMES}
        items[row["site"], row["key"]] = msgspec.convert(row | times, Stored)
    return items


def answers(store: Store, found: Sequence[Candidate]) -> list[Item]:
    query = "SELECT item FROM answer_rows FINAL WHERE site IN {sites:Array(String)} AND key_id IN {keys:Array(UUID)}"
    return [msgspec.json.decode(row["item"], type=Item) for row in _asked(store, query, found)]
