"""Whether a page that may be a product's is only an article, whose theme or adverts speak of prices and carts.

It costs a fraction of a full reading. An article with anything to buy or sold out gets the full one.
"""

import re

import re2
from selectolax.lexbor import LexborHTMLParser

from . import wording
from .values import SOLD_OUT

_ARTICLE = "meta[property='og:type'][content=article i]"
_PRODUCT = (
    "[itemtype*=Product i], [itemtype*=Offer i], [typeof*=Product i], [itemprop=price], "
    "meta[property*=price], meta[property='og:type'][content*=product i]"
)
_LINKED_ARTICLE = re.compile(r'"@type"\s*:\s*\[?\s*"(?:(?:News)?Article|BlogPosting)"')
_LINKED_PRODUCT = re.compile(r"Product|\"(?:sku|Vehicle|Car)\"")
_TRADE = re2.compile(f"(?im){wording.CART.pattern}|{SOLD_OUT.pattern}".encode())
_LONGEST_LABEL = 40
_LINE = "\u2029"


def is_only_an_article(source: str) -> bool:
    page = LexborHTMLParser(source)
    linked = " ".join(script.text() for script in page.css("script[type*='ld+json']"))
    if page.body is None or not (page.css_first(_ARTICLE) or _LINKED_ARTICLE.search(linked)):
        return False
    if _LINKED_PRODUCT.search(linked) or page.css_first(_PRODUCT):
        return False
    page.body.strip_tags(["script", "style", "nav", "footer"], recursive=True)
    marks = {
        " ".join(filter(None, each.attributes.values())) for each in page.css("form, button, input, a[class]")
    }
    if any(wording.CART_NAME.search(each) or wording.CART.search(each) for each in marks if _may_buy(each)):
        return False
    labels = {
        line
        for line in page.body.text(separator=_LINE, strip=True).split(_LINE)
        if len(line) < _LONGEST_LABEL
    }
    return not _TRADE.search("\n".join(labels).encode(errors="replace"))


def _may_buy(marks: str) -> bool:
    return not marks.isascii() or any(word in marks.lower() for word in ("cart", "basket", "bag", "buy"))
