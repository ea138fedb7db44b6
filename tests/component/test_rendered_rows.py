# ruff: noqa: F401, F811
"""A rendered page in the tables, whichever of its two readings comes first."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from tests.support.items import item
from tests.support.store_samples import NOON, URL, front, outcome, page, settings, store
from tidecrawl.agents.sink.batch import Batch
from tidecrawl.infra.store.reports.totals import totals
from tidecrawl.infra.store.reports.url_history import story_of
from tidecrawl.infra.store.tables.copies import as_rendered, locate
from tidecrawl.schemas.messages import Copy
from tidecrawl.schemas.rendering import RENDERED_AFTER

PLAIN = Copy(fetch_id="f1", at=NOON, partition=1, offset=5)
DOCUMENT = Copy(fetch_id="f1r", at=NOON + RENDERED_AFTER, partition=1, offset=9)


@pytest.mark.parametrize("order", [1, -1], ids=["plain first", "rendered first"])
def test_the_rendered_page_replaces_the_plain_one_and_counts_once(store, settings, order):
    fetched = outcome(status=200, copy=PLAIN)
    missed = outcome("o:unread:f1", "unread", reason="needs_browser", request_id=fetched.request_id)
    pages = [
        page("f1", text="a teaser"),
        page("f1r", at=DOCUMENT.at, text="all", rendered=True, document=DOCUMENT),
    ]
    for each in pages[::order]:
        Batch(pages=[each], outcomes=[fetched, missed]).write(store, settings)
    assert store.rows("SELECT text, rendered FROM pages") == [{"text": "all", "rendered": True}]
    counted = totals(store, NOON)
    assert (counted.pages, counted.rendered, counted.requests) == (1, 1, 1)
    assert len(store.rows("SELECT * FROM contents")) == 1
    assert story_of(store, URL).state == "page"
    located = locate(store, settings, URL)
    assert (located.copy, as_rendered(store, located).copy) == (PLAIN, DOCUMENT)


@pytest.mark.parametrize("order", [1, -1], ids=["plain first", "rendered first"])
def test_the_rendered_item_replaces_the_plain_one_and_its_price(store, settings, order):
    plain = item(0, "1", again=5, price=Decimal(1))
    drawn = item(0, "1", price=Decimal(9), rendered=True)
    drawn = replace(drawn, fetch_id=f"{plain.fetch_id}r", fetched_at=plain.fetched_at + RENDERED_AFTER)
    for each in [plain, drawn][::order]:
        Batch(items=[each], candidates=[each]).write(store, settings)
    for table in ("items", "item_history"):
        assert store.rows(f"SELECT price FROM {table}") == [{"price": 9}]
    assert store.rows("SELECT sum(items) AS n FROM stats_per_minute") == [{"n": 1}]
