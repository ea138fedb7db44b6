"""A page's content, boiled down so that two fetches of it agree though their bytes do not."""

import re
import unicodedata
from hashlib import blake2b

from lxml.etree import XPath
from lxml.html import HtmlElement

# A time only with its seconds, since timetables differ in little but hours and minutes.
_TIMESTAMP = (
    r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?[ T]?)?\d\d?[:時]\d\d[:分]\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
)
_TOKEN = r"(?<![\w-])(?=[A-Za-z_-]*\d)(?=[\d_-]*[A-Za-z])[A-Za-z0-9_-]{24,}"
_NOISE = re.compile(f"{_TIMESTAMP}|{_TOKEN}", re.ASCII)
_CACHE_BUSTER = re.compile(r"[?&](?:t|ts|v|_|time|token)?=?\d{10,13}\b")
_JSON_FIELDS = [
    re.compile(r'"(?:price|lowPrice)"\s*:\s*("[^"]{1,50}"|[\d.]+)'),
    re.compile(r'"image"\s*:\s*(?:\[\s*)?(?:\{[^{}]{0,500}?"(?:url|contentUrl)"\s*:\s*)?"([^"]{1,500})"'),
]

_STRUCTURED = XPath("//script[@type='application/ld+json']/text()")
_PRICE = XPath(
    "(//*[@itemprop='price' or @property='product:price:amount' or @property='og:price:amount'"
    " or contains(@class, 'price') or contains(@class, 'Price') or contains(@id, 'price')]"
    "[not(self::html or self::body or ancestor::nav or ancestor::aside or ancestor::header)])[1]"
)
_IMAGES = XPath(
    "(//meta[@property='og:image']/@content)[1] | (//*[@itemprop='image']/@*[name()='src' or name()='content'])[1]"
    " | (//main//img/@src | //article//img/@src)[1]"
)


def offer_of(tree: HtmlElement) -> str:
    """A product's price and picture, which main text often leaves out. Only the first: the rest may rotate."""
    structured = " ".join(_STRUCTURED(tree))
    found = [match[1] for field in _JSON_FIELDS if (match := field.search(structured))]
    found += [element.get("content") or element.text_content()[:200] for element in _PRICE(tree)]
    return " ".join([*found, *(_CACHE_BUSTER.sub("", image) for image in _IMAGES(tree))])


def signature(title: str, text: str, offer: str) -> str:
    """Tokens are forgiven in the text only. In a title or a picture's name, one is more likely an id."""
    words = f"{title} \0 {_NOISE.sub('', unicodedata.normalize('NFKC', text))} \0 {offer}".split()
    return blake2b(" ".join(words).encode(errors="replace"), digest_size=12).hexdigest()
