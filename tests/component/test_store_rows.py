# ruff: noqa: F401, F811
import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from tests.support.store_samples import NOON, URL, after, dead, front, outcome, page, settings, store
from tidecrawl.infra.store.reports.totals import COUNTERS, Totals, minutes, totals
from tidecrawl.infra.store.tables.rows import write
from tidecrawl.schemas.messages import Copy, Fetch, Purpose

PUBLIC = {
    "pages": "url host title text language depth fetched_at meta",
    "fetches": "url host status error bytes latency_ms fetched_at",
    "outcomes": "url submitted_url final_url outcome reason at meta",
    "stats_per_minute": "minute fetched extracted failed dropped duplicates bytes",
    "items": "url sku name brand price currency category image fields",
    "dead": "at stage topic partition offset reason key value",
}


def column(store, sql):
    return [next(iter(row.values())) for row in store.rows(sql)]


def test_public_tables_have_their_columns(store):
    for table, names in PUBLIC.items():
        types = {row["name"]: row["type"] for row in store.rows(f"DESCRIBE {table}")}
        assert set(names.split()) <= set(types)
        assert types.get("meta", "Map(String, String)") == "Map(String, String)"


def test_redelivery_in_any_split_counts_once(store):
    store.execute("SYSTEM STOP MERGES outcome_rows")
    kinds = [("fetched", 200), ("waiting", 503), ("failed", 0), ("failed", 404), ("redirected", 301)]
    kinds += [("duplicate", None), ("dropped", None), ("disallowed", None), ("unread", None)]
    outcomes = [
        outcome(f"{kind}{status}-{n}", kind, f"{URL}{n}", after(n), status)
        for kind, status in kinds
        for n in range(90)
    ]
    outcomes.append(outcome("robots", status=200, purpose=Purpose.ROBOTS))
    pages = [page(f"f{n}", f"{URL}{n}", after(n)) for n in range(90)]
    chance = random.Random(1)
    for _ in range(3):
        write(store, chance.choices(pages, k=50), chance.choices(outcomes, k=400), [dead()])
    write(store, pages, outcomes, [dead()])

    def expected(n):
        each = dict.fromkeys(COUNTERS, n)
        return each | {"requests": 5 * n, "fetched": 4 * n, "failed": 2 * n, "bytes": 500 * n, "items": 0}

    assert minutes(store, NOON, after(600)) == {NOON: expected(60), after(60): expected(30)}
    counts = [column(store, f"SELECT count() FROM {table}")[0] for table in PUBLIC]
    assert counts == [90, 450, 811, 2, 0, 1]


@pytest.mark.parametrize("kind", ["disallowed", "waiting", "failed"])
def test_an_outcome_repeated_with_another_time_keeps_its_first(store, kind):
    ids = [f"it's\t{n}" for n in range(600)]
    write(store, [], [outcome(id, kind, at=after(s)) for s in (0, 70) for id in ids], [])
    write(store, [], [outcome(id, kind, at=after(90 * 86_400)) for id in ids], [])
    assert store.rows("SELECT at, count() AS n FROM outcomes GROUP BY at") == [
        {"at": "2026-03-04 12:00:00.000000", "n": 600}
    ]


def test_the_newest_fetch_wins_and_then_its_newest_extraction(store):
    new, old = after(100 * 86_400), NOON
    steps = [
        (page("new", URL + "?a=1&b=2", new, title="first"), "first"),
        (page("old", URL + "?b=2&a=1", old, title="replayed", extracted_at=after(9e7)), "first"),
        (page("new", URL + "?a=1&b=2", new, title="better", extracted_at=after(8e7)), "better"),
        (page("new", URL + "?a=1&b=2", new, title="first"), "better"),
    ]
    for version, title in steps:
        write(store, [version], [], [])
        assert column(store, "SELECT title FROM pages") == [title]
    assert column(store, "SELECT title FROM pages WHERE url LIKE '%b=2&a=1' OR title = 'first'") == []
    assert column(store, f"SELECT title FROM pages WHERE url = '{URL}?b=2&a=1'") == []
    assert column(store, "SELECT extracted FROM stats_per_minute") == [1, 1]


