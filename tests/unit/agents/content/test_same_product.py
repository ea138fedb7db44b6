from datetime import UTC, datetime

import pytest

from tidecrawl.agents.content.same_product import is_same_product
from tidecrawl.infra.store.tables.products import ItemPage


def page(url, name="Linen shirt", **fields):
    url = url if "://" in url else f"https://mall.example{url}"
    at = datetime(2026, 3, fields.pop("day", 4), tzinfo=UTC)
    return ItemPage(
        site="mall.example", read_key="sku:1", key="", url=url, name=name, fetched_at=at, **fields
    )


SAME = {
    "categories": (page("/men/shirt", price="5"), page("/sale/summer/shirt", price="5")),
    "a category in the name": (page("/men/shirt"), page("/sale/shirt", "Linen shirt | Sale")),
    "a later price": (page("/men/shirt", price="5"), page("/sale/shirt", price="4", day=9)),
    "categories under /shop/": (page("/shop/men/shirt"), page("/shop/sale/shirt")),
    "shop by": (page("/shop-by-brand/shirt"), page("/shop-by-size/shirt")),
    "categories of one shop": (page("/shop-a/men/1", price="5"), page("/shop-a/sale/1", price="4")),
    "variants by path": (page("/p/red", "Linen shirt, red"), page("/p/blue", "Linen shirt, blue")),
    "variants by query": (page("/p?variant=1", price="5"), page("/p?variant=2", price="6")),
    "languages": (page("/en/p/1", brand="Gull"), page("/ja/p/1", "麻のシャツ", brand="カモメ")),
    "a default language": (page("/p/shirt"), page("/de-at/p/hemd", "Leinenhemd")),
    "a language's host": (
        page("https://www.mall.example/p/1"),
        page("https://ja.mall.example/p/1", "シャツ"),
    ),
    "a language by query": (page("/p/1"), page("/p/1?lang=ja", "シャツ")),
    "translated folders": (page("/en/goods/1", image="i"), page("/de/waren/1", "Hemd", image="i")),
    "a canonical URL": (page("/p/1"), page("/x/y", "Offer", canonical_url="https://mall.example/p/1")),
    "full-width letters": (page("/a/1", "シャツ ＸＬ"), page("/b/1", "シャツxl")),
}
DIFFERENT = {
    "two shops": (page("/shop-a/1", brand="Gull"), page("/shop-b/1", "Teapot")),
    "two shops with one product": (page("/shop-a/1"), page("/shop-b/1")),
    "two shops in two languages": (page("/en/stores/a/1", image="i"), page("/ja/stores/b/1", image="i")),
    "shops by query": (page("/item?shop_id=1"), page("/item?shop_id=2")),
    "shops by name": (page("/yamada/001", "緑茶"), page("/suzuki/001", "急須")),
    "shops by host": (page("https://a.mall.example/p/1"), page("https://b.mall.example/p/1", "Teapot")),
    "two sellers' prices": (page("/yamada/1", price="5"), page("/suzuki/1", price="6")),
    "two brands": (page("/a/1", brand="Gull"), page("/b/1", brand="Tern")),
    "the mall's logo": (page("/a/1", image="logo"), page("/b/1", "Teapot", image="logo")),
    "one folder for all shops": (page("/item/17"), page("/item/18", "Teapot")),
    "a category as the canonical URL": (
        page("/p/1", canonical_url="https://mall.example/all"),
        page("/p/2", "Teapot", canonical_url="https://mall.example/all"),
    ),
    "no name to go by": (page("/a/1"), page("/b/1", "")),
}


@pytest.mark.parametrize("case", [*SAME, *DIFFERENT])
def test_two_pages_with_one_sku(case):
    one, other = (SAME | DIFFERENT)[case]
    assert is_same_product(one, other) == is_same_product(other, one) == (case in SAME)
