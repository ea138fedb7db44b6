"""Products that a page declares in schema.org's terms, as JSON-LD, microdata or RDFa, or in OpenGraph."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from ....schemas.products import IN_STOCK, Product
from ..document import Document, Element, objects_in, text_of
from ..values import availability_of, currency_of, plain, price_of

Node = dict[str, Any]

_PRODUCTS = {"product", "productgroup", "productmodel", "individualproduct", "someproducts", "vehicle", "car"}
_OF_OTHERS = (
    "isrelatedto",
    "issimilarto",
    "isaccessoryorsparepartfor",
    "itemreviewed",
    "review",
    "isvariantof",
    "ispartof",
    "publisher",
)
_LIST_PRICES = ("listprice", "strikethroughprice", "msrp", "srp")
_MOST_VARIANTS = 250


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _types(node: Node) -> set[str]:
    names = (word for each in _listed(node.get("@type")) for word in str(each).split())
    return {name.rstrip("/").rpartition("/")[2].rpartition(":")[2].lower() for name in names}


def _lowered(value: Any, depth: int = 0) -> Any:
    if isinstance(value, dict) and depth < 20:
        return {str(key).rpartition(":")[2].lower(): _lowered(each, depth + 1) for key, each in value.items()}
    return [_lowered(each, depth + 1) for each in value] if isinstance(value, list) and depth < 20 else value


class Graph:
    """One syntax's nodes."""

    def __init__(self, document: Document, values: list[Any]) -> None:
        self._document = document
        self._roots = _lowered(values)
        self._nodes = list(objects_in(self._roots))
        self._by_id = {plain(node["@id"]): node for node in self._nodes if "@id" in node and len(node) > 1}
        self.types = {name for node in self._nodes for name in _types(node)}

    def products(self) -> list[list[Product]]:
        """Each product with its variants. Those in lists, and those that others merely mention, are left out."""
        return [self._variants(node) for node in self._main(self._roots)]

    def breadcrumbs(self) -> list[str]:
        for node in self._nodes:
            if "breadcrumblist" in _types(node):
                steps = sorted(
                    self._all(node, "itemlistelement"), key=lambda each: plain(each.get("position")).zfill(4)
                )
                return [name for each in steps if (name := plain(each.get("name") or each.get("item")))]
        return []

    def _main(self, value: Any) -> Iterator[Node]:
        for node in _listed(value):
            if isinstance(node, list):
                yield from self._main(node)
            elif not isinstance(node, dict) or "itemlist" in _types(node):
                continue
            elif _types(node) & _PRODUCTS or ("book" in _types(node) and "offers" in node):
                yield node
            elif "offer" in _types(node):
                yield {**next(iter(self._all(node, "itemoffered")), {}), "offers": node}
            else:
                yield from self._main([each for key, each in node.items() if key not in _OF_OTHERS])

    def _all(self, node: Node, key: str) -> list[Node]:
        found = (each for each in _listed(node.get(key)) if isinstance(each, dict))
        return [self._by_id.get(plain(each.get("@id")), each) if len(each) == 1 else each for each in found]

    def _variants(self, node: Node) -> list[Product]:
        whole = self._product(node, Product())
        if variants := self._all(node, "hasvariant"):
            return [self._product(each, replace(whole, sku="")) for each in variants[:_MOST_VARIANTS]]
        offers = {plain(each.get("sku")): each for each in self._offers(node)}
        if len(offers) < 2 or "" in offers:
            return [whole]
        own = sorted(offers, key=lambda sku: sku != whole.sku)[:_MOST_VARIANTS]
        return [self._product({"offers": offers[sku], "sku": sku}, whole) for sku in own]

    def _offers(self, node: Node) -> list[Node]:
        return [inner for each in self._all(node, "offers") for inner in self._all(each, "offers") or [each]]

    def _product(self, node: Node, parent: Product) -> Product:
        offers = [*self._offers(node), *self._all(node, "offers"), node]
        stock = [
            availability_of(plain(each.get("availability")) or str(each.get("availability", "")))
            for each in offers
        ]
        # The price that can be paid: that of the first offer in stock.
        ranked = [each for _, each in sorted(enumerate(offers), key=lambda pair: stock[pair[0]] != IN_STOCK)]
        prices = [(kind, price) for each in ranked for kind, price in self._prices(each) if price]
        terms = [*offers, *(each for offer in offers for each in self._all(offer, "pricespecification"))]
        pictures = (
            each.get("url") or each.get("contenturl") if isinstance(each, dict) else each
            for each in _listed(node.get("image"))
        )
        currencies = (currency_of(plain(each.get("pricecurrency"))) for each in terms)
        brands = [*self._all(node, "brand"), node.get("brand"), node.get("manufacturer")]
        return Product(
            name=plain(node.get("name")) or parent.name,
            brand=next(filter(None, map(plain, brands)), parent.brand),
            price=next((price for listed, price in prices if not listed), parent.price),
            list_price=next((price for listed, price in prices if listed), None),
            currency=next(filter(None, currencies), parent.currency),
            sku=next((sku for each in (node, *offers) if (sku := plain(each.get("sku")))), parent.sku),
            availability=IN_STOCK if IN_STOCK in stock else next(filter(None, stock), parent.availability),
            description=plain(node.get("description")) or parent.description,
            images=[url for each in pictures if (url := self._document.absolute(plain(each)))] or parent.images,
            fields={key: text for key in ("productid", "mpn") if (text := plain(node.get(key)))},
        )  # fmt: skip

    def _prices(self, offer: Node) -> Iterator[tuple[bool, Decimal | None]]:
        """Each with whether it is a list price."""
        for each in (offer, *self._all(offer, "pricespecification")):
            listed = plain(each.get("pricetype")).lower().endswith(_LIST_PRICES)
            yield listed, price_of(plain(each.get("price") or each.get("lowprice")), formal=True)