def test_no_value_fails_a_batch(store):
    text = "日本語 \ud800 \0 \\ ' \" \n \u2028 {a:String} %s"
    times = [
        datetime.min.replace(tzinfo=timezone(timedelta(hours=9))),
        datetime.max.replace(tzinfo=timezone(timedelta(hours=-9))),
        NOON.replace(tzinfo=None),
        *(datetime(1971 + n, 1, 1, tzinfo=UTC) for n in range(102)),
    ]
    every_byte = bytes(range(256))
    pages, outcomes, letters = [], [], []
    for n, at in enumerate(times):
        number = (-1) ** n * 10**30
        id = f"{text}{n}"
        fetch = Fetch(
            id=id, at=at, status=number, error=text, bytes=number, latency_ms=number, attempt=number
        )
        pages.append(page(id, id, at, text=text, depth=number, meta={text: text}, date="0000-99-99"))
        outcomes.append(
            outcome(id, "failed", id, at, fetch=fetch, priority=number, depth=number, reason=text)
        )
        letters.append(dead(id, at, offset=number, partition=number, key=b"\xff", value=every_byte))
    outcomes.append(outcome(text * 20_000, "disallowed", text * 20_000))
    write(store, pages, outcomes, letters)
    kept = text.replace("\ud800", "\ufffd")
    assert store.rows("SELECT text, meta FROM pages") == [{"text": kept, "meta": {kept: kept}}] * len(times)
    assert column(store, "SELECT hex(value) FROM dead") == [every_byte.hex().upper()] * len(times)
    assert column(store, "SELECT sum(failed) FROM stats_per_minute") == [len(times)]
    assert store.rows("SELECT {text:String} AS text", text=text) == [{"text": kept}]


def test_totals_are_exact_from_an_instant(store):
    assert totals(store, NOON) == Totals()
    outcomes = [outcome(f"o{n}", at=after(n / 1000), status=200) for n in range(5)]
    outcomes += [outcome(f"d{n}", "dropped", at=after(n / 1000), reason="invalid_url") for n in range(4)]
    write(store, [page(f"o{n}", at=after(n / 1000)) for n in range(5)], outcomes, [])
    found = totals(store, after(0.002).astimezone(timezone(timedelta(hours=9))))
    assert found == Totals(
        pages=3, requests=3, bytes=300, outcomes={("fetched", ""): 3, ("dropped", "invalid_url"): 2}
    )
    assert found.count("dropped") == 2


def test_a_recent_range_does_not_read_all_history(store):
    at = "toDateTime64('2026-03-01', 6, 'UTC') + number * 2"
    for table in (
        "fetch_rows (fetched_at, id)",
        "outcome_rows (at, id)",
        "extraction_rows (fetched_at, fetch_id)",
    ):
        store.execute(f"INSERT INTO {table} SELECT {at}, toString(number) FROM numbers(300000)")
    for start in ("'2026-03-07 22:00:00'", "toDateTime64('2026-03-07 22:00:00', 6, 'UTC')"):
        query = f"SELECT sum(requests) AS n FROM stats_per_minute WHERE minute >= {start}"
        assert store.rows(query) == [{"n": 1200}]
        plan = store.rows(f"EXPLAIN ESTIMATE {query}")
        assert len(plan) == 3
        assert all(step["rows"] < 20_000 for step in plan)


def test_an_asset_counts_as_a_request_and_is_never_taken_for_its_urls_page(store):
    copy = Copy(fetch_id="a", at=NOON, partition=0, offset=0)
    assets = [
        outcome("a", status=200, purpose=Purpose.ASSET, copy=copy),
        outcome("b", "failed", at=after(2), status=404, purpose=Purpose.ASSET),
        outcome("c", "dropped", at=after(3), purpose=Purpose.ASSET, rules=["mine"]),
    ]
    write(store, [page("f")], [outcome("f", status=200), *assets], [])
    counted = totals(store, NOON)
    assert (counted.requests, counted.outcomes) == (3, {("fetched", ""): 1})
    assert store.rows("SELECT requests, failed, dropped FROM stats_per_minute") == [
        {"requests": 3, "failed": 0, "dropped": 0}
    ]
    sizes = [
        column(store, f"SELECT count() FROM {table}") for table in ("copy_rows", "rule_rows", "fetch_yield")
    ]
    assert sizes == [[0], [0], [1]]
