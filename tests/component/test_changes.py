# ruff: noqa: F401, F811
"""Gone pages, and exports with a cursor, through the real database."""

import csv
import io
import json
import shutil
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import permutations

import pytest

from tests.support.items import item
from tests.support.store_samples import URL, after, local, outcome, page
from tidecrawl.agents.sink.batch import Batch
from tidecrawl.agents.sink.changes.messages import messages_for
from tidecrawl.console.exporting import export_table
from tidecrawl.infra.search import search
from tidecrawl.infra.store import migrate, open_store
from tidecrawl.infra.store.engines.statement import url_key
from tidecrawl.infra.store.feeds import changes, changes_log, changes_states
from tidecrawl.infra.store.reports.stored_rows import newest_unrendered
from tidecrawl.infra.store.tables import judged_items, products, retention, rows
from tidecrawl.schemas.errors import InputError, ServiceError
from tidecrawl.schemas.messages import Fetched, Request, Retraction
from tidecrawl.schemas.products import Correction

OTHER = "https://example.com/b"


class Feed:
    def __init__(self, settings, store, cursor):
        self.settings, self.store, self.cursor = settings, store, cursor

    def write(self, *messages):
        self.batch(*messages).write(self.store, self.settings)

    def crash_after_rows(self, *messages):
        self.batch(*messages).write_rows(self.store, self.settings)

    def batch(self, *messages):
        kinds = {"pages": "Page", "outcomes": "Outcome", "items": "Item"}
        return Batch(
            **{name: [m for m in messages if type(m).__name__ == kind] for name, kind in kinds.items()}
        )

    def output(self, table="pages", format="jsonl", **options):
        chunks = []
        export_table(self.settings, table, chunks.extend, format, **{"cursor": self.cursor} | options)
        return b"".join(chunks)

    def rows(self, table="pages", **options):
        return [json.loads(line) for line in self.output(table, **options).splitlines()]

    def news(self, table="pages", shown="text", **options):
        """By name: the value that is upserted, or the reason for the delete."""
        found = self.rows(table, **options)
        news = {
            row.get("key", row["url"]): row[shown] if row["change"] == "upsert" else f"-{row['reason']}"
            for row in found
        }
        assert len(news) == len(found)
        return news

    def join(self, job, url, result="page", at="2026-03-04 12:00:00"):
        place = {"url": url, "url_key": url_key(url), "site": "example.com"}
        self.store.insert("job_url_rows", [place | {"job": job, "result": result, "at": at}])


@pytest.fixture
def feed(local, tmp_path):
    with open_store(local, owner=True) as store:
        yield Feed(local, store, tmp_path / "cursor")


def not_found(at, url=URL):
    return outcome(f"404-{url}-{at}", "failed", url, after(at), 404, reason="http_404")


def test_a_page_through_its_life(feed):
    feed.write(
        page(text="tide", fields={"b": "1", "a": "é"}), page(url=OTHER, noindex=True), not_found(0, URL + "x")
    )
    assert feed.news() == {URL: "tide"}
    assert feed.news() == {}

    same = {"text": "tide", "fields": {"a": "é", "b": "1"}}
    feed.write(page("refetch", at=after(1), signature="footer", meta={"job": "2"}, **same))
    feed.write(page("refetch", at=after(1), extracted_at=after(50), replayed=True, **same))
    feed.write(page(extracted_at=after(50), replayed=True, **same), page("2", at=after(0.5), **same))
    assert feed.news() == {}

    feed.write(page("refetch", at=after(1), extracted_at=after(60), replayed=True, text="tides"))
    feed.write(page("late", URL + "/late", after(-1000)))
    assert feed.news() == {URL: "tides", URL + "/late": "Text"}

    feed.write(not_found(2))
    assert feed.news() == {URL: "-http_404"}
    replayed = page("refetch", at=after(1), extracted_at=after(70), replayed=True, text="tides again")
    feed.crash_after_rows(replayed)
    assert URL not in [row["url"] for row in feed.rows(cursor=None)]
    feed.write(replayed)
    assert feed.news() == {}
    assert not search(feed.store, "tides").hits
    assert feed.store.rows("SELECT url, text, gone_reason, gone_at FROM pages WHERE gone ORDER BY url") == [
        {
            "url": URL,
            "text": "tides again",
            "gone_reason": "http_404",
            "gone_at": "2026-03-04 12:00:02.000000",
        },
        {"url": OTHER, "text": "Text", "gone_reason": "noindex", "gone_at": "2026-03-04 12:00:00.000000"},
    ]
    assert {row["url"]: row["fetch_id"] for row in feed.rows(cursor=None)} == {
        OTHER: "f",
        URL + "/late": "late",
    }

    feed.write(page("back", at=after(3), text="tides"))
    assert feed.news() == {URL: "tides"}
    assert search(feed.store, "tides").hits
    feed.write(page("hidden", at=after(4), text="tides", noindex=True))
    assert feed.news() == {URL: "-noindex"}
    taken_back = Retraction(fetch_id="late", fetched_at=after(-1000), extracted_at=after(80))
    feed.write(
        outcome("x", "unread", URL + "/late", after(-1000), reason="consent_banner", retracted=taken_back)
    )
    assert feed.news() == {URL + "/late": "-withdrawn"}


