# ruff: noqa: F401, F811
"""An erasure leaves the database as if its URLs had never been stored, apart from the counters."""

from decimal import Decimal

import msgspec
import pytest

from tests.support.items import item
from tests.support.store_samples import NOON, after, dead, front, local, outcome, page, settings, store
from tidecrawl.agents.sink.batch import Batch
from tidecrawl.agents.sink.erasing import screened
from tidecrawl.console.erasing import erasure_of
from tidecrawl.infra.store import open_store
from tidecrawl.infra.store.erasure import count_rows, purge_now, remove_old_parts, store_erasure
from tidecrawl.infra.store.tables.catalog import TABLES, UNTOUCHED
from tidecrawl.infra.store.tables.copies import NotCached, locate
from tidecrawl.infra.store.tables.erased_rows import Coverage
from tidecrawl.schemas.messages import Copy
from tidecrawl.schemas.output.links import Link, Links
from tidecrawl.schemas.policy.erasures import Erasures
from tidecrawl.schemas.state.hosts import Hosts, HostState, RobotsText
from tidecrawl.schemas.urls import host_of, origin_of, site_of

ONE = ["https://www.amazonaws.com/it's?a=1&b=2", "http://www.amazonaws.com/%69t's?b=2&a=1&utm_id=7"]
HOST = [*ONE, "https://www.amazonaws.com:8443/it's?a=1&b=2"]
SITE = [*HOST, "https://amazonaws.com/"]
URLS = [*SITE, "https://shop.s3.amazonaws.com/", "https://other.org/?to=https://www.amazonaws.com/"]
CASES = [("url", ONE[0], ONE), ("host", "www.amazonaws.com", HOST), ("site", "amazonaws.com", SITE)]
STATS = "SELECT * FROM stats_per_minute ORDER BY minute"


def batch_of(urls):
    batch = Batch()
    for number, url in enumerate(urls):
        id, place = f"f{number}", {"host": host_of(url), "site": site_of(host_of(url))}
        copy = Copy(fetch_id=id, at=NOON, partition=0, offset=number)
        batch.pages.append(page(id, url, text=f"secret{number} words", **place))
        batch.outcomes.append(outcome(id, url=url, status=200, copy=copy, rules=["mine"], **place))
        product = item(0, sku=id, url=url, site=place["site"], price=Decimal(5))
        batch.candidates.append(product)
        batch.items.append(product)
        links = [Link(target, f"to {index}") for index, target in enumerate(URLS)]
        batch.graph.append(
            Links(fetch_id=id, fetched_at=NOON, read_at=NOON, spider="1", source=url, links=links, **place)
        )
        robots = RobotsText(origin=origin_of(url), status=200, text="Allow: /")
        batch.reports.append(Hosts(at=NOON, states=[HostState(host=place["host"])], robots=[robots]))
        batch.dead.append(dead(f"json{id}", value=f'{{"image": "{URLS[0]}", "url": "{url}"}}'.encode()))
        batch.dead.append(dead(f"packed{id}", value=b"\x83\xa3url\xd9\x20" + url.encode() + b"\xa2at\xff"))
    return batch


def contents(store):
    """Without the columns that depend on when a row was written."""
    found = {}
    for table in TABLES:
        if table.name == "announced_rows":  # After a delete it keeps a row with no URL.
            found[table.name] = store.rows(
                "SELECT DISTINCT url FROM announced_rows WHERE url != '' ORDER BY url"
            )
        elif table.erased != UNTOUCHED:
            rows = store.rows(f"SELECT DISTINCT * EXCEPT ('^(revision|stored_at)$') FROM {table.name}")
            found[table.name] = sorted(set(map(repr, rows)))
    return found


