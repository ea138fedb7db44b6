"""The log of changes. It says which pages and items changed, and readers look up how those stand now.

Each process numbers its own rows and writes them one at a time. So whoever has seen a writer's row has seen all
its earlier ones, whatever the clocks and the other writers do.
"""

import os
import secrets
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from ..engines.statement import time_text
from ..store import Store
from ..values import slices
from .changes_states import Kind

_A_ROW = 1000  # entries
_SENT = "SELECT kind, writer, number FROM change_marks FINAL WHERE mark = 'sent'"
_UNSENT = (
    "SELECT kind, writer, number FROM change_rows AS c "
    f"LEFT JOIN ({_SENT}) AS sent USING (kind, writer) WHERE NOT from_sink AND c.number > ifNull(sent.number, 0)"
)


class Entry(NamedTuple):
    site: str
    id: str
    url: str
    key: str  # an item's
    reason: str  # empty for an upsert


class Unsent(NamedTuple):
    kind: Kind
    writer: int
    number: int
    entries: list[Entry]


@dataclass
class _Writer:
    # Later writers mostly have higher ids, which keeps a cursor's query short. Nothing else depends on that.
    id: int = field(default_factory=lambda: int(time.time()) << 28 | secrets.randbits(28))
    number: int = 0
    turn: threading.Lock = field(default_factory=threading.Lock)


@cache
def _writer_of(process: int) -> _Writer:
    return _Writer()


def append(store: Store, kind: Kind, entries: list[Entry], *, from_sink: bool) -> None:
    """The sink publishes its own entries before it commits. Anyone else's wait for a sink to send them."""
    writer = _writer_of(os.getpid())
    with writer.turn:
        rows = []
        for some in slices(entries, _A_ROW):
            # A number is never used again, since an insert that failed may still have been carried out.
            writer.number += 1
            columns = zip(("sites", "ids", "urls", "keys", "reasons"), zip(*some, strict=True), strict=True)
            place = {"from_sink": from_sink, "kind": kind, "writer": writer.id, "number": writer.number}
            rows.append(place | {"at": time_text(datetime.now(UTC))} | {n: list(v) for n, v in columns})
        store.insert("change_rows", rows)


def heads(store: Store, kind: Kind) -> dict[int, int]:
    """The last number of each writer that there has ever been."""
    rows = store.rows(
        "SELECT writer, max(number) AS last FROM (SELECT kind, writer, number FROM change_rows UNION ALL "
        "SELECT kind, writer, number FROM change_marks) WHERE kind = {kind:String} GROUP BY writer",
        kind=kind,
    )
    return {row["writer"]: row["last"] for row in rows}


def expired(store: Store, kind: Kind) -> dict[int, int]:
    """The last number that each writer has lost to retention."""
    query = "SELECT writer, number FROM change_marks FINAL WHERE mark = 'expired' AND kind = {kind:String}"
    return {row["writer"]: row["number"] for row in store.rows(query, kind=kind)}


def entries_between(kind: Kind, seen: dict[int, int], now: dict[int, int]) -> str:
    """SQL for the entries after one result of `heads`, up to another at least."""
    newest = max(seen, default=0)
    ranges = [
        f"writer = {writer:d} AND number > {seen.get(writer, 0):d} AND number <= {last:d}"
        for writer, last in now.items()
        if writer <= newest and last > seen.get(writer, 0)
    ]
    return (
        "SELECT site, id, url, key, reason, at FROM change_rows "
        "ARRAY JOIN sites AS site, ids AS id, urls AS url, keys AS key, reasons AS reason "
        f"WHERE kind = '{kind}' AND ({' OR '.join([f'writer > {newest:d}', *ranges])})"
    )


def next_unsent(store: Store) -> Unsent | None:
    for place in store.rows(f"{_UNSENT} ORDER BY writer, number LIMIT 1"):
        for row in store.rows(
            "SELECT arrayZip(sites, ids, urls, keys, reasons) AS entries FROM change_rows WHERE NOT from_sink "
            "AND kind = {kind:String} AND writer = {writer:UInt64} AND number = {number:UInt64}",
            **place,
        ):
            return Unsent(**place, entries=[Entry(*each) for each in row["entries"]])
    return None


def mark_sent(store: Store, unsent: Unsent) -> None:
    place = {"kind": unsent.kind, "writer": unsent.writer, "number": unsent.number}
    store.insert("change_marks", [{"mark": "sent"} | place])


def expire(store: Store, cutoff: datetime) -> None:
    """The marks go first, so that a cursor which needs these rows is refused."""
    old = f"at < toDateTime('{time_text(cutoff)[:19]}', 'UTC')"
    marks = store.rows(
        f"SELECT 'expired' AS mark, kind, writer, max(c.number) AS number FROM change_rows AS c WHERE {old} "
        "GROUP BY kind, writer"
    )
    if not marks:
        return
    store.insert("change_marks", marks)
    store.execute(f"ALTER TABLE change_rows DELETE WHERE {old}")
    deleted = f"SELECT kind, site, id FROM announced_rows FINAL WHERE digest = 0 AND {old}"
    if store.rows(f"{deleted} LIMIT 1"):
        store.execute(f"ALTER TABLE announced_rows DELETE WHERE {old} AND (kind, site, id) IN ({deleted})")
