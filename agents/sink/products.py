"""The rows of candidates, items and parsers."""

from decimal import Decimal

from ...infra.store import Store
from ...infra.store.engines.statement import key_id, time_text, url_key
from ...infra.store.tables import products
from ...schemas.parsers import Parser
from ...schemas.products import Candidate, Item
from ...streams.io.codecs import encode
from ..content.item_keys import ItemKeys
from .merging import Shelf
from .rows import Row, fields_of, unsigned

_WATCHED = (
    "name",
    "brand",
    "price",
    "currency",
    "sku",
    "availability",
    "description",
    "images",
    "breadcrumbs",
)


def write_candidates(store: Store, candidates: list[Candidate]) -> None:
    store.insert(
        "candidate_rows",
        [
            _row(each) | {"position": _position(each), "shown": _shown(each)}
            for each in candidates
            if not each.answers
        ],
    )


def write_items(store: Store, items: list[Item]) -> None:
    if not items:
        return
    keys = ItemKeys(store, items)
    products.add_item_pages(store, keys.pages)
    items = keys.found
    answers = [each for each in items if each.answers]
    store.insert("answer_rows", [_answer(each) for each in answers])
    shelf = Shelf(
        products.stored(store, [*items, *keys.parted]),
        products.answers(store, [each for each in items if each.answers or each.faults]),
    )
    for item in keys.parted:
        shelf.take_back(item)
    history, judged = [], []
    for item in sorted(items, key=lambda each: (each.fetched_at, each.parsed_at, each.judged_at)):
        if item.answers:
            shelf.answer(item)
        if (key := item.key if item.answers else shelf.take(item)) is None:
            continue
        if item.price or item.availability:
            row = _row(item) | {"key": key}
            kept = ("site", "key", "price", "list_price", "currency", "availability", "parsed_at")
            history.append({name: row[name] for name in kept} | {"at": row["fetched_at"]})
        if not (item.answers or item.replayed or item.imported):
            judged.append(
                {"fetched_at": time_text(item.fetched_at), "key_id": key_id(f"{item.fetch_id} {item.key}")}
            )
    store.insert("price_rows", history)
    store.insert("judged_rows", judged)
    rows = [
        _row(each) | {"key_id": key_id(each.key), "judged_at": time_text(each.judged_at)}
        for each in shelf.changed.values()
    ]
    store.insert("product_rows", rows)


def write_parsers(store: Store, parsers: list[Parser]) -> None:
    rows = [
        {"site": each.site, "version": each.version, "note": each.note, "document": encode(each).decode()}
        | ({"at": time_text(each.at)} if each.at else {})
        for each in parsers
    ]
    store.insert("parser_rows", rows)


def _row(product: Candidate) -> Row:
    return fields_of(product, "v", "keys", "answers", "imported", "canonical_url", "login") | {
        "url_key": url_key(product.url),
        "price": _amount(product.price),
        "list_price": _amount(product.list_price),
        "parser": unsigned(product.parser, 32),
        "fetched_at": time_text(product.fetched_at),
        "parsed_at": time_text(product.parsed_at),
    }


def _answer(item: Item) -> Row:
    place = {"site": item.site, "key_id": key_id(item.key), "field": item.answers}
    return place | {"fetched_at": time_text(item.fetched_at), "item": encode(item).decode()}


def _amount(price: Decimal | None) -> str | None:
    return f"{price:.4f}" if price is not None and price.is_finite() and abs(price) < 10**13 else None


def _position(candidate: Candidate) -> int:
    return unsigned(candidate.keys.index(candidate.key), 16) if candidate.key in candidate.keys else 0


def _shown(candidate: Candidate) -> dict[str, str]:
    values = {name: getattr(candidate, name) for name in _WATCHED} | candidate.fields
    return {
        name: str(value[0] if isinstance(value, list) else value)[:500]
        for name, value in values.items()
        if value
    }
