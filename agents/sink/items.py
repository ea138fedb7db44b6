"""Stores a batch of items, merged with what is stored of them."""

from ...infra.store import Store
from ...infra.store.tables import products
from ...schemas.products import Item
from ..content.item_keys import ItemKeys
from .merging import ItemMerger


def write(store: Store, items: list[Item]) -> None:
    if not items:
        return
    keys = ItemKeys(store, items)
    products.add_item_pages(store, keys.pages)
    items = keys.found
    products.write_answers(store, [each for each in items if each.answers])
    merger = ItemMerger(
        products.stored(store, [*items, *keys.split_off]),
        products.answers(store, [each for each in items if each.answers or each.faults]),
    )
    for item in keys.split_off:
        merger.unmerge(item)
    readings = []
    for item in sorted(items, key=lambda each: (each.fetched_at, each.parsed_at, each.judged_at)):
        if item.answers:
            merger.add_answer(item)
            readings.append((item.key, item))
        elif (key := merger.add(item)) is not None:
            readings.append((key, item))
    products.write_items(store, readings, merger.changed.values())
