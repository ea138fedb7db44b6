"""Keeps the index in step with `pages`. Any write can be repeated, in any order.

`search_rows` holds what is searched, and `search_versions` says which of its rows count. A row is written before
its version, so no crash leaves a page that is noted as indexed and is not.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ...schemas.output.pages import Page
from ..store import Store
from ..store.engines.statement import time_text, url_key, valid_text
from ..store.store import Parameter
from ..store.values import slices
from .documents import LONGEST_TEXT, document_of

Key = tuple[str, str]  # site and url_key

AMONG_KEYS = "(site, url_key) IN arrayZip({sites:Array(String)}, {keys:Array(UUID)})"

_LOOKUP = 400  # keys a query
_INSERTED = 20_000_000  # characters of text an insert
_OUTDATED = 1 / 3  # the share of rows that makes a sweep, which rebuilds the index, worth its cost
_EPOCH = datetime.fromisoformat("1970-01-01")


class Gone(NamedTuple):
    """A response that shows a URL to have no page."""

    site: str
    url: str
    at: datetime
    reason: str
    has_products: bool = False  # it may still have some, so its items are not gone with it


class _Entry(NamedTuple):
    site: str
    url_key: str
    version: int
    fetched_at: str
    state: str
    url: str = ""
    host: str = ""
    title: str = ""
    text: str = ""
    language: str = ""
    reason: str = ""


def write(store: Store, pages: list[Page], gone: list[Gone], *, enabled: bool = True) -> None:
    """Unless `enabled`, pages are only noted as pending, which hides their older versions."""
    entries = [_of_page(page, enabled) for page in pages]
    for each in gone:
        at, state = time_text(each.at), "noindex" if each.has_products else "gone"
        version = _micros(at) << 65 | 1
        entries.append(
            _Entry(valid_text(each.site), url_key(each.url), version, at, state, reason=each.reason)
        )
    _apply(store, entries)


def pending(store: Store) -> int:
    """How many pages were stored without being indexed."""
    if not store.rows("SELECT 1 FROM search_versions WHERE state = 'pending' LIMIT 1"):
        return 0
    return int(store.rows("SELECT count() AS n FROM search_versions FINAL WHERE state = 'pending'")[0]["n"])


def reindex(store: Store) -> Iterator[int]:
    """Indexes the pending pages, and yields how many each step took. It can be interrupted."""
    last = ("", "00000000-0000-0000-0000-000000000000")
    while found := store.rows(
        "SELECT site, url_key FROM search_versions FINAL WHERE state = 'pending' "
        "AND (site > {site:String} OR site = {site:String} AND url_key > {key:UUID}) "
        "ORDER BY site, url_key LIMIT 2000",
        site=last[0],
        key=last[1],
    ):
        keys = [(row["site"], row["url_key"]) for row in found]
        entries: list[_Entry] = []
        for row in by_keys(
            store,
            "SELECT site, url_key, toString(version * 2 + 1) AS number, fetched_at, "
            "if(noindex OR gone_reason != '', 'noindex', 'indexed') AS state, url, host, title, "
            f"leftUTF8(text, {LONGEST_TEXT}) AS text, language FROM page_rows FINAL WHERE {AMONG_KEYS}",
            keys,
        ):
            entries.append(_Entry(version=int(row.pop("number")), **row))
            if len(entries) % _LOOKUP == 0 and sum(len(entry.text) for entry in entries) > _INSERTED:
                _apply(store, entries)
                entries = []
        _apply(store, entries)
        last = keys[-1]
        yield len(keys)


def sweep(store: Store) -> None:
    """Starts deleting outdated rows, if there are enough. ClickHouse finishes that by itself."""
    [row] = store.rows(
        "SELECT (SELECT count() FROM search_rows) AS stored, "
        "(SELECT count() FROM search_versions FINAL WHERE state = 'indexed') AS live, "
        "(SELECT count() FROM system.mutations WHERE database = currentDatabase() AND table = 'search_rows' "
        "AND NOT is_done) AS busy"
    )
    if row["busy"] or row["stored"] - row["live"] <= _OUTDATED * row["stored"]:
        return
    outdated = (
        "SELECT r.url_key, r.version FROM search_rows AS r JOIN search_versions AS v "
        "ON r.url_key = v.url_key AND r.site = v.site WHERE r.version < v.version"
    )
    if store.rows(f"{outdated} LIMIT 1"):
        store.execute(f"ALTER TABLE search_rows DELETE WHERE (url_key, version) IN ({outdated})")


def newest_versions(store: Store, keys: Sequence[Key]) -> dict[Key, int]:
    query = (
        "SELECT site, url_key, toString(max(version)) AS number FROM search_versions "
        f"WHERE {AMONG_KEYS} GROUP BY site, url_key"
    )
    return {(row["site"], row["url_key"]): int(row["number"]) for row in by_keys(store, query, keys)}


def by_keys(store: Store, query: str, keys: Sequence[Key], **more: Parameter) -> Iterator[dict[str, Any]]:
    """The rows of a query that has AMONG_KEYS."""
    for some in slices(sorted(set(keys)), _LOOKUP):
        sites, url_keys = zip(*some, strict=True)
        yield from store.rows(query, sites=list(sites), keys=list(url_keys), **more)


def _of_page(page: Page, enabled: bool) -> _Entry:
    state = "noindex" if page.noindex else "indexed" if enabled else "pending"
    at = time_text(page.fetched_at)
    version = _micros(at) << 65 | _micros(time_text(page.extracted_at)) << 1 | (state != "pending")
    content = (page.url, page.host, page.title, page.text, page.language)
    return _Entry(valid_text(page.site), url_key(page.url), version, at, state, *content)


def _micros(time: str) -> int:
    return (datetime.fromisoformat(time) - _EPOCH) // timedelta(microseconds=1)


def _apply(store: Store, entries: list[_Entry]) -> None:
    latest = {(each.site, each.url_key): each for each in sorted(entries, key=lambda each: each.version)}
    known = newest_versions(store, [key for key, each in latest.items() if each.state == "indexed"])
    fresh = [each for key, each in latest.items() if each.version > known.get(key, -1)]
    rows, size = [], 0
    for each in fresh:
        if each.state == "indexed":
            rows.append(_row(each))
            size += min(len(each.text), LONGEST_TEXT)
        if size > _INSERTED:
            store.insert("search_rows", rows)
            rows, size = [], 0
    store.insert("search_rows", rows)
    store.insert(
        "search_versions", [_identity(each) | {"state": each.state, "reason": each.reason} for each in fresh]
    )


def _identity(entry: _Entry) -> dict[str, Any]:
    version = str(entry.version)
    return {"site": entry.site, "url_key": entry.url_key, "version": version, "fetched_at": entry.fetched_at}


def _row(entry: _Entry) -> dict[str, Any]:
    path = "/" + entry.url.partition("://")[2].partition("/")[2]
    place = {"host": entry.host, "path": path, "language": entry.language}
    return _identity(entry) | place | document_of(entry.title, entry.text, entry.language)._asdict()
