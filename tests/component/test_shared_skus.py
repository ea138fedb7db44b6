# ruff: noqa: F401, F811
"""Two shops on one site that use the same SKU."""

from decimal import Decimal

from tests.support.items import item
from tests.support.store_samples import after, local
from tidecrawl.agents.sink.batch import Batch
from tidecrawl.infra.store import open_store
from tidecrawl.infra.store.tables import judged_items
from tidecrawl.schemas.products import Correction

A, B = "https://example.com/shop-a/p/1", "https://example.com/shop-b/p/1"
SECOND = f"sku:1@{B}"


def write(store, settings, *items):
    for _ in range(2):
        Batch(items=list(items), candidates=list(items)).write(store, settings)
    rows = store.rows("SELECT key, name, brand, category, gone FROM items ORDER BY key")
    return [tuple(row.values()) for row in rows]


def test_each_shop_has_its_own_item(local):
    shirt, teapot = {"brand": "Gull", "price": Decimal(5)}, {"name": "Teapot", "price": Decimal(9)}
    both = [("sku:1", "Shirt", "Gull", "", False), (SECOND, "Teapot", "", "", False)]
    with open_store(local, owner=True) as store:
        assert write(store, local, item(0, "1", A, **shirt), item(1, "1", B, **teapot)) == both
        elsewhere = [
            item(2, "1", B.replace("/p/", "/sale/"), **teapot),
            item(3, "1", f"{A}?colour=red", **shirt),
        ]
        assert write(store, local, *elsewhere) == both
        assert store.rows("SELECT key, name FROM candidates ORDER BY key") == [
            {"key": "sku:1", "name": "Shirt"},
            {"key": SECOND, "name": "Teapot"},
        ]
        prices = store.rows("SELECT DISTINCT key, price FROM item_history ORDER BY key")
        assert prices == [{"key": "sku:1", "price": 5}, {"key": SECOND, "price": 9}]

        write(store, local, item(3, "1", B, answers="image", image="https://example.com/teapot.png", name=""))
        write(store, local, item(4, "1", B, answers="stock", fields={"stock": "7"}, name=""))
        assert store.rows("SELECT key FROM items WHERE fields['stock'] = '7'") == [{"key": SECOND}]

        # A page keeps its item whatever it comes to show, and a new variant on it does not unlist that item.
        keys = ["sku:1", "sku:2"]
        renamed = [item(5, "1", B, name="Kettle", keys=keys), item(5, "2", B, again=1, name="Lid", keys=keys)]
        assert write(store, local, *renamed)[1] == (SECOND, "Kettle", "", "", False)


def test_a_merged_item_keeps_its_key_and_correction_and_gives_the_other_shop_its_brand(local):
    with open_store(local, owner=True) as store:
        # As the two were stored when a SKU was the whole key.
        write(store, local, item(1, "1", B, name="Teapot"))
        [row] = store.rows("SELECT * FROM product_rows FINAL")
        store.insert("product_rows", [row | {"brand": "Gull", "stale": ["brand"], "revision": 9}])
        store.execute("TRUNCATE TABLE IF EXISTS item_page_rows")
        judged_items.correct(
            store, [Correction(site="example.com", key="sku:1", field="category", value="tea", at=after(2))]
        )
        replayed = [item(0, "1", A, again=9, brand="Gull"), item(1, "1", B, again=9, name="Teapot")]
        assert write(store, local, *replayed) == [
            ("sku:1", "Teapot", "", "tea", False),
            (f"sku:1@{A}", "Shirt", "Gull", "", False),
        ]


def test_products_without_skus_that_name_one_canonical_page_stay_apart(local):
    home = "https://example.com/shop-a/"
    shared = {"key": f"url:{home}", "keys": [f"url:{home}"], "canonical_url": home}
    pages = [item(0, "", f"{home}1", **shared), item(1, "", f"{home}2", name="Teapot", **shared)]
    with open_store(local, owner=True) as store:
        rows = write(store, local, *pages, item(2, "", f"{home}1?from=top", **shared))
    assert [row[:2] for row in rows] == [(f"url:{home}", "Shirt"), (f"url:{home}@{home}2", "Teapot")]
