"""Finds the links of an HTML page, as a browser would resolve them."""

import re
from contextlib import suppress
from typing import NamedTuple

import ada_url
from turbohtml import Document, Element

from ...schemas.credentials import hide_credentials
from ...schemas.output.links import Kind, Link, Verdict
from ...schemas.urls import route_as_path, try_normalise
from .pagers import is_next_page, may_be_next_page
from .queries import with_encoded_query
from .script_locations import clicked_location

MAX_LINKS = 20_000
MAX_TEXT = 200

_FEEDS = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Anchors(NamedTuple):
    links: list[Link]  # each target once, with the verdict `nofollow` if every link to it says so
    cut: bool


def anchors_of(
    tree: Document, url: str, encoding: str, *, continued: bool = False, routes: bool = False
) -> Anchors:
    """`continued` says that the page was reached as the next page of a list or a text. `routes` keeps hash routes."""
    base = _base_of(tree, url, encoding)
    found: dict[str, Link] = {}
    for node in tree.select("a[href], area[href], link[href], frame[src], iframe[src], [onclick*=location]"):
        if (link := _link_of(node, url, base, encoding, continued, routes)) is None:
            continue
        if known := found.get(link.target):
            known.text = known.text or link.text
            known.kind = link.kind if known.kind is Kind.LINK else known.kind
            known.verdict = link.verdict if known.verdict is Verdict.NOFOLLOW else known.verdict
        elif len(found) == MAX_LINKS:
            return Anchors(list(found.values()), cut=True)
        else:
            found[link.target] = link
    return Anchors(list(found.values()), cut=False)


def tidy(text: str) -> str:
    """A link's text is often its URL, credentials and all."""
    text = hide_credentials(text.strip()[: 10 * MAX_TEXT])
    return " ".join(_UNPRINTABLE.sub(" ", text).split())[:MAX_TEXT]


def _base_of(tree: Document, url: str, encoding: str) -> str:
    if node := tree.select_one("base[href]"):
        with suppress(ValueError):
            base: str = ada_url.join_url(url, with_encoded_query(node.attr("href") or "", encoding))
            return url if base.startswith(("data:", "javascript:")) else base
    return url


def _link_of(node: Element, url: str, base: str, encoding: str, continued: bool, routes: bool) -> Link | None:
    attribute, tag = node.attr, node.tag
    rel = (attribute("rel") or "").lower().replace(",", " ").split()
    kind = Kind.FRAME if tag in ("frame", "iframe") else Kind.LINK
    if tag == "link":
        is_feed = "alternate" in rel and (attribute("type") or "").lower().startswith(_FEEDS)
        if is_feed or "sitemap" in rel:
            kind = Kind.SITEMAP
        elif "next" not in rel:
            return None
    href = (attribute("src" if kind is Kind.FRAME else "href") or "").strip(" \t\n\r\f")
    is_anchor = tag in ("a", "area", "link") or kind is Kind.FRAME
    if not is_anchor or href in ("", "#") or href.lower().startswith("javascript:"):
        href = clicked_location(attribute("onclick") or "")
    if not href or (href.startswith("#") and not (routes and href.startswith(("#/", "#!/")))):
        return None
    target = try_normalise(with_encoded_query(href, encoding), base, keep_route=routes)
    if not target or target == url:
        return None
    titles = [attribute(name) or "" for name in ("aria-label", "alt", "title")]
    text = tidy(node.text or attribute("value") or "") if tag == "a" or not is_anchor else ""
    if not text and tag == "a" and (picture := node.select_one("img[alt]")):
        text = tidy(picture.attr("alt") or "")
    text = text or tidy(next(filter(None, titles), ""))
    if kind is Kind.LINK and _leads_on(node, url, target, "next" in rel, [text, *titles], continued):
        kind = Kind.NEXT
    return Link(target, text, kind, Verdict.NOFOLLOW if "nofollow" in rel else Verdict.FOLLOWED)


def _leads_on(node: Element, url: str, target: str, rel: bool, labels: list[str], continued: bool) -> bool:
    own, around = _names(node), ""
    if not (rel or may_be_next_page(labels[0], own)):
        return False
    parent = node.parent
    if isinstance(parent, Element) and parent.tag in ("li", "span"):
        own += " " + _names(parent)
    for _ in range(3):
        if not isinstance(parent, Element):
            break
        around, parent = f"{around} {_names(parent)}", parent.parent
    labels = [label[:MAX_TEXT] for label in labels]
    url, target = route_as_path(url), route_as_path(target)
    return is_next_page(url, target, rel=rel, labels=labels, own=own, around=around, continued=continued)


def _names(element: Element) -> str:
    return " ".join(element.attr(name) or "" for name in ("class", "id", "aria-label"))
