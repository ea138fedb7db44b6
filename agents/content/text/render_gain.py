"""Whether rendering a page added text, links or a price that its plain response lacks. Pure."""

import re
from typing import NamedTuple, Self

from ....schemas.bodies import unpack
from ..encodings import decode
from ..main.blocks import Outline
from ..main.consent_banners import banners_of
from ..parsing import parse
from .cleaning import clean

# A clock, a greeting or a chat button adds less than these.
_LEAST_BYTES, _LEAST_SHARE, _ALWAYS_ENOUGH = 30, 0.1, 500
_LEAST_LINKS = 3
_WORD = re.compile(r"[^\W\d_]+")
_AMOUNT = re.compile(r"\d[\d.,]{0,15}")
_PRICE = re.compile(
    r"""(?:[$€£¥￥₩₹]\s?|"(?:price|lowPrice)"\s*:\s*"?)(\d[\d.,]{0,15})"""
    r"|(?<![\d.,])(\d[\d.,]{0,15})\s?(?:[€円元원₽]|(?:USD|EUR|GBP|JPY|CHF|kr|zł)\b)"
)


class _Shown(NamedTuple):
    lines: set[str]
    links: set[str]
    prices: set[str]

    @classmethod
    def of(cls, packed: bytes, content_type: str) -> Self:
        document = parse(decode(unpack(packed), content_type)[0])
        data = [script.text for script in document.select("script[type='application/ld+json']")]
        clean(document)
        if (body := document.select_one("body")) is None:
            return cls(set(), set(), set())
        outline = Outline(body)
        texts = [block.text for block in outline.blocks]
        for box in list(banners_of(outline)):
            texts[box.start : box.end] = [""] * (box.end - box.start)
            box.element.clear()
        targets = {link.attr("href") or "" for link in body.select("a[href]")}
        links = {target.partition("#")[0] for target in targets if not target.startswith("javascript:")}
        found = _PRICE.findall("\n".join([*texts, *data]))
        # A price may have no currency beside it, or one that the pattern lacks.
        named = (each.text for each in body.select("[class*=price i], [id*=price i], [itemprop=price]"))
        found += [(amount,) for text in named for amount in _AMOUNT.findall(text[:100])]
        # An empty cart shows a price of zero.
        prices = {re.sub(r"\D", "", "".join(groups)).strip("0") for groups in found}
        return cls(set(texts), links - {""}, prices - {""})


def adds_content(plain: bytes, content_type: str, rendered: bytes) -> bool:
    """Both bodies are packed, and `content_type` is the plain one's. Raises MessageError if one is corrupt."""
    before, after = _Shown.of(plain, content_type), _Shown.of(rendered, "text/html; charset=utf-8")
    if after.prices - before.prices:
        return True
    if len(after.links - before.links) >= (_LEAST_LINKS if before.links else 1):
        return True
    added = _size(after.lines - before.lines)
    had = _size(before.lines & after.lines)
    return added >= min(_ALWAYS_ENOUGH, max(_LEAST_BYTES if had else 1, had * _LEAST_SHARE))


def _size(lines: set[str]) -> int:
    """In bytes of letters, so that a changed time or counter adds little."""
    return sum(len("".join(_WORD.findall(line)).encode()) for line in lines)
