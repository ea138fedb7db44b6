"""Migration 0011 on the rows in tests/fixtures/v1-credentials."""

import json
from pathlib import Path

import pytest

from tidecrawl.infra.search import search
from tidecrawl.infra.store import migrate, open_store
from tidecrawl.infra.store.engines.statement import key_id, url_key
from tidecrawl.infra.store.reports.url_history import story_of
from tidecrawl.infra.store.stored_credentials import remove_stored_credentials
from tidecrawl.infra.store.tables.copies import copy_at
from tidecrawl.schemas.settings import Settings

FOLDER = Path(__file__).parents[1] / "fixtures" / "v1-credentials"
ROWS = {
    path.stem: [json.loads(line) for line in path.read_bytes().splitlines()]
    for path in FOLDER.glob("*.jsonl")
}
ORIGIN = ROWS["copy_rows"][0]["url"].replace("ann:s3cret@", "").rpartition("/")[0]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    settings = Settings(data=str(tmp_path_factory.mktemp("old")))
    released = {number: statements for number, statements in migrate.known().items() if number <= 10}
    [item] = ROWS["product_rows"]
    correction = {"site": item["site"], "key": item["key"], "field": "category", "value": "mug"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(migrate, "known", lambda: released)
        with open_store(settings, owner=True) as store:
            for table, rows in (ROWS | {"correction_rows": [correction]}).items():
                store.insert(table, rows)
    with open_store(settings, owner=True) as store:
        remove_stored_credentials(store)  # as after a crash just before the migration was recorded
        yield store


def test_no_table_holds_the_password(store):
    tables = store.rows(
        "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine != 'View'"
    )
    assert len(tables) > 20
    assert [each for each in tables if "s3cret" in str(store.rows(f"SELECT * FROM {each['name']}"))] == []


def test_no_row_is_lost_or_doubled(store):
    for table in ROWS.keys() - {"outcome_keys"}:
        final = "FINAL" * (table != "search_rows")
        assert store.rows(f"SELECT count() AS n FROM {table} {final}") == [{"n": len(ROWS[table])}], table


def test_rows_stand_under_the_keys_of_their_clean_urls(store):
    for table, column in {"page_rows": "url", "link_rows": "source", "product_rows": "url"}.items():
        for row in store.rows(f"SELECT url_key, {column} AS url FROM {table}"):
            assert row["url_key"] == url_key(row["url"])
    [item] = store.rows("SELECT key, key_id FROM product_rows")
    assert item == {"key": f"url:{ORIGIN}/mug", "key_id": key_id(f"url:{ORIGIN}/mug")}
    assert store.rows("SELECT category, images FROM items") == [
        {"category": "mug", "images": [f"{ORIGIN}/mug.jpg"]}
    ]
    assert copy_at(store, f"{ORIGIN}/mug")
    assert story_of(store, f"{ORIGIN}/old").page["url"] == f"{ORIGIN}/new"
    assert [hit.url for hit in search(store, "enamel").hits] == [f"{ORIGIN}/mug"]


def test_a_pages_own_text_is_left_alone(store):
    [page] = store.rows("SELECT text, markdown FROM pages WHERE title = 'Tide tables'")
    assert f"]({ORIGIN}/mug)" in page["markdown"]
    assert all("postgres://ann:example@db/tides" in value for value in page.values())


def test_a_dead_letter_is_marked_to_be_resent_from_its_topic(store):
    assert store.rows("SELECT truncated FROM dead") == [{"truncated": True}]
