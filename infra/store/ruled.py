"""The queries behind the rules: evidence for the learner, and what a rule has suppressed."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Struct, convert

from .store import Store

_SINCE = "{since:DateTime64(6, 'UTC')}"
_SCOPES_A_QUERY = 50


class Sighting(Struct, frozen=True):
    """One fetch of a URL. Its signature is empty if it gave no page."""

    url: str
    signature: str
    at: float = 0
    fetch_id: str = ""
    title: str = ""
    canonical_url: str = ""
    characters: int = 0


def sightings(
    store: Store, scopes: list[tuple[str, str]], since: float, limit: int
) -> dict[tuple[str, str], list[Sighting]]:
    """The newest of each host and shape of path, newest first."""
    found: dict[tuple[str, str], list[Sighting]] = {}
    for start in range(0, len(scopes), _SCOPES_A_QUERY):
        hosts, shapes = map(list, zip(*scopes[start : start + _SCOPES_A_QUERY], strict=True))
        rows = store.rows(
            "SELECT host, shape, url, signature, toFloat64(fetched_at) AS at, fetch_id, title, canonical_url, "
            "characters FROM content_rows WHERE host IN {hosts:Array(String)} "
            "AND has(arrayZip({hosts:Array(String)}, {shapes:Array(String)}), (host, shape)) "
            f"AND fetched_at >= {_SINCE} ORDER BY fetched_at DESC LIMIT {int(limit)} BY host, shape",
            hosts=hosts,
            shapes=shapes,
            since=datetime.fromtimestamp(since, UTC),
        )
        for row in rows:
            found.setdefault((row["host"], row["shape"]), []).append(convert(row, Sighting))
    return found


def count_suppressed(store: Store, rules: list[str]) -> int:
    sql = "SELECT count() AS n FROM rule_rows FINAL WHERE rule IN {rules:Array(String)} AND NOT restored"
    return int(store.rows(sql, rules=rules)[0]["n"])


def suppressed(store: Store, rules: list[str], limit: int = 20_000) -> list[dict[str, Any]]:
    """Some of the requests that these rules acted on, and that have not been submitted again."""
    sql = "SELECT * FROM rule_rows FINAL WHERE rule IN {rules:Array(String)} AND NOT restored LIMIT {limit:UInt32}"
    return store.rows(sql, rules=rules, limit=limit)


def mark_restored(store: Store, rows: list[dict[str, Any]]) -> None:
    store.insert("rule_rows", [row | {"restored": 1} for row in rows])
