"""Judged items: browsing them, those that the judge is unsure of, and people's corrections."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ....schemas.products import IMAGE, Correction
from ..engines.statement import key_id, time_text, valid_text
from ..feeds import changes
from ..store import Store
from ..values import fields_of

FACETS = ("category", "brand", "site")
_SHOWN = (
    "site, key, url, name, brand, price, currency, category, category_confidence, category_words, category_options, "
    "image, image_alone, images, breadcrumbs, leftUTF8(description, 300) AS about, corrected"
)
_UNSURE = {
    "category": "category_confidence * 100 < {percent:UInt8}",
    # Not one that is sure to be no good, if there is no other to choose.
    IMAGE: "image_alone * 100 < {percent:UInt8} AND (image_alone * 100 > 100 - {percent:UInt8} OR length(images) > 1)",
}
_CHOSEN = (
    "NOT gone AND ({category:String} IN ('', category) OR startsWith(category, {category:String} || ' > ')) "
    "AND {brand:String} IN ('', brand) AND {site:String} IN ('', site)"
)
_AT_ONCE = 2000


def correct(store: Store, corrections: Iterable[Correction]) -> None:
    rows = [fields_of(each, "v") | {"at": time_text(each.at)} for each in corrections]
    store.insert("correction_rows", rows)
    keys = {(valid_text(row["site"]), key_id(row["key"])) for row in rows}
    changes.record(store, changes.Comparison("item", keys))


def unsure(store: Store, field: str, below: float, offset: int) -> tuple[int, dict[str, Any] | None]:
    """How many there are, and one of them."""
    source = f"FROM items WHERE NOT gone AND NOT has(corrected, {{field:String}}) AND {_UNSURE[field]}"
    asked: dict[str, Any] = {"field": field, "percent": round(100 * below)}
    [row] = store.rows(f"SELECT count() AS n {source}", **asked)
    rows = store.rows(
        f"SELECT {_SHOWN} {source} ORDER BY site, key LIMIT 1 OFFSET {{at:UInt32}}",
        at=offset % (row["n"] or 1),
        **asked,
    )
    return row["n"], next(iter(rows), None)


def one(store: Store, site: str, key: str) -> dict[str, Any] | None:
    rows = store.rows(
        f"SELECT {_SHOWN} FROM items WHERE site = {{site:String}} AND key = {{key:String}}",
        site=site,
        key=key,
    )
    return next(iter(rows), None)


def browse(store: Store, chosen: Mapping[str, str], offset: int, limit: int) -> list[dict[str, Any]]:
    sql = f"SELECT {_SHOWN} FROM items WHERE {_CHOSEN} ORDER BY site, key LIMIT {{limit:UInt32}} OFFSET {{at:UInt32}}"
    return store.rows(sql, limit=limit, at=offset, **chosen)


def counts(store: Store, facet: str, chosen: Mapping[str, str], limit: int) -> dict[str, int]:
    """The most frequent first."""
    assert facet in FACETS
    rows = store.rows(
        f"SELECT {facet} AS value, count() AS n FROM items WHERE {_CHOSEN} GROUP BY value "
        "ORDER BY n DESC, value LIMIT {limit:UInt32}",
        limit=limit,
        **dict.fromkeys(FACETS, "") | dict(chosen),
    )
    return {row["value"]: row["n"] for row in rows}


def corrected(store: Store, field: str) -> Iterator[dict[str, Any]]:
    sql = (
        "SELECT name, description, breadcrumbs, category, image, images FROM items "
        f"WHERE has(corrected, {{field:String}}) ORDER BY site, key LIMIT {_AT_ONCE} OFFSET {{at:UInt32}}"
    )
    at = 0
    while rows := store.rows(sql, field=field, at=at):
        yield from rows
        at += len(rows)
