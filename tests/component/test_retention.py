# ruff: noqa: F401, F811
"""Old rows leave the tables, and their minutes' counters stay."""

from datetime import timedelta

import pytest

from harness.crawls import until
from tests.support.store_samples import NOON, URL, dead, front, local, outcome, page, settings, store
from tidecrawl.infra.store import open_store
from tidecrawl.infra.store.reports.totals import first_activity
from tidecrawl.infra.store.tables.catalog import TABLES
from tidecrawl.infra.store.tables.retention import expire, in_force, remember
from tidecrawl.infra.store.tables.rows import write
from tidecrawl.schemas.settings import DAY, ClickHouse

STATS = "SELECT * FROM stats_per_minute ORDER BY minute"


def fill(store, ages):
    times = {str(age): NOON - timedelta(days=age) for age in ages}
    write(
        store,
        [page(id, URL + id, at) for id, at in times.items()],
        [outcome(id, "fetched", URL + id, at, 200) for id, at in times.items()],
        [dead(id, at) for id, at in times.items()],
    )


def kept(store, table, column="id"):
    return sorted(int(row[column]) for row in store.rows(f"SELECT {column} FROM {table}"))


def settle(store):
    expire(store, NOON)
    pending = "SELECT 1 FROM system.mutations WHERE database = currentDatabase() AND NOT is_done"
    until(lambda: not store.rows(pending), "the deletions")


def test_old_rows_go_and_their_counters_stay(store):
    fill(store, [0, 89, 91, 200, 364, 500])
    before = store.rows(STATS)
    assert [(row["requests"], row["extracted"], row["bytes"]) for row in before] == [(1, 1, 100)] * 6
    for _ in range(2):
        settle(store)
        for table in ("fetches", "outcomes", "outcome_keys", "dead"):
            assert kept(store, table) == [0, 89]
        assert kept(store, "extraction_rows", "fetch_id") == [0, 89]
        assert kept(store, "pages", "fetch_id") == [0, 89, 91, 200, 364]
        assert store.rows(STATS) == before
        assert first_activity(store) == NOON - timedelta(days=500)
        fill(store, [200])  # a replay
        assert store.rows(STATS) == before


def test_nothing_is_rewritten_for_a_few_overdue_rows_or_a_whole_month(local):
    with open_store(local, owner=True) as store:
        fill(store, [0, 200])
        settle(store)
        fill(store, [91])
        settle(store)
        assert kept(store, "outcomes") == [0, 91]
        assert {row["table"] for row in store.rows("SELECT table FROM system.mutations")} == {"dead_rows"}


def test_a_default_changes_nothing_that_was_set(store):
    steps = [
        ({}, (90, 365)),
        ({"retention": 400 * DAY}, (400, 365)),
        ({"page_retention": 0}, (400, 0)),
        ({}, (400, 0)),
    ]
    for given, days in steps:
        remember(store, ClickHouse(**given))
        assert tuple(seconds / DAY for seconds in in_force(store).values()) == days
    fill(store, [300, 900])
    settle(store)
    assert (kept(store, "fetches"), kept(store, "pages", "fetch_id")) == ([300], [300, 900])
    remember(store, ClickHouse(retention=DAY, page_retention=4e9))
    settle(store)
    assert (kept(store, "fetches"), kept(store, "pages", "fetch_id")) == ([], [300, 900])


def test_embedded_clickhouse_keeps_no_logs_of_its_own(local):
    with open_store(local, owner=True) as store:
        fill(store, [0])
        store.execute("SYSTEM FLUSH LOGS")
        stored = store.rows("SELECT DISTINCT database FROM system.tables WHERE engine LIKE '%MergeTree'")
    assert stored == [{"database": "crawl"}]
    assert list(local.folder.rglob("*.log")) == []


def test_the_catalog_lists_every_table_and_a_time_for_each_that_expires(local):
    tables = "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%MergeTree'"
    times = (
        "SELECT table, name FROM system.columns WHERE database = currentDatabase() AND type LIKE 'DateTime%'"
    )
    with open_store(local, owner=True) as store:
        made = {row["name"] for row in store.rows(tables)} - {"tidecrawl_migrations"}
        dated = {(row["table"], row["name"]) for row in store.rows(times)}
    assert made == {table.name for table in TABLES}
    assert {(table.name, table.dated_by) for table in TABLES if table.kept_by} <= dated
