"""Gathers a page's metadata from its document and its blocks."""

import re
from datetime import datetime, timedelta

from turbohtml import Document

from ....schemas.errors import UrlError
from ....schemas.urls import normalise
from ..main.main_text import MainText
from ..text.results import Content
from .author import author_of
from .bylines import Bylines
from .declared import Declared
from .published import days_of
from .title import title_of
from .written_dates import Order

_DESCRIPTIONS = (
    "og:description",
    "description",
    "twitter:description",
    "dc.description",
    "dcterms.description",
    "dcterms.abstract",
)
_EARLIEST = "1995-01-01"
_EAST_ASIAN = re.compile("[\u3040-\u9fff\uac00-\ud7a3]")


def describe(document: Document, main: MainText, url: str, at: datetime) -> Content:
    """Its language is the declared one."""
    declared = Declared(document)
    root = document.root
    language = (root and (root.attr("lang") or root.attr("xml:lang"))) or declared.meta(
        "content-language", "og:locale"
    )
    canonical_url = _canonical_url(document, declared, url)
    title, heading = title_of(document, main, declared, url or canonical_url)
    bylines = Bylines(main, heading)
    # The page's own calendar may be a day ahead of ours.
    latest = (at + timedelta(days=2)).strftime("%Y-%m-%d")
    days = days_of(document, declared, bylines, url or canonical_url, _order(language, title))
    return Content(
        title=title,
        date=next((day for day in days if _EARLIEST <= day <= latest), ""),
        author=author_of(document, declared, bylines),
        description=declared.meta(*_DESCRIPTIONS) or next(iter(declared.linked("description")), ""),
        canonical_url=canonical_url,
        language=language,
    )


def _order(language: str, title: str) -> Order:
    language = language.lower().replace("_", "-")
    if language.partition("-")[0] in ("ja", "zh", "ko") or (not language and _EAST_ASIAN.search(title)):
        return Order.YEAR_FIRST
    return Order.MONTH_FIRST if language in ("", "en", "en-us") else Order.DAY_FIRST


def _canonical_url(document: Document, declared: Declared, url: str) -> str:
    tag = document.select_one("base[href]")
    base = (tag and _absolute(tag.attr("href") or "", url)) or url
    links = [link.attr("href") or "" for link in document.select("link[rel~=canonical i]")]
    targets = [*links, *declared.tags.get("og:url", [])]
    return next(filter(None, (_absolute(target, base) for target in targets if target.strip())), "")


def _absolute(target: str, base: str) -> str:
    try:
        return normalise(target, base or None)
    except UrlError:
        return ""
