"""What ClickHouse has on record, for a replay to check against."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from ....schemas.messages import Fetched, Outcome
from ....schemas.output.pages import Page
from ....schemas.urls import host_of, site_of
from ..engines.statement import time_text, url_key, valid_text
from ..store import Store
from ..values import slices

_AT_ONCE = 1000
_KEYS = "url_key IN {keys:Array(UUID)}"
_SITES = "site IN {sites:Array(String)}"
# A URL that only waited, or was a duplicate of a queued one, may have been dropped without a request.
_TRIED = (
    "purpose != 'asset' AND outcome != 'dropped' AND (outcome, reason) != ('duplicate', 'queued') "
    "AND NOT startsWith(id, request_id || ':waiting')"
)


def requested(store: Store, urls: Sequence[str]) -> tuple[set[str], set[str]]:
    """The keys of the URLs that were requested, and of those that `max_pages` refused."""
    tried, capped = set[str](), set[str]()
    for some in slices(urls, _AT_ONCE):
        keys = list(map(url_key, some))
        rows = store.rows(
            f"SELECT DISTINCT url, {_TRIED} AS tried FROM outcome_rows "
            f"WHERE (at, id) IN (SELECT at, id FROM outcome_keys WHERE {_KEYS}) AND (tried OR reason = 'max_pages')",
            keys=keys,
        )
        for row in rows:
            (tried if row["tried"] else capped).add(url_key(row["url"]))
        # A page outlives its outcomes.
        sites = list({site_of(host_of(url)) for url in some})
        rows = store.rows(f"SELECT url_key FROM page_rows WHERE {_SITES} AND {_KEYS}", keys=keys, sites=sites)
        tried.update(row["url_key"] for row in rows)
    return tried, capped


def stored_pages(
    store: Store, pages: Sequence[Page | Outcome], columns: Sequence[str] = ()
) -> dict[str, dict[str, Any]]:
    """The stored rows for these pages' URLs, by `url_key`."""
    names = ", ".join(["url_key", "fetched_at", "extracted_at", *columns])
    return {
        row["url_key"]: row
        for some in slices(pages, _AT_ONCE)
        for row in store.rows(
            f"SELECT {names} FROM page_rows FINAL WHERE {_SITES} AND {_KEYS}",
            keys=[url_key(page.url) for page in some],
            sites=list({page.site for page in some}),
        )
    }


def newest_unrendered(store: Store, responses: Sequence[Fetched]) -> list[Fetched]:
    """Those that no later response, rendered page or withdrawal of the same URL has superseded."""
    found = []
    for some in slices(responses, _AT_ONCE):
        rows = store.rows(
            "SELECT url_key, max(fetched_at) AS latest FROM ("
            f"SELECT url_key, fetched_at FROM copy_rows WHERE {_SITES} AND {_KEYS} UNION ALL "
            f"SELECT url_key, greatest(fetched_at, gone_at) FROM page_rows WHERE {_SITES} AND {_KEYS}) "
            "GROUP BY url_key",
            keys=[url_key(each.request.url) for each in some],
            sites=list({site_of(host_of(each.request.url)) for each in some}),
        )
        latest = {row["url_key"]: row["latest"] for row in rows}
        found += [each for each in some if time_text(each.at) >= latest.get(url_key(each.request.url), "")]
    return found


def would_replace(page: Page, row: dict[str, Any]) -> bool:
    times = time_text(page.fetched_at), time_text(page.extracted_at)
    return times > (row["fetched_at"], row["extracted_at"])


def unrecorded(store: Store, outcomes: Sequence[Outcome]) -> list[Outcome]:
    known = {
        row["id"]
        for some in slices(outcomes, _AT_ONCE)
        for row in store.rows(
            f"SELECT id FROM outcome_keys WHERE {_KEYS}", keys=[url_key(outcome.url) for outcome in some]
        )
    }
    return [outcome for outcome in outcomes if valid_text(outcome.id) not in known]


def reasons(store: Store, outcomes: Sequence[Outcome]) -> dict[str, str]:
    """The reason of each stored `unread` outcome of these outcomes' URLs, by its id."""
    return {
        row["id"]: row["reason"]
        for some in slices(outcomes, _AT_ONCE)
        for row in store.rows(
            "SELECT id, reason FROM outcome_rows FINAL "
            f"WHERE (at, id) IN (SELECT at, id FROM outcome_keys WHERE {_KEYS}) AND outcome = 'unread'",
            keys=[url_key(outcome.url) for outcome in some],
        )
    }


def is_empty(store: Store) -> bool:
    return not any(store.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in ("outcome_rows", "minute_rows"))


def database_id(store: Store) -> str:
    """Changes when the database is made again."""
    [row] = store.rows(
        "SELECT uuid FROM system.tables WHERE database = currentDatabase() AND name = 'page_rows'"
    )
    return str(row["uuid"])[:8]


def without_copy(
    store: Store, starts: dict[int, int], site: str, since: datetime | None, until: datetime | None
) -> int:
    """How many URLs have their newest response before these offsets of `fetched`."""
    gone = " OR ".join(f"(partition = {number:d} AND offset < {start:d})" for number, start in starts.items())
    [row] = store.rows(
        f"SELECT count() AS n FROM copy_rows FINAL WHERE ({gone}) "
        "AND ({site:String} = '' OR endsWith('.' || domain(url), '.' || {site:String})) "
        "AND fetched_at >= {since:DateTime64(6, 'UTC')} AND fetched_at < {until:DateTime64(6, 'UTC')}",
        site=site,
        since=since or datetime.fromtimestamp(0, UTC),
        until=until or datetime.now(UTC),
    )
    return int(row["n"])