def test_the_latest_fetch_decides_in_any_order_of_arrival(feed):
    def history(url):
        empty = outcome(f"{url}:unread:3", "unread", url, after(3), reason="no_text")
        return [page("1", url, after(1)), empty, page("2", url, after(2), text="newer"), not_found(4, url)]

    orders = list(permutations(range(4)))
    for step in [*range(4), 0]:
        feed.write(*(history(f"{URL}/{n}")[order[step]] for n, order in enumerate(orders)))
    query = (
        "SELECT gone_reason, toSecond(gone_at) AS at, fetch_id, text, count() AS n FROM pages GROUP BY ALL"
    )
    assert feed.store.rows(query) == [
        {"gone_reason": "http_404", "at": 4, "fetch_id": "2", "text": "newer", "n": len(orders)}
    ]


def test_a_gone_page_keeps_its_whole_row_and_is_not_rendered_again(feed):
    feed.write(page(text="潮\0\n", markdown="# 潮", fields={"a": "é"}, meta={"b": "1"}, rendered=True))
    before = feed.store.rows(query := "SELECT * EXCEPT (gone, gone_reason, gone_at) FROM pages")
    response = Fetched(
        id="f", at=after(0), request=Request(id="r", url=URL, at=0), status=200, headers=[], body=b""
    )
    assert newest_unrendered(feed.store, [response])
    feed.write(not_found(1))
    assert feed.store.rows(f"{query} WHERE gone") == before
    assert not newest_unrendered(feed.store, [response]), "a replay would send it to the browser"


def test_a_delete_names_the_spelling_that_was_upserted(feed):
    first, second = URL + "?a=1&b=2", URL + "?b=2&a=1"
    feed.write(page(url=first))
    assert feed.news() == {first: "Text"}
    feed.write(page("2", second, after(1)))
    assert feed.news() == {first: "-respelt", second: "Text"}
    feed.write(not_found(2, first))
    assert feed.news() == {second: "-http_404"}


def test_a_crash_between_the_row_and_the_log_loses_nothing(feed):
    feed.write(page(), page(url=OTHER))
    feed.news()
    feed.crash_after_rows(edit := page("2", at=after(1), text="edited"), gone := not_found(1, OTHER))
    feed.write(edit, gone)
    assert feed.news() == {URL: "edited", OTHER: "-http_404"}

    # A new cursor sees a version that was never announced, and then the page goes back to the announced one.
    feed.crash_after_rows(brief := page("3", at=after(2), text="brief"))
    feed.cursor.unlink()
    assert feed.news() == {URL: "brief"}
    feed.write(brief, page("4", at=after(3), text="edited"))
    assert feed.news() == {URL: "edited"}


def test_the_slower_of_two_sinks_corrects_what_it_announced(feed):
    feed.write(page())
    slow, _ = feed.batch(page("2", at=after(1), text="brief")).write_rows(feed.store, feed.settings)
    assert slow.log_differences(feed.store, from_sink=True)
    feed.write(page("3", at=after(2)))
    slow.announce(feed.store)
    [upsert] = messages_for(feed.store, "page", slow.log_differences(feed.store, from_sink=True), {})
    assert upsert.text == "Text"


def test_writers_are_followed_whatever_their_clocks(feed, monkeypatch):
    assert feed.news() == {}
    writers = {id: changes_log._Writer(id) for id in (1, 5, 9)}
    for step, id in enumerate((5, 1, 9, 1, 5)):
        monkeypatch.setattr(changes_log, "_writer_of", lambda _, id=id: writers[id])
        feed.write(page(url=f"{URL}/{step}"))
        assert feed.news() == {f"{URL}/{step}": "Text"}


