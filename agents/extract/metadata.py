"""Reads what a page says about itself: title, date, author, description and canonical URL."""

from datetime import datetime, timedelta

from lxml.html import HtmlElement
from trafilatura.metadata import extract_metadata

from ...schemas.errors import UrlError
from ...schemas.urls import normalise
from .content import Content


def describe(tree: HtmlElement, url: str, at: datetime) -> Content:
    # The page's own calendar may be a day ahead of ours.
    latest = (at + timedelta(days=2)).strftime("%Y-%m-%d")
    found = extract_metadata(tree, url or None, {"max_date": latest}, extensive=False)
    return Content(
        title=found.title or "",
        date=found.date or "",
        # trafilatura drops a name without a space, which is how Japanese names are written.
        author=found.author or _meta(tree, "author"),
        description=found.description or "",
        canonical_url=_canonical_url(tree, url),
    )


def declared_language(tree: HtmlElement) -> str:
    declared: str = tree.get("lang") or tree.get("xml:lang") or ""
    return declared or _meta(tree, "content-language") or _meta(tree, "og:locale")


def _meta(tree: HtmlElement, name: str) -> str:
    for meta in tree.iter("meta"):
        if name in (meta.get(key, "").lower() for key in ("name", "property", "http-equiv")):
            return str(meta.get("content", ""))
    return ""


def _canonical_url(tree: HtmlElement, url: str) -> str:
    base = next((_absolute(tag.get("href"), url) for tag in tree.iterfind(".//base[@href]")), "") or url
    links = [link for link in tree.iter("link") if "canonical" in link.get("rel", "").lower().split()]
    targets = [*(link.get("href", "") for link in links), _meta(tree, "og:url")]
    return next(filter(None, (_absolute(target, base) for target in targets if target.strip())), "")


def _absolute(target: str, base: str) -> str:
    try:
        return normalise(target, base or None)
    except UrlError:
        return ""
