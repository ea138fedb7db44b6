"""A hash of a page's title, text and offer, on which two fetches of it agree though their bytes do not."""

import re
import unicodedata

import re2
from selectolax.lexbor import LexborHTMLParser, LexborNode

from .noise import SIGNATURE_NOISE, digest_of

_MAYBE_NOISE = re2.compile(r"\d[:時]\d\d[:分]\d|[\w-]{24}".encode())  # far quicker to look for
_CACHE_BUSTER = re.compile(r"[?&](?:t|ts|v|_|time|token)?=?\d{10,13}\b")
_JSON_FIELDS = [
    re.compile(r'"(?:price|lowPrice)"\s*:\s*("[^"]{1,50}"|[\d.]+)'),
    re.compile(r'"image"\s*:\s*(?:\[\s*)?(?:\{[^{}]{0,500}?"(?:url|contentUrl)"\s*:\s*)?"([^"]{1,500})"'),
]

_PRICE = (
    "[itemprop=price], [property='product:price:amount'], [property='og:price:amount'], "
    "[class*=price], [class*=Price], [id*=price]"
)
_IMAGES = ("meta[property='og:image'][content]", "[itemprop=image]", "main img[src], article img[src]")


def offer_of(page: LexborHTMLParser) -> str:
    """A product's price and picture, which main text often leaves out. Only the first: the rest may rotate."""
    structured = " ".join(script.text() for script in page.css("script[type='application/ld+json']"))
    found = [match[1] for field in _JSON_FIELDS if (match := field.search(structured))]
    if price := next(filter(_is_in_content, page.css(_PRICE)), None):
        found.append(price.attributes.get("content") or price.text()[:200])
    for image in filter(None, map(page.css_first, _IMAGES)):
        found.append(
            without_cache_buster(image.attributes.get("src") or image.attributes.get("content") or "")
        )
    return " ".join(found)


def without_cache_buster(url: str) -> str:
    return _CACHE_BUSTER.sub("", url)


def without_noise(text: str) -> str:
    """A short text without its times and tokens."""
    return " ".join(SIGNATURE_NOISE.sub("", text).split())


def _is_in_content(node: LexborNode) -> bool:
    if node.tag in ("html", "body"):
        return False
    outer = node.parent
    while outer is not None and outer.tag not in ("nav", "aside", "header"):
        outer = outer.parent
    return outer is None


def signature(title: str, text: str, offer: str) -> str:
    """Tokens are forgiven in the text only. In a title or a picture's name, one is more likely an id."""
    text = unicodedata.normalize("NFKC", text)
    if _MAYBE_NOISE.search(text.encode(errors="replace")):
        text = "\n".join(
            SIGNATURE_NOISE.sub("", line) if _MAYBE_NOISE.search(line.encode(errors="replace")) else line
            for line in text.split("\n")
        )
    return digest_of(f"{title} \0 {text} \0 {offer}".split()).hex()