def test_an_item_through_its_life(feed):
    def news(shown="price"):
        return feed.news("items", shown)

    both = {"keys": ["sku:A", "sku:B"]}
    feed.write(item(0, "A", price=Decimal(5), **both), item(0, "B", price=Decimal(6), **both))
    assert news() == {"sku:A": 5, "sku:B": 6}
    feed.write(item(1, "A", price=Decimal(5), **both), item(1, "B", price=Decimal(6), **both))
    assert news() == {}
    feed.write(item(2, "A", price=Decimal("4.5")))
    assert news() == {"sku:A": 4.5, "sku:B": "-unlisted"}
    fix = Correction(site="example.com", key="sku:A", field="category", value="Hats", at=after(3))
    judged_items.correct(feed.store, [fix])
    [live] = [row for row in feed.rows("items", cursor=None) if not row["gone"]]
    assert feed.rows("items") == [{"change": "upsert", "reason": ""} | live]
    assert live["category"] == "Hats"
    judged_items.correct(feed.store, [fix])
    feed.write(outcome("e:unread:4", "unread", at=after(4), reason="no_text"))
    assert news() == {}
    feed.write(not_found(5))
    assert news() == {"sku:A": "-http_404"}
    feed.write(page(at=after(6)), item(6, "A", price=Decimal("4.5")))
    assert news() == {"sku:A": 4.5}
    entries = [changes_log.Entry("example.com", products.key_id("sku:A"), URL, "sku:A", "")]
    [upsert] = messages_for(feed.store, "item", entries, {})
    assert (upsert.price, upsert.list_price, upsert.category) == (Decimal("4.5"), None, "Hats")
    changes.record_erasure(feed.store, pages="0", items="site = 'example.com'")
    assert news() == {"sku:A": "-erased"}


def test_filters_and_jobs(feed):
    shop = "https://shop.example.com/c"
    feed.write(
        page(), page(url=OTHER), page(url=shop, host="shop.example.com"), item(0, "A"), item(0, "B", OTHER)
    )
    feed.join("one", URL)
    feed.join("one", OTHER, "dropped")
    of_shop = {"site": "shop.example.com", "since": "2026-01-01", "cursor": feed.cursor.with_name("shop")}
    of_items = {"job": "one", "cursor": feed.cursor.with_name("items")}
    assert feed.news(job=" one ") == {URL: "Text"}
    assert feed.news(**of_shop) == {shop: "Text"}
    assert feed.news("items", "sku", **of_items) == {"sku:A": "A"}
    assert [row["url"] for row in feed.rows(job="one", cursor=None)] == [URL]

    feed.join("one", OTHER)  # It joins with no change, from the cache.
    feed.write(not_found(1, shop))
    assert feed.news(job="one") == {OTHER: "Text"}
    assert feed.news("items", "sku", **of_items) == {"sku:B": "B"}
    changes.record_erasure(feed.store, pages=f"url = '{URL}'", items=f"url = '{URL}'")
    for table in ("job_url_rows", "page_rows", "product_rows", "item_page_rows"):
        feed.store.execute(f"ALTER TABLE {table} DELETE WHERE url = '{URL}' SETTINGS mutations_sync = 2")
    assert feed.news(job="one") == {URL: "-erased"}
    assert feed.news("items", "sku", **of_items) == {"sku:A": "-erased"}
    assert feed.news(**of_shop) == {shop: "-http_404"}

    result = {"site": "example.com", "result": "page", "at": "2026-03-04 12:00:00"}
    feed.store.insert("result_rows", [result | {"request_id": job, "job": job} for job in ("one", "two")])
    assert [
        row["request_id"] for row in feed.rows("results", job="two", since="2026-01-01", cursor=None)
    ] == ["two"]
    with pytest.raises(InputError, match="nothing is stored of a job named 'three'"):
        feed.rows(job="three", cursor=None)


@pytest.mark.parametrize("table", ["pages", "items"])
def test_csv_and_parquet_hold_both_changes(feed, tmp_path, table):
    feed.write(page(), item(0, "A"))
    feed.output(table)
    shutil.copy(feed.cursor, copy := tmp_path / "copy")
    feed.write(not_found(1), page(url=OTHER), item(0, "B", OTHER))
    expected = [("delete", URL), ("upsert", OTHER)]
    lines = csv.DictReader(io.StringIO(feed.output(table, "csv").decode()))
    assert sorted((row["change"], row["url"]) for row in lines) == expected
    export_table(feed.settings, table, file := tmp_path / "out.parquet", "parquet", cursor=copy)
    found = feed.store.rows(f"SELECT change, url FROM file('{file}') ORDER BY change")
    assert [tuple(row.values()) for row in found] == expected


