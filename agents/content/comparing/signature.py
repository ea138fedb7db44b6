"""A hash of a page's title, text and offer, on which two fetches of it agree though their bytes do not."""

import re
import unicodedata
from hashlib import blake2b

import re2
from turbohtml import Document, Element

from .noise import SIGNATURE_NOISE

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
# One pass over the page finds all that may be a price or the product's picture.
_MAYBE_OFFER = "[class*=rice], [id*=price], [itemprop=price], [itemprop=image], [property$=amount]"


def offer_of(page: Document) -> str:
    """A product's price and picture, which main text often leaves out. Only the first: the rest may rotate."""
    structured = " ".join(script.text for script in page.select("script[type='application/ld+json']"))
    found = [match[1] for field in _JSON_FIELDS if (match := field.search(structured))]
    candidates = page.select(_MAYBE_OFFER)
    if price := next((each for each in candidates if each.matches(_PRICE) and _is_in_content(each)), None):
        found.append(price.attr("content") or price.text[:200])
    images = (
        page.select_one("meta[property='og:image'][content]"),
        next((each for each in candidates if each.attr("itemprop") == "image"), None),
        page.select_one("main img[src], article img[src]"),
    )
    for image in filter(None, images):
        found.append(without_cache_buster(image.attr("src") or image.attr("content") or ""))
    return " ".join(found)


def without_cache_buster(url: str) -> str:
    return _CACHE_BUSTER.sub("", url)


def without_noise(text: str) -> str:
    """A short text without its times and tokens."""
    return " ".join(SIGNATURE_NOISE.sub("", text).split())


def _is_in_content(node: Element) -> bool:
    outer = node.parent
    return node.tag not in ("html", "body") and not (outer and outer.closest("nav, aside, header"))


def signature(title: str, text: str, offer: str) -> str:
    """Tokens are forgiven in the text only. In a title or a picture's name, one is more likely an id."""
    text = unicodedata.normalize("NFKC", text)
    encoded = text.encode(errors="replace")
    noisy, at = set(), 0
    while match := _MAYBE_NOISE.search(encoded, at):
        at = encoded.find(b"\n", match.start()) % (len(encoded) + 1)
        noisy.add(encoded[encoded.rfind(b"\n", 0, match.start()) + 1 : at].decode())
    if noisy:
        text = "\n".join(
            SIGNATURE_NOISE.sub("", line) if line in noisy else line for line in text.split("\n")
        )
    words = f"{title} \0 {text} \0 {offer}".encode(errors="replace").split()
    return blake2b(b" ".join(words), digest_size=12).hexdigest()
