"""How each shop's collection stands: its items, how well each field is filled, and what a redesign has broken."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from ....schemas.parsers import Parser, glob_pattern
from ..store import Store

RECENT = 50  # pages of a site
_ENOUGH = 3
_ENOUGH_UNPAIRED = 10
_ENOUGH_ALIKE = 10
_SITE = "({site:String} = '' OR site = {site:String})"
# A page's newest reading, beside the last value that each field had before it.
_PAGES = f"""
    SELECT site, argMax(url, fetched_at) AS page, max(fetched_at) AS last, argMax(shown, fetched_at) AS now,
        argMax(faults, fetched_at) AS wrong,
        arrayPopFront(arrayReverseSort((_, at) -> at, groupArray(shown), groupArray(fetched_at))) AS before
    FROM candidate_rows FINAL WHERE position = 0 AND {_SITE} GROUP BY site, url_key
"""
_FORMER = "arrayFirst(each -> mapContains(each, field), before)[field]"


class FieldHealth(Struct):
    name: str
    pages: int  # the recent ones
    filled: int
    implausible: int
    trouble: str = ""  # a sentence, if it seems broken


def health(store: Store, parsers: Mapping[str, Parser], site: str = "") -> dict[str, list[FieldHealth]]:
    """By site. Sales come and go, so `list_price` is not watched."""
    rows = store.rows(
        f"""
        SELECT site, field, any(all_pages) AS pages, countIf(recent AND now[field] != '') AS filled,
            countIf(recent AND position(wrong[field], 'no plausible') > 0) AS implausible,
            countIf(recent AND former != '') AS had, countIf(recent AND former != '' AND now[field] = '') AS lost,
            uniqExactIf(now[field], recent AND now[field] != '') AS kinds,
            uniqIf(former, recent AND former != '') AS former_kinds,
            countIf(NOT recent AND now[field] != '') AS filled_earlier, any(total) - pages AS earlier
        FROM (
            SELECT *, row_number() OVER (PARTITION BY site ORDER BY last DESC) <= {RECENT} AS recent,
                count() OVER (PARTITION BY site) AS total, least(total, {RECENT}) AS all_pages
            FROM ({_PAGES})
        )
        ARRAY JOIN arrayDistinct(arrayConcat(mapKeys(now), mapKeys(wrong), arrayFlatten(arrayMap(mapKeys, before))))
            AS field
        GROUP BY site, field ORDER BY site, field
        """.replace("former !=", f"{_FORMER} !=").replace("(former,", f"({_FORMER},"),
        site=site,
    )
    found = defaultdict(list)
    for row in rows:
        watched = row["field"] not in parsers.get(row["site"], Parser()).unwatched
        found[row["site"]].append(
            FieldHealth(
                row["field"], row["pages"], row["filled"], row["implausible"], _trouble(row) * watched
            )
        )
    return dict(found)


def _trouble(row: dict[str, Any]) -> str:
    if row["lost"] >= _ENOUGH and 2 * row["lost"] >= row["had"]:
        return f"{row['lost']} of the last {row['had']} pages that had it no longer do"
    if not row["filled"] and row["filled_earlier"] >= max(_ENOUGH_UNPAIRED, row["earlier"] / 2):
        return f"none of the last {row['pages']} pages has it, and most before them did"
    if row["kinds"] == 1 and row["former_kinds"] >= _ENOUGH_ALIKE:
        return f"the last {row['filled']} pages all have the same value"
    return ""


def known_values(store: Store, site: str, field: str, most: int) -> dict[str, str]:
    """By URL, the last good value of a field on pages that have lost it or changed it, the newest first."""
    rows = store.rows(
        f"WITH {{field:String}} AS field SELECT page, {_FORMER} AS former FROM ({_PAGES}) "
        "WHERE former != '' AND now[field] != former ORDER BY last DESC LIMIT {most:UInt32}",
        site=site,
        field=field,
        most=most,
    )
    return {row["page"]: row["former"] for row in rows}


def item_counts(store: Store, site: str = "") -> dict[str, dict[str, int]]:
    rows = store.rows(
        f"SELECT site, countIf(NOT gone) AS found, countIf(gone) AS lost FROM items WHERE {_SITE} "
        "GROUP BY site ORDER BY found DESC LIMIT 2000",
        site=site,
    )
    return {row["site"]: {"found": row["found"], "gone": row["lost"]} for row in rows}


def expected(store: Store, parser: Parser, found: int) -> int:
    """The items found, and as many again as the product URLs that are known and not yet fetched should bring."""
    if not parser.globs:
        return found
    [row] = store.rows(
        """
        SELECT count() AS known, countIf(target IN (SELECT url FROM outcome_rows WHERE site = {site:String}
            AND outcome != 'waiting' AND (outcome != 'fetched' OR url IN (
                SELECT url FROM product_rows WHERE site = {site:String}) OR at < now() - 60))) AS done
        FROM (
            SELECT DISTINCT target FROM links WHERE site = {site:String} AND verdict = 'followed'
            AND (match(pathFull(target), {pattern:String}) OR match(path(target), {pattern:String}))
        )
        """,
        site=parser.site,
        pattern=f"^(?:{glob_pattern(parser.globs)})$",
    )
    each = found / row["done"] if found and row["done"] else 1
    return found + int(each * (row["known"] - row["done"]))


def latest_items(store: Store, site: str, most: int) -> list[dict[str, Any]]:
    return store.rows(
        "SELECT url, sku, name, brand, price, currency, availability, gone, stale FROM items "
        "WHERE site = {site:String} ORDER BY fetched_at DESC LIMIT {most:UInt32}",
        site=site,
        most=most,
    )


def cached_urls(store: Store, site: str, most: int) -> list[str]:
    """Products' pages first."""
    rows = store.rows(
        "SELECT url FROM copy_rows FINAL WHERE site = {site:String} ORDER BY url_key IN "
        "(SELECT url_key FROM candidate_rows WHERE site = {site:String}) DESC, url_key LIMIT {most:UInt32}",
        site=site,
        most=most,
    )
    return [row["url"] for row in rows]


def history(store: Store, site: str) -> list[Parser]:
    rows = store.rows("SELECT document FROM parsers WHERE site = {site:String}", site=site)
    return [msgspec.json.decode(row["document"], type=Parser) for row in rows]