@pytest.mark.parametrize(("extent", "name", "covered"), CASES)
def test_removing_rows_and_screening_messages_leave_the_same_tables(local, tmp_path, extent, name, covered):
    erasure, batch = erasure_of(extent, name), batch_of(URLS)
    kept = sorted(set(URLS) - set(covered))
    with open_store(local, owner=True) as store:
        batch.write(store, local)
        stats = store.rows(STATS)
        counts = count_rows(store, Coverage(store, erasure))
        for kind in ("pages", "index entries", "cached copies", "fetches", "outcomes", "items", "prices"):
            assert counts[kind] == len(covered), kind
        assert counts["links to it"] == len(covered) * len(kept)
        assert counts["dead letters"] == 2 * len(covered)
        for _ in range(2):
            purge_now(store, erasure)
        assert count_rows(store, Coverage(store, erasure)) == {}
        assert [row["url"] for row in store.rows("SELECT url FROM pages ORDER BY url")] == kept
        assert store.rows("SELECT DISTINCT target FROM links ORDER BY target") == [
            {"target": u} for u in kept
        ]
        assert store.rows(STATS) == stats
        purged = contents(store)
    other = msgspec.structs.replace(local, data=str(tmp_path / "other"))
    with open_store(other, owner=True) as store:
        screened(batch, Erasures([erasure])).write(store, other)
        assert purged == contents(store)


def test_rows_that_mention_it_and_rows_that_are_owed(store, settings):
    gone, typed, other = "https://xn--wgv71a119e.jp/a", " HTTP://日本語.JP/a", "https://example.com/b"
    place = {"host": host_of(gone), "site": host_of(gone)}
    Batch(
        pages=[page("p", other, submitted_url=typed)],
        outcomes=[
            outcome("from", url=other, submitted_url=typed),
            outcome("into", "redirected", other, final_url=gone),
            outcome("owed", "dropped", gone, reason="erased", **place),
            outcome("own", url=other),
        ],
    ).write(store, settings)
    store_erasure(store, erasure := erasure_of("site", "日本語.jp"))
    purge_now(store, erasure)
    assert store.rows("SELECT id FROM outcomes ORDER BY id") == [{"id": "owed"}, {"id": "own"}]
    assert store.rows("SELECT url, submitted_url FROM pages") == [{"url": other, "submitted_url": other}]
    with pytest.raises(NotCached, match="it was erased"):
        locate(store, settings, typed)


def test_an_item_does_not_fall_back_to_an_older_row_from_another_page(local):
    with open_store(local, owner=True) as store:
        store.execute("SYSTEM STOP MERGES")
        for fetch, path in enumerate(("old", "new")):
            row = {"site": "example.com", "key": "sku:1", "url": f"https://example.com/{path}"}
            store.insert("product_rows", [row | {"revision": fetch, "state": "listed"}])
        store.execute("SYSTEM START MERGES")
        purge_now(store, erasure_of("url", "example.com/new"))
        assert store.rows("SELECT url FROM product_rows") == []


def test_the_bytes_leave_the_disk(local):
    def files_with(text):
        return [path for path in local.folder.rglob("*") if path.is_file() and text in path.read_bytes()]

    with open_store(local, owner=True) as store:
        store.execute("ALTER TABLE page_rows MODIFY COLUMN text String CODEC(NONE)")
        batch_of(URLS).write(store, local)
        assert files_with(b"secret0 words")
    with open_store(local) as store:
        purge_now(store, erasure_of("site", "amazonaws.com"))
        assert remove_old_parts(store)
    assert not files_with(b"secret0 words") and files_with(b"secret5 words")


def test_every_table_with_a_url_a_host_or_a_site_says_how_it_is_erased(local):
    query = (
        "SELECT DISTINCT table FROM system.columns WHERE database = currentDatabase() "
        "AND match(name, 'url|^(host|site|source|origin|fetch_id)$')"
    )
    with open_store(local, owner=True) as store:
        naming = {row["table"] for row in store.rows(query)}
    assert naming & {table.name for table in TABLES if table.erased == UNTOUCHED} == {"change_rows"}
