"""Reads a product as a person would: the heading, the price near it, the button, and labelled values."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from ....schemas.products import IN_STOCK, OUT_OF_STOCK
from ..document import UNSHOWN, Document, Element, text_of, tidy
from ..values import MONEY, SOLD_OUT, availability_of, price_of
from . import wording
from .embedded import likeness

_HIDDEN_STYLE = re.compile(r"display:\s*none|visibility:\s*hidden")
_CODE = re.compile(r"(?=[^\s]*\d)[A-Za-z0-9][\w./-]{1,39}(?<![./-])", re.ASCII)
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_DIGIT = re.compile(r"\d")
_AFTER_LABEL = re.compile(r"\s*[:#】\]]\s*|\s+(?=\S*\d\S*$)")
_FORMER = 2.5
_CURRENCY_OR_CENTS = re.compile(r"\d\d|[^\d\s]{1,4}|[.,]\d\d")


class Piece(NamedTuple):
    """A run of text, and where it stands."""

    text: str
    element: Element
    hidden: bool
    aside: bool  # in a menu, a footer, or a list of other products


class Amount(NamedTuple):
    score: float
    amount: Decimal
    text: str
    former: bool
    linked: bool  # to another page, as on a listing
    place: int


def _names(element: Element) -> str:
    names = f"{element.get('class', '')} {element.get('id', '')} {element.get('itemprop', '')}"
    return names if names.islower() else _HUMP.sub("-", names)


def _says(element: Element, said: dict[tuple[str, ...], tuple[bool, bool]]) -> tuple[bool, bool]:
    """Whether its own markup hides it, and whether it sets it aside. A page repeats itself, so `said` keeps them."""
    get = element.get
    marks = element.tag, get("class"), get("id"), get("itemprop"), get("hidden"), get("style")
    if marks not in said:
        names = _names(element)
        said[marks] = (
            get("hidden") is not None
            or bool(wording.HIDDEN_NAME.search(names) or _HIDDEN_STYLE.search(get("style", ""))),
            element.tag in ("nav", "footer", "header", "select") or bool(wording.ASIDE_NAME.search(names)),
        )
    return said[marks]


class View:
    def __init__(self, document: Document, name: str) -> None:
        """`name` is the product's, if something has declared it."""
        self._document = document
        self._title = name or document.meta.get("og:title") or tidy(document.root.findtext(".//title") or "")
        self.heading = self._heading()
        self._above = set() if self.heading is None else {self.heading, *self.heading.iterancestors()}
        self._place = 0
        self._pieces = list(self._walk())

    def _heading(self) -> Element | None:
        def fit(element: Element) -> float:
            if not 1 < len(text := text_of(element)) < 400:
                return 0
            mutual = likeness(text, self._title) * (0.5 + likeness(self._title, text))
            linked = bool(element.xpath("ancestor-or-self::a | .//a[img]"))
            return mutual + 0.6 * bool(element.tag == "h1") - 0.5 * linked

        named = "contains(@class, 'name') or contains(@class, 'title') or contains(@id, 'itle') or @itemprop='name'"
        best = max(
            self._document.root.xpath(f"(//body//*[self::h1 or self::h2 or {named}])[position() < 300]"),
            key=fit,
            default=None,
        )
        return best if best is not None and fit(best) > 0.5 else None

    def _walk(self) -> Iterator[Piece]:
        states, count = [(False, False)], 0
        said: dict[tuple[str, ...], tuple[bool, bool]] = {}
        walker = etree.iterwalk(self._document.root, events=("start", "end"))
        for event, element in walker:
            if event == "end":
                states.pop()
                text, owner = element.tail, element.getparent()
            else:
                hidden, aside = states[-1]
                if element not in self._above:
                    hiding, sidelining = _says(element, said)
                    hidden, aside = hidden or hiding, aside or sidelining
                states.append((hidden, aside))
                self._place = count if element is self.heading else self._place
                text, owner = element.text, element
                if element.tag in UNSHOWN:
                    walker.skip_subtree()
                    continue
                if element.tag == "input" and element.get("type") in ("submit", "button", "image"):
                    text = element.get("value") or element.get("alt")
            if text and owner is not None and (text := tidy(text)):
                count += 1
                yield Piece(unicodedata.normalize("NFKC", text), owner, *states[-1])

    def _distance(self, place: int) -> float:
        """From the heading, where what follows it is nearer than what precedes."""
        return place - self._place if place >= self._place else 3 * (self._place - place)

    @cached_property
    def _nearest(self) -> list[tuple[int, Piece]]:
        return sorted(enumerate(self._pieces), key=lambda pair: self._distance(pair[0]))

    @cached_property
    def amounts(self) -> list[Amount]:
        """Every amount of money, the likeliest to be the price first."""
        found = (
            self._amount(place, piece) for place, piece in enumerate(self._pieces) if len(piece.text) < 80
        )
        amounts = list(filter(None, found))
        for at, each in enumerate(amounts):
            # Themes mark the regular price as such even where there is no lower one.
            near = (other for other in amounts[max(0, at - 3) : at + 4] if abs(other.place - each.place) < 8)
            if each.former and not any(
                other.amount < each.amount and other.score > each.score for other in near
            ):
                amounts[at] = each._replace(former=False, score=each.score + _FORMER)
        return sorted(amounts, key=lambda each: -each.score)

    def discounted(self, declared: Decimal) -> Decimal | None:
        """The lower price that stands out beside a declared one, as when only the list price is declared."""
        best, same = self.price(), [each for each in self.amounts if each.amount == declared]
        if best and same and declared / 3 < best.amount < declared and best.score >= same[0].score + 0.9:
            return best.amount if abs(best.place - same[0].place) < 4 else None
        return None

    def _amount(self, place: int, piece: Piece) -> Amount | None:
        if not _DIGIT.search(piece.text):
            return None
        text, element = self._whole_price(place), piece.element
        money = MONEY.search(text)
        if not (money or re.fullmatch(r"[\d., ]{2,}", text)):
            return None
        lineage = [element, *element.iterancestors()]
        names = " ".join(_names(each) for each in lineage[:3] if each not in self._above)
        named = bool(wording.PRICE_NAME.search(names))
        if not (named or money) or not (amount := price_of(text)):
            return None
        before = self._pieces[place - 1].text if place else ""
        label = f"{before if len(before) < 40 and not re.search(r'[0-9]', before) else ''} {text}"
        after = " ".join(each.text for each in self._pieces[place + 1 : place + 3])[:14]
        struck = any(
            each.tag in ("del", "s", "strike") or "line-through" in each.get("style", "")
            for each in lineage[:3]
        )
        former = struck or bool(wording.FORMER_NAME.search(names) or wording.FORMER_WORDS.search(label))
        linked = any(each.tag == "a" and each.get("href", "#")[:1] not in "#j" for each in lineage[:7])
        score = 2 * named + (named and bool(wording.PAID_NAME.search(names))) - _FORMER * former - 3 * linked
        score -= 3 * piece.aside + 2 * piece.hidden + 3 * bool(wording.OTHER_SUM.search(f"{label} {names}"))
        score += 0.7 * bool(wording.WITH_TAX.search(label + after[:6])) - bool(
            wording.WITHOUT_TAX.search(label + after[:6])
        )
        score -= (len(MONEY.sub("", text)) > 20) + (not money) + (self._distance(place) / 12) ** 0.5
        return Amount(score, amount, text, former, linked, place)

    def _whole_price(self, place: int) -> str:
        """Its sign and its cents often stand in elements of their own."""
        piece = self._pieces[place]

        def neighbour(step: int) -> str:
            other = self._pieces[place + step] if 0 <= place + step < len(self._pieces) else None
            if not (other and _CURRENCY_OR_CENTS.fullmatch(other.text)):
                return ""
            family = [piece.element, *islice(piece.element.iterancestors(), 2)]
            return other.text if other.element in family[:2] or other.element.getparent() in family else ""

        if (
            re.fullmatch(r"[.,]?\d\d", piece.text)
            and place
            and re.search(r"\d[.,]?$|^[.,]$", self._pieces[place - 1].text)
        ):
            return ""
        text, step = piece.text, 1 + (neighbour(1) in (".", ","))
        cents, whole = neighbour(step), re.fullmatch(r"(\D*)(\d[\d., ]*)(\D*)", text)
        if whole and re.fullmatch(r"[.,]?\d\d", cents) and not re.search(r"[.,]\d\d\D*$", text):
            text, step = f"{whole[1]}{re.sub('[^0-9]', '', whole[2])}.{cents[-2:]}{whole[3]}", step + 1
        if MONEY.search(text):
            return text
        return next(
            (each for each in (f"{neighbour(-1)}{text}", f"{text} {neighbour(step)}") if MONEY.search(each)),
            text,
        )

    def price(self) -> Amount | None:
        return self.amounts[0] if self.amounts and self.amounts[0].score > -2.5 else None

    def list_price(self, price: Decimal) -> Decimal | None:
        places = [each.place for each in self.amounts if each.amount == price][:1]
        former = (each for each in self.amounts if each.former and price < each.amount < 20 * price)
        return next((each.amount for each in former if any(abs(each.place - at) < 8 for at in places)), None)

    @cached_property
    def carts(self) -> list[Piece]:
        """The buttons that buy, the nearest first."""
        buttons = (each for _, each in self._nearest if len(each.text) < 40 and not each.aside)
        return [each for each in buttons if wording.CART.search(each.text)]

    def has_buy_form(self) -> bool:
        """By its markup, whatever its language."""
        controls = self._document.root.xpath("//form | //button | //input | //a[@class or @id]")
        marks = (" ".join(each.attrib.values()) for each in controls)
        return any(map(wording.CART_NAME.search, marks))

    def is_listing(self) -> bool:
        """Many prices in the same markup, and none that stands apart."""
        amounts = [each for each in self.amounts if not (each.former or self._pieces[each.place].aside)]
        shapes = {each.place: self._shape(each.place) for each in amounts}
        if not amounts or Counter(shapes.values())[shapes[amounts[0].place]] < 3:
            return False
        alike = [
            self._pieces[place].element
            for place, shape in shapes.items()
            if shape == shapes[amounts[0].place]
        ]
        # Variants are rows of prices too, but do not each lead to a page.
        near = (
            "ancestor-or-self::*[position() <= 5][descendant-or-self::a/@href][1]/descendant-or-self::a/@href"
        )
        return len({href for each in alike for href in each.xpath(near)[:1] if href[:1] not in "#j"}) >= 3

    def _shape(self, place: int) -> tuple[str, ...]:
        element = self._pieces[place].element
        return (element.get("class", ""), *(each.tag for each in element.iterancestors()))

    def availability(self, *, priced: bool) -> str:
        can_buy = any(
            not (each.hidden or each.element.xpath("ancestor-or-self::*[@disabled]")) for each in self.carts
        )
        if stated := availability_of(self.labelled(wording.STOCK_LABEL)):
            return stated
        for place, piece in self._nearest[:300]:
            if len(piece.text) < 120 and not (piece.hidden or piece.aside) and SOLD_OUT.search(piece.text):
                names = " ".join(_names(each) for each in [piece.element, *piece.element.iterancestors()][:3])
                # Beside a working button it is about some size or some other shop.
                if not (can_buy and priced) and (
                    wording.STOCK_NAME.search(names) or self._distance(place) < 60
                ):
                    return OUT_OF_STOCK
        return IN_STOCK if can_buy or priced else ""

    def labelled(self, label: re.Pattern[str], shape: re.Pattern[str] | None = None) -> str:
        """The value after the nearest such label, in its own run of text or the next."""
        for place, piece in self._nearest:
            if len(piece.text) > 80 or piece.aside:
                continue
            head, *rest = _AFTER_LABEL.split(piece.text.strip("【[(■) "), maxsplit=1)
            if not label.fullmatch(head) and not label.fullmatch(f"{head} #"):
                continue
            following = [*rest, *(each.text for each in self._pieces[place + 1 : place + 3])]
            value = next(filter(None, (each.strip(":# ") for each in following)), "")
            if value and len(value) < 80 and (shape is None or shape.fullmatch(value)):
                return value
        return ""

    def shows(self, text: str) -> bool:
        return any(text in piece.text for piece in self._pieces)

    @cached_property
    def sku(self) -> str:
        """The code by which the shop itself tells people which product this is."""
        root = self._document.root
        sent = {
            each.get("name", "").lower(): each.get("value") for each in root.xpath("//input[@type='hidden']")
        }
        # A label of any wording will do, if the page's form sends that code under that name.
        for name in (name for name, value in sent.items() if name.isalpha() and _CODE.fullmatch(value or "")):
            if (
                any(piece.text == sent[name] for piece in self._pieces)
                and self.labelled(re.compile(name, re.I), _CODE) == sent[name]
            ):
                return str(sent[name])
        in_address = (
            code
            for code in self._address_codes()
            if code in sent.values() or any(piece.text == code for piece in self._pieces)
        )
        return self.labelled(wording.SKU_LABEL, _CODE) or next(in_address, "")

    def marked_sku(self) -> str:
        """What the markup calls one, or else a number that ends the page's address, or the maker's code."""
        for _, piece in self._nearest[:300]:
            if (
                not piece.aside
                and re.search(r"(?i)\bsku\b", _names(piece.element))
                and _CODE.fullmatch(piece.text)
            ):
                return piece.text
        marked = set(self._document.root.xpath("//input[@name='sku']/@value | //*[@data-sku]/@data-sku"))
        if len(marked) == 1 and _CODE.fullmatch(code := str(marked.pop())):
            return code
        last = re.search(r"(?<![0-9])([0-9]{6,})(?:/|\.\w+)?$", self._address())
        return last[1] if last else self.labelled(wording.MAKERS_LABEL, _CODE)

    def _address(self) -> str:
        return unquote((self._document.canonical or self._document.url).partition("//")[2].partition("/")[2])

    def _address_codes(self) -> list[str]:
        codes = re.findall("[A-Za-z0-9]{6,}", self._address().rstrip("/").rpartition("/")[2])
        return [code for code in reversed(codes) if re.search(r"\d", code)][:1]

    def is_near(self, found: Amount) -> bool:
        return self.heading is not None and self._distance(found.place) < 25

    def breadcrumbs(self) -> list[str]:
        for box in self._document.root.xpath("//body//*[@class or @id or @aria-label]"):
            named = box not in self._above and wording.CRUMBS_NAME.search(
                _names(box) + box.get("aria-label", "")
            )
            if named and (steps := [text for each in box.iter("a") if (text := text_of(each))]):
                return steps[:12]
        return []

    def images(self) -> list[str]:
        """Those that share the heading's part of the page, and are named like it or as a product's."""
        found, name = [], self._title if self.heading is None else text_of(self.heading)
        for image in self._document.root.xpath(
            "//body//img[not(ancestor::nav or ancestor::header or ancestor::footer)]"
        ):
            names = " ".join(
                _names(each) for each in [image, *image.iterancestors()][:4] if each not in self._above
            )
            alike = likeness(name[:30], image.get("alt", "")) > 0.8
            if (
                alike or re.search("(?i)gallery|zoom|photo|main.?im|(?:product|item).?im", names)
            ) and not wording.ASIDE_NAME.search(names):
                sources = map(image.get, ("data-zoom-image", "data-src", "data-original", "src"))
                found.append(
                    next(filter(None, (self._document.absolute(each or "") for each in sources)), "")
                )
        return [url for url in dict.fromkeys(found) if url and not url.endswith((".svg", ".gif"))]
