"""The fixed queries behind summaries and commands. What a user typed only ever travels as a parameter."""

from collections.abc import Set
from datetime import datetime
from typing import Any

from msgspec import Struct

from ....schemas.rendering import RENDERED_MARK
from ..engines.statement import url_key
from ..errors import StoreError
from ..store import Store
from ..tables.catalog import TABLES
from ..tables.failures import loss_notices
from ..values import time_of

COUNTERS = (
    "requests",
    "fetched",
    "ok",
    "extracted",
    "items",
    "unread",
    "failed",
    "disallowed",
    "dropped",
    "duplicates",
    "bytes",
)
_SINCE = "{since:DateTime64(6, 'UTC')}"


class Totals(Struct, frozen=True, kw_only=True):
    pages: int = 0  # fetches that gave a page
    rendered: int = 0  # of those, how many were read from the browser's document
    items: int = 0
    requests: int = 0
    bytes: int = 0
    lost: int = 0  # messages that retention deleted unread
    outcomes: dict[tuple[str, str], int] = {}  # by outcome and reason, the most frequent first

    def count(self, outcome: str) -> int:
        return sum(number for (kind, _), number in self.outcomes.items() if kind == outcome)


def totals(store: Store, since: datetime, jobs: Set[str] = frozenset()) -> Totals:
    """Everything at or after that instant; with `jobs`, only what their requests led to."""
    own = "AND job IN {jobs:Array(String)}" * bool(jobs)
    # A request's outcome has the id of its fetch, and a rendered document has a mark after that.
    fetches = f"(SELECT arrayJoin([id, concat(id, '{RENDERED_MARK}')]) FROM outcome_rows WHERE at >= {_SINCE} {own})"
    by_id, by_fetch = (f"AND {column} IN {fetches}" * bool(jobs) for column in ("id", "fetch_id"))
    rows = store.rows(
        f"""
        SELECT * FROM (
            SELECT 'outcomes' AS source, toString(outcome) AS kind, toString(reason) AS why,
                count() AS number, 0 AS size
            FROM outcomes WHERE at >= {_SINCE} AND purpose NOT IN ('robots', 'asset') AND replayed = '' {own}
            GROUP BY outcome, reason
            UNION ALL SELECT 'requests', '', '', count(), sum(bytes) FROM fetches
            WHERE fetched_at >= {_SINCE} {by_id}
            UNION ALL SELECT 'pages', '', '', count(), 0
            FROM extraction_rows FINAL WHERE fetched_at >= {_SINCE} {by_fetch}
            UNION ALL SELECT 'rendered', '', '', uniqExact(fetch_id), 0 FROM page_rows
            WHERE rendered AND NOT imported AND fetched_at >= {_SINCE} {by_fetch}
            UNION ALL SELECT 'items', '', '', count(), 0 FROM items WHERE fetched_at >= {_SINCE} {by_fetch}
        ) ORDER BY number DESC, kind, why
        """,
        since=since,
        jobs=sorted(jobs),
    )
    return Totals(
        **{row["source"]: row["number"] for row in rows if row["source"] != "outcomes"},
        bytes=sum(row["size"] for row in rows),
        lost=sum(loss_notices(store, since).values()),
        outcomes={(row["kind"], row["why"]): row["number"] for row in rows if row["source"] == "outcomes"},
    )


def minutes(store: Store, start: datetime, end: datetime) -> dict[datetime, dict[str, int]]:
    """The counters of each minute from `start` and before `end` in which anything happened."""
    rows = store.rows(
        "SELECT * FROM stats_per_minute "
        "WHERE minute >= {start:DateTime64(6, 'UTC')} AND minute < {end:DateTime64(6, 'UTC')}",
        start=start,
        end=end,
    )
    return {time_of(row["minute"]): {name: row[name] for name in COUNTERS} for row in rows}


def first_activity(store: Store) -> datetime | None:
    times = [
        time_of(row[column])
        for table, column in (("fetch_rows", "fetched_at"), ("outcome_rows", "at"), ("minute_rows", "minute"))
        for row in store.rows(f"SELECT {column} FROM {table} ORDER BY {column} LIMIT 1")
    ]
    return min(times, default=None)


def outcomes_about(store: Store, urls: list[str], limit: int) -> list[dict[str, Any]]:
    """Outcomes in which any spelling of these URLs was requested, submitted or redirected to.

    Of each kind it takes `limit`: the URLs' own before others', and the newest first.
    """
    rows = store.rows(
        "SELECT * FROM outcome_rows FINAL "
        "WHERE (at, id) IN (SELECT at, id FROM outcome_keys WHERE url_key IN {keys:Array(UUID)}) "
        "ORDER BY url IN {urls:Array(String)} DESC, at DESC LIMIT {limit:UInt32} BY outcome",
        keys=[url_key(url) for url in urls],
        urls=urls,
        limit=limit,
    )
    return [row | {"at": time_of(row["at"])} for row in rows]


def page_at(store: Store, url: str, site: str) -> dict[str, Any] | None:
    rows = store.rows(
        "SELECT url, title, language, page_type, lengthUTF8(text) AS characters, fetch_id, fetched_at, "
        "rendered, imported FROM page_rows FINAL WHERE site = {site:String} AND url_key = {key:UUID} "
        "AND NOT withdrawn AND gone_reason = ''",
        site=site,
        key=url_key(url),
    )
    return rows[0] | {"fetched_at": time_of(rows[0]["fetched_at"])} if rows else None


def page_text(store: Store, url: str, site: str, most: int) -> dict[str, Any] | None:
    rows = store.rows(
        "SELECT leftUTF8(text, {most:UInt32}) AS text, fields, noindex FROM page_rows FINAL "
        "WHERE site = {site:String} AND url_key = {key:UUID} "
        "AND NOT withdrawn AND gone_reason = ''",
        site=site,
        key=url_key(url),
        most=most,
    )
    return next(iter(rows), None)


def table_sizes(store: Store) -> dict[str, dict[str, int]]:
    """Bytes on disk and rows, by public table. Rows include those that a merge will replace."""
    rows = store.rows(
        "SELECT table, sum(bytes_on_disk) AS size, sum(rows) AS number FROM system.parts "
        "WHERE database = currentDatabase() AND active GROUP BY table"
    )
    stored = {row["table"]: row for row in rows}
    sizes: dict[str, dict[str, int]] = {}
    for table in (each for each in TABLES if each.view):
        row = stored.get(table.name, {"size": 0, "number": 0})
        sizes.setdefault(table.view, {"bytes": 0, "rows": row["number"]})["bytes"] += row["size"]
    return sizes


def free_bytes(store: Store) -> int | None:
    """On ClickHouse's disks. None if the user may not ask."""
    try:
        return int(store.rows("SELECT sum(free_space) AS free FROM system.disks")[0]["free"])
    except StoreError:
        return None
