"""Which rows an export with a cursor gives: those in the log since its last position, as they stand now."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec import Struct

from ....schemas.errors import InputError
from ..store import Store
from . import changes_log as log
from . import exports
from .changes import ERASED
from .changes_states import LIVE_PAGE, Kind, items_among
from .exports import Filters

START_AGAIN = "Delete the cursor file and empty what it feeds, and the next export gives every live row"

_KINDS: dict[str, Kind] = {"pages": "page", "items": "item"}
_LISTED = 5000  # keys that a query can name


class Position(Struct, kw_only=True):
    heads: dict[int, int]  # the last number of each writer
    # A hash of each key that has been the job's. A page can join a job without changing, and leave it by retention.
    members: list[int] = []


class Changes(NamedTuple):
    upserts: str  # SQL for the rows
    deletes: str  # SQL for `site`, `url`, `key`, `reason` and `at`; empty if there can be none
    position: Position


def changes_since(store: Store, table: str, filters: Filters, seen: Position | None) -> Changes:
    """The position is taken before any row is read, so what is written meanwhile comes again next time."""
    kind = _KINDS[table]
    id = "url_key" if kind == "page" else "key_id"
    heads = log.heads(store, kind)
    if seen:
        check_kept(store, table, seen)
        if any(number > heads.get(writer, 0) for writer, number in seen.heads.items()):
            raise InputError(
                f"--cursor: the database is older than the cursor, as after a restore. {START_AGAIN}"
            )
    entries = log.entries_between(kind, seen.heads if seen else heads, heads)
    changed = keys = f"(SELECT site, id FROM ({entries}))"
    position, of_job = Position(heads=heads), "1"
    if filters.job:
        members = exports.job_keys(table)
        query = f"SELECT sipHash64(site, {id}) AS hash, (site, {id}) IN {changed} AS logged FROM ({members})"
        now = {int(row["hash"]): row["logged"] for row in store.stream_rows(query, job=filters.job)}
        known = set(seen.members if seen else ())
        position.members = sorted(known | now.keys())
        if joined := [hash for hash, logged in now.items() if not (logged or hash in known)]:
            keys = f"(SELECT site, id FROM {changed} UNION ALL SELECT * FROM ({members}) WHERE {_among(id, joined)})"
        # One that joined during the last export may have been given but not noted, and an erasure leaves no trace.
        reached = exports.job_keys(table, whatever_result=True)
        of_job = f"(site, id) IN ({reached}) OR e.reason = '{ERASED}' OR {_among('id', known - now.keys())}"
    if seen is None:
        return Changes(_live(kind, ""), "", position)
    name, other = ("url", "'' AS key") if kind == "page" else ("key", "argMax(e.url, e.at) AS url")
    latest = (
        f"SELECT site, {name}, {other}, "
        "argMaxIf(e.reason, e.at, e.reason != '') AS reason, max(e.at) AS at "
        f"FROM ({entries}) AS e WHERE {of_job} GROUP BY site, {name}"
    )
    deletes = (
        f"SELECT * FROM ({latest}) AS p WHERE {exports.on_site('domain(p.url)', filters.host)} "
        f"AND (site, {name}) NOT IN (SELECT site, {name} FROM ({_live(kind, changed)}))"
    )
    return Changes(_live(kind, keys), deletes, position)


def check_kept(store: Store, table: str, seen: Position) -> None:
    """Raises InputError if the log cannot say all that has changed since."""
    if any(
        number > seen.heads.get(writer, 0) for writer, number in log.expired(store, _KINDS[table]).items()
    ):
        raise InputError(
            f"--cursor: changes since its last export have passed clickhouse.retention. {START_AGAIN}"
        )


def _live(kind: Kind, keys: str) -> str:
    if kind == "page":
        return f"SELECT * FROM page_rows FINAL WHERE {LIVE_PAGE}" + f" AND (site, url_key) IN {keys}" * bool(
            keys
        )
    return f"SELECT * FROM ({items_among(keys)}) WHERE NOT gone"


def _among(id: str, hashes: Collection[int]) -> str:
    """Too many to name select everything, which costs only repeated rows."""
    if not 0 < len(hashes) <= _LISTED:
        return str(int(bool(hashes)))
    return f"sipHash64(site, {id}) IN ({', '.join(f'{each:d}' for each in hashes)})"
