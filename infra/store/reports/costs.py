"""What each part of each site has cost and yielded."""

from datetime import datetime

from msgspec import Struct, convert

from ..store import Store


class Cost(Struct, kw_only=True):
    """Of the URLs on one host whose path has the same first folder."""

    site: str
    host: str = ""
    prefix: str = ""  # such as `/cart`; empty for the home page
    requests: int = 0
    seconds: float = 0
    bytes: int = 0
    days: int = 1  # on which there was a request
    new_characters: int = 0
    new: int = 0
    duplicate: int = 0
    near_duplicate: int = 0
    unchanged: int = 0
    failed: int = 0
    refused: int = 0  # of the failed, 404 and 410
    no_page: int = 0
    redirected: int = 0
    unknown: int = 0  # not extracted yet
    refetches: int = 0


def costs(store: Store, since: datetime, most_sites: int) -> list[Cost]:
    """For the sites with the most requests. Prefixes with few requests are lumped together as `*`."""
    kinds = ("new", "duplicate", "near_duplicate", "unchanged", "failed", "no_page", "redirected", "unknown")
    recent = "fetched_at >= {since:DateTime64(6, 'UTC')}"
    sums = ("requests", "seconds", "bytes", "new_characters", "refused", "refetches", *kinds)
    rows = store.rows(
        f"""
        SELECT site, host, if(parts.requests >= 10, folder, '*') AS prefix, max(parts.days) AS days,
            {", ".join(f"sum(parts.{name}) AS {name}" for name in sums)}
        FROM (
            SELECT site, host, extract(url, '^https?://[^/]*(/[^/?;]+)') AS folder, count() AS requests,
                sum(latency_ms) / 1000 AS seconds, sum(bytes) AS bytes, uniq(toDate(fetched_at)) AS days,
                sum(new_characters) AS new_characters, countIf(status IN (404, 410)) AS refused,
                countIf(refetch) AS refetches, {", ".join(f"countIf(yield = '{kind}') AS {kind}" for kind in kinds)}
            FROM fetch_yield WHERE {recent} AND site IN (
                SELECT site FROM fetches WHERE {recent} GROUP BY site ORDER BY count() DESC LIMIT {{most:UInt32}}
            ) GROUP BY site, host, folder
        ) AS parts GROUP BY site, host, prefix ORDER BY site, host, prefix
        """,
        since=since,
        most=most_sites,
    )
    return [convert(row, Cost) for row in rows]
