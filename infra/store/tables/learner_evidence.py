"""The queries that give the learner its evidence."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Struct, convert

from ....schemas.urls import host_of, site_of
from ..engines.statement import url_key
from ..store import Store
from ..values import slices

_SINCE = "{since:DateTime64(6, 'UTC')}"


class Sighting(Struct, frozen=True):
    """One fetch of a URL. Its signature is empty if it gave no page."""

    url: str
    signature: str
    at: float = 0
    fetch_id: str = ""
    title: str = ""
    canonical_url: str = ""
    characters: int = 0
    link_digests: tuple[str, ...] = ()  # empty if its links and products were not read


def sightings(
    store: Store, scopes: list[tuple[str, str]], since: float, limit: int
) -> dict[tuple[str, str], list[Sighting]]:
    """The newest of each host and shape of path, newest first."""
    found: dict[tuple[str, str], list[Sighting]] = {}
    for some in slices(scopes, 50):
        hosts, shapes = map(list, zip(*some, strict=True))
        rows = store.rows(
            "SELECT host, shape, url, signature, toFloat64(fetched_at) AS at, fetch_id, title, canonical_url, "
            "characters, link_digests FROM content_rows WHERE host IN {hosts:Array(String)} "
            "AND has(arrayZip({hosts:Array(String)}, {shapes:Array(String)}), (host, shape)) "
            f"AND fetched_at >= {_SINCE} ORDER BY fetched_at DESC LIMIT {int(limit)} BY host, shape",
            hosts=hosts,
            shapes=shapes,
            since=datetime.fromtimestamp(since, UTC),
        )
        for row in rows:
            found.setdefault((row["host"], row["shape"]), []).append(convert(row, Sighting))
    return found


def stored_pages(store: Store, urls: list[str]) -> dict[str, dict[str, Any]]:
    """The `meta` and `depth` of those that are in `pages`, by URL."""
    found: dict[str, dict[str, Any]] = {}
    for some in slices(urls, 500):
        rows = store.rows(
            "SELECT url, meta, depth FROM page_rows FINAL "
            "WHERE site IN {sites:Array(String)} AND url_key IN {keys:Array(UUID)}",
            sites=sorted({site_of(host_of(url)) for url in some}),
            keys=[url_key(url) for url in some],
        )
        found |= {row["url"]: row for row in rows}
    return found
