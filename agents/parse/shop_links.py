"""How a shop is laid out: which links lead to products, what their URLs share, and the link to a next page."""

import re
from collections import Counter, defaultdict

from ...schemas.errors import InputError
from ...schemas.urls import host_of, site_of, target_of
from .document import Document, Element, text_of, tidy
from .values import MONEY
from .xpaths import stable_classes, tag_of

_PRODUCT_WORD = re.compile(
    r"products?|produ[ck]te?s?|items?|itm|goods|details?|shopdetail|p|pd|dp|g", re.IGNORECASE
)
_NO_CATEGORY = re.compile(
    r"cart|basket|log-?in|sign|account|mypage|help|faq|about|contact|privacy|terms|guide|blog|news|company|wish",
    re.I,
)
_IDENTIFIER = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)


def _links(document: Document) -> list[tuple[Element, str]]:
    site = site_of(host_of(document.url))
    found = ((each, document.absolute(each.get("href"))) for each in document.root.xpath("//a[@href]"))
    return [
        (each, url) for each, url in found if url and url != document.url and site_of(host_of(url)) == site
    ]


def _shape(element: Element) -> tuple[str, ...]:
    return (" ".join(stable_classes(element)), *(each.tag for each in element.iterancestors()))


def product_links(document: Document) -> list[str]:
    """The largest group of links in the same markup, each with a price on its own card."""
    groups: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for element, url in _links(document)[:2000]:
        for card in [element, *element.iterancestors()][:5]:
            if len(text := text_of(card)) > 400 or len(set(card.xpath(".//a/@href"))) > 3:
                break
            # A filter by price is a link whose whole text is amounts of money.
            if MONEY.search(text) and (len(MONEY.sub("", text)) > 8 or card.xpath(".//img")):
                groups[_shape(element)][url] = None
                break
    best = max(groups.values(), key=len, default={})
    return list(best) if len(best) > 1 else []


def links_like(document: Document, clicked: Element) -> list[str]:
    """The clicked link first."""
    link = link_at(clicked)
    alike = [url for each, url in _links(document) if _shape(each) == _shape(link)]
    if (own := document.absolute(link.get("href"))) not in alike:
        raise InputError("That link does not lead to another page of this shop.")
    return list(dict.fromkeys([own, *alike]))


def link_at(clicked: Element) -> Element:
    for each in clicked.xpath("ancestor-or-self::a[@href][1]") or clicked.xpath("(.//a[@href])[1]"):
        return each
    raise InputError("That is not a link. Click on the link itself.")


def menu_links(document: Document, most: int) -> list[str]:
    """Those most likely to be categories: the ones that have most others in the same markup."""
    links = [(each, url) for each, url in _links(document) if not _NO_CATEGORY.search(target_of(url))]
    sizes = Counter(_shape(each) for each, _ in links)
    ranked = sorted(
        links, key=lambda pair: (bool(pair[0].xpath("ancestor::footer")), -sizes[_shape(pair[0])])
    )
    return list(dict.fromkeys(url for _, url in ranked))[:most]


def links_of(document: Document) -> list[str]:
    return list(dict.fromkeys(url for _, url in _links(document)))


def globs_of(urls: list[str]) -> tuple[str, ...]:
    """Wide enough for the shop's other categories, whose names may stand in its products' paths."""
    globs = Counter(map(_glob_of, urls))
    if len(globs) > 3:
        endings = {glob.rpartition("*")[2] for glob in globs}
        return (f"/*/*{endings.pop() if len(endings) == 1 else ''}",)
    return tuple(glob for glob, _ in globs.most_common())


def _glob_of(url: str) -> str:
    path, _, query = target_of(url).partition("?")
    *folders, last = path.strip("/").split("/")
    names = [pair.partition("=")[0] for pair in query.split("&") if re.search(r"=.*\d", pair)]
    if names and not re.search(r"\d|-.*-", last):
        name = next((each for each in names if re.search("(?i)id|sku|code|no|item|prod", each)), names[0])
        return f"{path}?*{name}=*"
    ending = found[0] if (found := re.search(r"\.[a-z]{3,4}$", last)) else ""
    for at, folder in enumerate(folders):
        if _PRODUCT_WORD.fullmatch(folder):
            return f"{'*' * bool(at)}/{folder}/*"
    return f"/{folders[0]}/*{ending}" if folders and not re.search(r"\d", folders[0]) else f"/*{ending}"


def next_marks(document: Document, clicked: Element) -> tuple[str, str]:
    """CSS that finds only this link, or else its text."""
    link = link_at(clicked)
    for element, form in ((link, "{}"), (link.getparent(), "{} > a")):
        for name in filter(_IDENTIFIER.fullmatch, stable_classes(element)):
            css = form.format(f"{tag_of(element)}.{name}")
            if {each.get("href") for each in document.root.cssselect(css)} == {link.get("href")}:
                return css, ""
    label = text_of(link) or tidy(next(iter(link.xpath(".//img/@alt | @aria-label | @title")), ""))
    if not label or label.isdecimal():
        raise InputError(
            "That link cannot be told on other pages. Click the arrow or the word, not a page's number."
        )
    return "", label[:200]