def test_a_cursor_moves_only_after_a_whole_export_of_its_own(feed, tmp_path):
    feed.news()
    feed.write(page())
    before = feed.cursor.read_bytes()
    with pytest.raises(ServiceError, match="has not moved"):
        export_table(
            feed.settings, "pages", lambda chunks: next(filter(None, chunks)), "jsonl", cursor=feed.cursor
        )
    (damaged := tmp_path / "damaged").write_bytes(before[:-9])
    (foreign := tmp_path / "foreign").write_text(json.dumps(json.loads(before) | {"database": "other"}))
    (ahead := tmp_path / "ahead").write_text(
        json.dumps(json.loads(before) | {"position": {"heads": {"1": 1}}})
    )
    for options, message in [
        ({"table": "items"}, "belongs to `export pages`"),
        ({"site": "example.com"}, "belongs to `export pages`"),
        ({"table": "results"}, "is for pages and items"),
        ({"cursor": damaged}, "is damaged"),
        ({"cursor": foreign}, "another database"),
        ({"cursor": ahead}, "older than the cursor"),
        ({"cursor": tmp_path}, "not a regular file"),
        ({"cursor": tmp_path / "missing" / "cursor"}, "cannot write"),
    ]:
        arguments = {"table": "pages", "cursor": feed.cursor} | options
        with pytest.raises(InputError, match=message):
            export_table(feed.settings, out=pytest.fail, format="jsonl", **arguments)
    assert feed.cursor.read_bytes() == before
    assert not list(tmp_path.glob(".tidecrawl-*"))
    assert feed.news() == {URL: "Text"}


def test_retention_gives_deletes_and_refuses_a_cursor_that_it_has_passed(feed, tmp_path):
    feed.news(cursor=(old := tmp_path / "old"))
    feed.write(page(), page(url=OTHER))
    feed.write(page("2", OTHER, after(300 * 86400)))
    feed.news()
    feed.store.execute("ALTER TABLE page_rows DELETE WHERE fetch_id = 'f' SETTINGS mutations_sync = 2")
    changes_log.expire(feed.store, datetime.now(UTC) + timedelta(seconds=2))
    feed.store.insert("retention_rows", [{"setting": "retention", "seconds": 0}])
    changes.expire(feed.store, after(500 * 86400))
    assert feed.news() == {URL: "-expired"}
    with pytest.raises(InputError, match=r"have passed clickhouse\.retention"):
        feed.news(cursor=old)


def test_the_upgrade_marks_what_was_gone_and_announces_nothing(feed):
    ends = {
        "lost": ("failed", 404, {"reason": "http_404"}, "http_404"),
        "moved": ("redirected", 302, {"final_url": OTHER}, "moved"),
        "empty": ("unread", None, {"reason": "no_text"}, "no_text"),
        "walled": ("redirected", 302, {"final_url": "https://example.com/login"}, ""),
        "down": ("failed", 503, {"reason": "http_503"}, ""),
    }
    pages = [page(name, f"{URL}/{name}", title=name, fields={"a": "é"}) for name in ends]
    outcomes = [outcome(f"{n}1", e[0], f"{URL}/{n}", after(1), e[1], **e[2]) for n, e in ends.items()]
    rows.write(feed.store, pages, outcomes, [])
    before = feed.store.rows(whole := "SELECT * EXCEPT (gone, gone_reason, gone_at) FROM pages ORDER BY url")
    feed.crash_after_rows(item(0, "A", price=Decimal(5)))
    for statement in migrate.known()[20]:
        feed.store.execute(statement)
    stored = feed.store.rows("SELECT title, gone_reason FROM pages")
    assert {row["title"]: row["gone_reason"] for row in stored} == {
        name: each[3] for name, each in ends.items()
    }
    assert feed.store.rows(whole) == before
    assert feed.news().keys() == {f"{URL}/walled", f"{URL}/down"}
    feed.write(*pages, *outcomes, item(1, "A", price=Decimal(5)))
    assert not feed.store.rows("SELECT * FROM change_rows")
    [row] = feed.store.rows("SELECT digest FROM page_rows WHERE title = 'down' LIMIT 1")
    assert row["digest"] == changes_states.page_digest(pages[-1])