def microdata(document: Document) -> list[Node]:
    """In the shape of JSON-LD. A property outside any scope belongs to a product that names no type."""
    nodes: dict[Element, Node] = {}
    roots: list[Node] = []
    for element in document.root.xpath("//*[@itemscope or @itemtype or @itemprop or @typeof or @property]"):
        names = (element.get("itemprop") or element.get("property") or "").split()
        owner = next((nodes[each] for each in element.iterancestors() if each in nodes), None)
        kind = element.get("itemtype") or element.get("typeof")
        if kind is not None or element.get("itemscope") is not None:
            value: Any = nodes.setdefault(element, {"@type": kind or ""})
            if owner is None or not names:
                # An offer is its product's, though it does not say so.
                is_offer = owner is not None and "offer" in (kind or "").lower()
                names = ["offers"] * is_offer
                roots += [value] * (not is_offer)
        elif owner is None:
            continue
        else:
            href = ("href",) if element.tag == "link" or "image" in names else ()
            attributes = ("content", "src", "data-src", *href, "value")
            value = next(filter(None, map(element.get, attributes)), None) or text_of(element)
            if "price" in names and not element.get("content"):
                value = str(price_of(value) or "")
        for name in names if owner is not None and value else ():
            assert owner is not None
            owner.setdefault(name, []).append(value)
    return roots


def open_graph(document: Document) -> Product:
    def first(*names: str) -> str:
        keys = (f"{space}:{name}" for name in names for space in ("product", "og", "og:product"))
        return next(filter(None, map(document.meta.get, keys)), "")

    usual, sale = (
        price_of(first(*names), formal=True) or None
        for names in (("price:amount", "price"), ("sale_price:amount",))
    )
    return Product(
        name=first("title"),
        brand=first("brand"),
        price=sale or usual,
        list_price=price_of(first("original_price:amount", "price:standard_amount"), formal=True) or (sale and usual),
        currency=currency_of(first("price:currency")),
        sku=first("retailer_item_id", "sku", "retailer_part_no"),
        availability=availability_of(first("availability")),
        description=first("description") or document.meta.get("description", ""),
        images=list(filter(None, [document.absolute(first("image"))])),
    )  # fmt: skip
