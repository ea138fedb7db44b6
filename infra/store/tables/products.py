"""Items as they are stored."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec

from ....schemas.products import Candidate, Item
from ..engines.statement import key_id, time_text, url_key
from ..store import Store

_AT_ONCE = 400  # within a server's limit on a parameter's length
_COMPARED_PAGES = 50  # of one key, beside the pages that are asked about
_TIMES = ("fetched_at", "parsed_at", "judged_at")
_AMONG = "site IN {sites:Array(String)} AND (key_id IN {keys:Array(UUID)} OR url_key IN {urls:Array(UUID)})"


class Stored(Item, kw_only=True):
    stale: list[str] = msgspec.field(default_factory=list)  # fields whose values are from an earlier fetch
    state: str = "listed"  # `unlisted` once its page no longer has it, `renamed` if another key stands for it
    revision: int = 0


class ItemPage(msgspec.Struct, kw_only=True):
    """A product on one page, and the item that it belongs to."""

    site: str
    read_key: str  # as the parse stage gave it
    key: str  # of the item
    url: str
    canonical_url: str = ""
    name: str = ""
    brand: str = ""
    price: str = ""
    currency: str = ""
    image: str = ""
    fetched_at: datetime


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


def item_pages(store: Store, found: Sequence[Candidate]) -> Iterator[ItemPage]:
    """Those with the same keys as these, the first item's first."""
    source = "FROM item_page_rows FINAL WHERE site IN {sites:Array(String)} AND read_id IN {keys:Array(UUID)}"
    query = (
        f"SELECT * FROM (SELECT * {source} ORDER BY key != read_key, fetched_at DESC "
        f"LIMIT {_COMPARED_PAGES} BY site, read_id UNION ALL SELECT * {source} AND url_key IN {{urls:Array(UUID)}}) "
        "ORDER BY key != read_key, key, url"
    )
    for row in _asked(store, query, found):
        at = datetime.fromisoformat(row["fetched_at"]).replace(tzinfo=UTC)
        yield msgspec.convert(row | {"fetched_at": at}, ItemPage)


def add_item_pages(store: Store, pages: Sequence[ItemPage]) -> None:
    rows = [
        msgspec.structs.asdict(page)
        | {
            "read_id": key_id(page.read_key),
            "url_key": url_key(page.url),
            "fetched_at": time_text(page.fetched_at),
        }
        for page in pages
    ]
    store.insert("item_page_rows", rows)


def answers(store: Store, found: Sequence[Candidate]) -> list[Item]:
    query = "SELECT item FROM answer_rows FINAL WHERE site IN {sites:Array(String)} AND key_id IN {keys:Array(UUID)}"
    return [msgspec.json.decode(row["item"], type=Item) for row in _asked(store, query, found)]
