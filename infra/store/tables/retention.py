"""Deletes old rows, so that a long crawl's disk use is bounded.

Not by ClickHouse's TTL, which could delete a minute's rows before its counters are copied. Whole months are
dropped. What is left takes a rewrite of the parts that hold it, so that waits until enough is overdue.
"""

import math
from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta

from ....schemas.settings import ClickHouse
from ..engines.statement import time_text
from ..store import Store
from ..values import time_of
from .catalog import HISTORY, PAGES, TABLES

SLACK = 0.1  # the share of the retention by which a row may be overdue
_SETTINGS = (HISTORY, PAGES)


def in_force(store: Store) -> dict[str, float]:
    """Seconds, by setting. 0 is for ever."""
    chosen = {row["setting"]: row["seconds"] for row in store.rows("SELECT * FROM retention_rows FINAL")}
    return {name: float(chosen.get(name, getattr(ClickHouse(), name))) for name in _SETTINGS}


def remember(store: Store, settings: ClickHouse, given: Collection[str] = ()) -> None:
    """`given` names the settings that the user set. One that was merely left at its default changes nothing,
    so that a forgotten `--config` cannot shorten it."""
    chosen = {
        name: getattr(settings, name)
        for name in _SETTINGS
        if f"clickhouse.{name}" in given or getattr(settings, name) != getattr(ClickHouse(), name)
    }
    _set(store, chosen)


def keep_at_least(store: Store, earlier: Mapping[str, float]) -> None:
    """For a database that takes the place of another, which had `earlier` in force."""
    longest = {
        name: max(seconds, earlier.get(name, seconds), key=lambda each: each or math.inf)
        for name, seconds in in_force(store).items()
    }
    _set(store, longest)


def _set(store: Store, chosen: Mapping[str, float]) -> None:
    now, before = time_text(datetime.now(UTC)), in_force(store)
    rows = [
        {"setting": name, "seconds": seconds, "at": now}
        for name, seconds in chosen.items()
        if seconds != before[name]
    ]
    store.insert("retention_rows", rows)


def expire(store: Store, now: datetime) -> None:
    """Starts the deletions that are due, which ClickHouse finishes by itself. Safe to repeat or interrupt."""
    for name, seconds in in_force(store).items():
        if not 0 < seconds < now.timestamp():
            continue
        tables = {table.name: table.dated_by for table in TABLES if table.kept_by == name}
        cutoff = (now.astimezone(UTC) - timedelta(seconds=seconds)).replace(second=0, microsecond=0)
        overdue = cutoff - timedelta(seconds=seconds * SLACK)
        due = any(_has(store, table, _older(name, column, overdue)) for table, column in tables.items())
        if not due or tables.keys() & _busy(store):
            continue
        if name == HISTORY:
            store.execute(
                f"INSERT INTO minute_rows SELECT * FROM counted_minutes WHERE minute < {_literal(cutoff)}"
            )
        for table, column in tables.items():
            _drop_months(store, table, _first_kept(store, name, cutoff))
            if _has(store, table, condition := _older(name, column, cutoff)):
                store.execute(f"ALTER TABLE {table} DELETE WHERE {condition}")


def _older(setting: str, column: str, moment: datetime) -> str:
    """An imported page is dated by its capture, which may be years back, and kept from its import."""
    condition = f"{column} < {_literal(moment)}"
    if setting == PAGES and column != "imported_at":
        condition += f" AND toDateTime({column}, 'UTC') NOT IN ({_captures(moment)})"
    return condition


def _captures(since: datetime) -> str:
    return f"SELECT captured_at FROM import_rows WHERE imported_at >= {_literal(since)}"


def _first_kept(store: Store, setting: str, cutoff: datetime) -> datetime:
    rows = store.rows(f"{_captures(cutoff)} ORDER BY captured_at LIMIT 1") if setting == PAGES else []
    return min([cutoff, *(time_of(row["captured_at"]) for row in rows)])


def _drop_months(store: Store, table: str, cutoff: datetime) -> None:
    months = store.rows(
        f"SELECT DISTINCT partition_id AS month FROM system.parts WHERE database = currentDatabase() "
        f"AND table = '{table}' AND active AND match(partition_id, '^[0-9]+$') AND month < '{cutoff:%Y%m}'"
    )
    for row in months:
        store.execute(
            f"ALTER TABLE {table} DROP PARTITION ID '{row['month']}' SETTINGS max_partition_size_to_drop = 0"
        )


def _has(store: Store, table: str, condition: str) -> bool:
    return bool(store.rows(f"SELECT 1 FROM {table} WHERE {condition} LIMIT 1"))


def _busy(store: Store) -> set[str]:
    rows = store.rows("SELECT table FROM system.mutations WHERE database = currentDatabase() AND NOT is_done")
    return {row["table"] for row in rows}


def _literal(moment: datetime) -> str:
    return f"toDateTime64('{time_text(moment)}', 6, 'UTC')"
