"""The loose comparison: whether a page has changed enough to be recrawled sooner. Pure, and run in a worker.

It guesses, so it never decides whether a body is stored. `body_digest.py` does that.
"""

import re
import unicodedata
from collections import Counter
from datetime import datetime, timedelta
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

from turbohtml import Document, Element, Text

from ....schemas.bodies import unpack
from ....schemas.urls import host_of
from .. import sniffing
from ..encodings import decode
from ..parsing import parse
from .body_digest import strict_digest
from .noise import CHANGE_NOISE, digest_of

Body = tuple[bytes, list[tuple[str, str]], datetime]  # packed, with its headers and the time of its fetch

_RECENT = re.compile(
    r"(?<!\d)(?:(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?: ?\(.\))?(?:[ T]?\d\d?[:時]\d\d分?)?"
    r"|(\d{10})(?:\d{3}){0,3}(?:\.\d+)?)(?!\d)"
)
_AGO = re.compile(r"\d+ ?(?:(?:second|minute|hour)s? ago|(?:秒|分|分钟|時間|小时)前)")
_WORD = re.compile(r"[\u2e80-\ud7ff]|[^\s\u2e80-\ud7ff]+")
_AMOUNT = re.compile(
    r"(?:[$¥€£₩₹]|\b(?:USD|EUR|JPY|GBP|CNY|CHF)) ?\d[\d.,]{0,20}"
    r"|(?<![\d.,])\d[\d.,]{0,20} ?(?:[円元€원]|(?:USD|EUR|JPY|GBP|CNY|CHF|yen|kr|zł)\b)"
)
# In attributes and in scripts, where a shop's state may be all that there is of its price.
_OFFER = re.compile(
    r"""(?:price|amount|availab|stock)[\w-]{0,20}\\?["']?\s{0,9}(?:[:=]|content=)\s{0,9}"""
    r"""\\?["']?([\w.,:/]{1,60})""",
    re.IGNORECASE,
)
_PRICED = "[class*=price i], [id*=price i], [itemprop=price]"
_VITAL_TAGS = (
    "meta[name*=bot i], meta[name=description i], meta[itemprop], "
    "meta[property^='product:'], meta[property='og:image']"
)


class Essence(NamedTuple):
    words: list[str]  # of its text, with the targets of its links and pictures
    vital: list[str]  # title, prices, stock and robots directives, where any change counts

    def digest(self) -> bytes:
        return digest_of([*self.words, "\0", *self.vital])


def _without_noise(text: str, at: datetime) -> str:
    """Without what would differ at every fetch. A bare date or number is a timestamp if it is the fetch's own."""

    def unless_recent(match: re.Match[str]) -> str:
        try:
            if match[4]:
                when = datetime.fromtimestamp(int(match[4]), at.tzinfo)
            else:
                when = datetime(int(match[1]), int(match[2]), int(match[3]), 12, tzinfo=at.tzinfo)
        except ValueError:
            return match[0]
        return "" if abs(when - at) < timedelta(hours=27) else match[0]

    return _AGO.sub("", _RECENT.sub(unless_recent, CHANGE_NOISE.sub("", text)))


def essence_of(url: str, body: Body) -> Essence:
    packed, headers, at = body
    content_type = next((value for name, value in headers if name == "content-type"), "")
    is_text = content_type.lower().startswith("text/plain")
    raw = unpack(packed)
    is_binary = b"\0" in raw[:1000] or sniffing.signature_type(raw)
    if is_binary or not (is_text or "html" in content_type.lower() or not content_type):
        return Essence([], [blake2b(raw).hexdigest(), repr(headers)])
    source, _ = decode(raw, content_type, host=host_of(url), markup=not is_text)
    vital, targets = [repr(headers)], []
    if is_text:
        text = source
    else:
        tree = parse(source, xhtml=sniffing.declared_type(content_type) == sniffing.XHTML)
        vital += _OFFER.findall(source)
        vital += [_without_noise(node.text, at) for node in tree.select("title")[:1]]
        vital += [_without_noise(node.attr("content") or "", at) for node in _matches(tree, _VITAL_TAGS)]
        structured = [node.text for node in tree.select("script[type*='ld+json' i]")]
        tree.remove("script, style")
        vital += [_own_text(node) for node in _matches(tree, _PRICED)]
        for node in tree.select("a[href], img[src], base[href], link[rel=canonical i], link[rel=next i]"):
            target = node.attr("href") or node.attr("src") or ""
            path, _, query = target.partition("?")  # in a path, what looks like a token is an id
            targets.append(path.partition(";")[0] + _without_noise(query, at))
        text = " ".join([*tree.strings, *structured])
    text = unicodedata.normalize("NFKC", " ".join(text.split()))
    return Essence([*_WORD.findall(_without_noise(text, at)), *targets], [*vital, *_AMOUNT.findall(text)])


def _matches(tree: Document, selectors: str) -> list[Element]:
    """An element comes once for each selector that it matches, as it does in the stored digests."""
    each = selectors.split(", ")
    return [node for node in tree.select(selectors) for selector in each if node.matches(selector)]


def _own_text(element: Element) -> str:
    return "".join(child.data for child in element.children if isinstance(child, Text)).strip()


def share_changed(old: Essence, new: Essence) -> float:
    """From 0 to 1, by pairs of words. A change to anything vital is 1."""
    if old.vital != new.vital:
        return 1.0
    before, after = Counter(pairwise(["", *old.words])), Counter(pairwise(["", *new.words]))
    return max((before - after).total(), (after - before).total()) / max(before.total(), after.total(), 1)


class Hashes(NamedTuple):
    digest: bytes  # strict
    essence: bytes  # loose


def weigh(url: str, new: Body, old: Body | None) -> tuple[Hashes, Hashes | None, float]:
    """The hashes of the new body and of the old, and the share that has changed."""

    def hashes(body: Body, essence: Essence) -> Hashes:
        return Hashes(strict_digest(url, unpack(body[0]), body[1]), essence.digest())

    now = essence_of(url, new)
    if old is None:
        return hashes(new, now), None, 1.0
    then = essence_of(url, old)
    return hashes(new, now), hashes(old, then), share_changed(then, now)
