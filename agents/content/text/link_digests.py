"""Digests of a page's links and products, by which the learner tells whether two URLs give the same page.

Main text leaves out lists of links and most facts about products, so two pages of an archive can have the same text.
"""

import re
from collections import Counter
from hashlib import blake2b
from urllib.parse import unquote_plus

from turbohtml import Document

from ....schemas.policy.parameters import Names
from ....schemas.policy.rules import SESSION_PARAMETERS, TRACKING_PARAMETERS
from ..comparing.signature import without_cache_buster, without_noise
from ..parsing import parse

Pair = tuple[str, str]

_LINKS = "a[href], area[href], base[href], link[rel~=next][href], frame[src], iframe[src]"
_PRODUCT_PARTS = (
    "[itemprop], meta[property^='product:'], meta[property^='og:price'], meta[property='og:availability'], "
    "[class*=price i], [id*=price i], [class*=stock i], [id*=stock i], [class*=availab i], [class*=sku i], "
    "[data-sku], [data-price], [data-product-id], option[selected], button, input[type=submit]"
)
_PRODUCT_ATTRIBUTES = ("content", "href", "value", "disabled", "data-sku", "data-price", "data-product-id")
_PICTURES = "main img, article img, a img"
_PRODUCT_KEY = re.compile(
    r"name|title|sku|gtin|mpn|jan|brand|price|availab|stock|sold_?out|inventory|colou?r|size|image|variant"
    r"|(?:product|item|goods)_?(?:id|code)",
    re.IGNORECASE,
)
_JSON_VALUE = re.compile(
    r"""(?<!\w)(\w{3,40})\\?["']?\s*:\s*\[?\s*\\?("[^"]{0,300}|'[^']{0,300}|[\w.]{1,50})"""
)
_STRIPPED_BY_DEFAULT = Names((*TRACKING_PARAMETERS, *SESSION_PARAMETERS))
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^/;?]*", re.IGNORECASE)
_TOKEN = re.compile(r"(?=\D*\d)[\w-]{16,}", re.ASCII)
_MOST_NESTED = 3
_EMPTY_VALUE = re.compile("=(?:\"\"|'')")
_MARK = "\ue000"


def link_digests(page: Document, url: str, html: str = "") -> list[str]:
    """Two pages with the same links and products share at least one digest.

    One digest is of the links as they stand. The other leaves out the parameters that they repeat from the page's own
    URL, as many sites do with a session or a referrer. Both are needed, since a fixed link may have such a parameter
    too. `html` is the page's source, unless that is XHTML.
    """
    targets, facts = _targets_and_facts(page, html)
    sessions = _sessions(targets)
    digests = []
    for ignored in (sessions, sessions | set(_pairs(url))):
        parts = {_without(target, ignored) for target in targets} | {
            _without(fact, ignored) for fact in facts
        }
        digests.append(blake2b("\0".join(sorted(parts)).encode(errors="replace"), digest_size=8).hexdigest())
    return list(dict.fromkeys(digests))


def _targets_and_facts(page: Document, html: str) -> tuple[set[str], set[str]]:
    targets, facts = set(), set()
    for node in page.select(_LINKS):
        target = (node.attr("href") or node.attr("src") or "").strip().partition("#")[0]
        targets.add(_SESSION_IN_PATH.sub("", target))
        facts.add(without_noise(node.text))
    for node in page.select(_PRODUCT_PARTS):
        facts.update(
            f"{name} {value}" for name in _PRODUCT_ATTRIBUTES if (value := node.attr(name)) is not None
        )
        if node.tag not in ("html", "body"):
            facts.add(without_noise(node.text[:200]))
    if html and (empty := facts & {f"{name} " for name in _PRODUCT_ATTRIBUTES}):
        facts = (facts - empty) | _empty_attributes(html)
    for node in page.select(_PICTURES):
        facts.add(without_cache_buster(node.attr("data-src") or node.attr("src") or ""))
    for script in page.select("script"):
        if _PRODUCT_KEY.search(text := script.text):
            # The order counts, or two variants that swap their stock would look alike.
            values = [
                f"{key}:{value}" for key, value in _JSON_VALUE.findall(text) if _PRODUCT_KEY.search(key)
            ]
            facts.update(f"{number} {value}" for number, value in enumerate(values))
    return targets, facts


def _empty_attributes(html: str) -> set[str]:
    """Stored digests tell a bare `disabled` from `disabled=""`, and a parsed page does not."""
    spellings: dict[str | None, str] = {"": "None", _MARK: ""}
    return {
        f"{name} {spellings[value]}"
        for node in parse(_EMPTY_VALUE.sub(f'="{_MARK}"', html)).select(_PRODUCT_PARTS)
        for name in _PRODUCT_ATTRIBUTES
        if (value := node.attr(name)) in spellings
    }


def _pairs(url: str) -> list[Pair]:
    parts = (part.partition("=") for part in url.partition("?")[2].split("&") if part)
    return [(unquote_plus(name), unquote_plus(value)) for name, _, value in parts]


def _sessions(targets: set[str]) -> set[Pair]:
    """A token that most of the site's own links carry is a session that the server has just begun."""
    relative = sum(not target.startswith(("http:", "https:", "//")) for target in targets)
    counts = Counter(pair for target in targets for pair in set(_pairs(target)) if _TOKEN.fullmatch(pair[1]))
    return {pair for pair, count in counts.items() if count >= max(2, (relative or len(targets)) / 2)}


def _without(url: str, ignored: set[Pair], nesting: int = 0) -> str:
    """A value may be a URL itself, as in a link that shares the page or comes back to it after a login."""
    if "?" not in url or nesting > _MOST_NESTED:
        return url
    kept = [
        f"{name}={_without(value, ignored, nesting + 1)}"
        for name, value in _pairs(url)
        if (name, value) not in ignored and name not in _STRIPPED_BY_DEFAULT
    ]
    return "?".join(filter(None, [url.partition("?")[0], "&".join(kept)]))
