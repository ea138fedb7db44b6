"""Reads what a page says about itself: title, date, author, description and canonical URL."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, timedelta
from difflib import SequenceMatcher

from lxml.etree import XPath
from lxml.html import HtmlElement
from trafilatura.metadata import extract_metadata
from trafilatura.settings import Document

from ....schemas.errors import UrlError
from ....schemas.urls import normalise
from .results import Content

_SEPARATORS = " |｜-–—:：·»/"
_ERAS = {"平成": 1988, "令和": 2018}
_BYLINES = XPath(
    ".//body//text()[string-length(normalize-space()) > 7 and string-length(normalize-space()) < 40]"
    "[not(parent::script or parent::style or parent::a or parent::option)]",
    smart_strings=False,
)
_DATE = re.compile(
    r"\W*(?:(?:公開|投稿|掲載|更新|最終更新|発表|配信|发布|發布|发表)(?:日時|日期|时间|日)?\W*)?"
    r"(?:(?P<year>199\d|20\d\d)|(?P<era>平成|令和)(?P<nth>元|\d\d?)) ?[年/.-] ?"
    r"(?P<month>\d\d?) ?[月/.-] ?(?P<day>\d\d?)(?!\d)日?"
    r"(?:[\W\d月火水木金土日曜時分秒]|公開|更新|配信|掲載)*"
)


def describe(tree: HtmlElement, url: str, at: datetime) -> Content:
    # The page's own calendar may be a day ahead of ours.
    latest = (at + timedelta(days=2)).strftime("%Y-%m-%d")
    try:
        found = extract_metadata(tree, url or None, {"max_date": latest}, extensive=False)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        found = Document()  # odd metadata must not cost the text
    return Content(
        title=_title(tree, found.title or ""),
        date=found.date or _written_date(tree, latest),
        author=_author(found.author or "", _meta(tree, "author")),
        description=found.description or "",
        canonical_url=_canonical_url(tree, url),
    )


def _title(tree: HtmlElement, found: str) -> str:
    """trafilatura takes any lone `h1`, which on many sites is the logo or the section's name."""
    titles = (title for title in tree.iter("title") if next(title.iterancestors("svg"), None) is None)
    own = next((" ".join(title.text_content().split()) for title in titles), "")
    if not found or not own:
        return found or own
    if any(_meta(tree, name) for name in ("og:title", "twitter:title")):
        return found
    if own.endswith(found) and 2 * len(found) < len(own):
        return own.removesuffix(found).rstrip(_SEPARATORS)
    shared = SequenceMatcher(None, found[:300].casefold(), own[:300].casefold(), autojunk=False)
    return found if 2 * shared.find_longest_match().size > len(found[:300]) else own


def _author(found: str, declared: str) -> str:
    """trafilatura drops a name without a space, as Japanese names are written, and changes case."""
    return declared if not found or found.casefold() == declared.strip().casefold() else found


def _written_date(tree: HtmlElement, latest: str) -> str:
    """A year-first date that stands alone or after a label, as Japanese and Chinese bylines have it.

    Only a page with one such date has one: several are a list of other pages.
    """
    dates = set()
    for text in _BYLINES(tree):
        if match := _DATE.fullmatch(unicodedata.normalize("NFKC", text).strip()):
            year = int(match["year"] or 0) or _ERAS[match["era"]] + int(match["nth"].replace("元", "1"))
            with suppress(ValueError):
                dates.add(date(year, int(match["month"]), int(match["day"])).isoformat())
    return dates.pop() if len(dates) == 1 and max(dates) <= latest else ""


def declared_language(tree: HtmlElement) -> str:
    declared: str = tree.get("lang") or tree.get("xml:lang") or ""
    return declared or _meta(tree, "content-language") or _meta(tree, "og:locale")


def _meta(tree: HtmlElement, name: str) -> str:
    for meta in tree.iter("meta"):
        if name in (meta.get(key, "").lower() for key in ("name", "property", "http-equiv")):
            return str(meta.get("content", ""))
    return ""


def base_of(tree: HtmlElement, url: str) -> str:
    return next((absolute(tag.get("href"), url) for tag in tree.iterfind(".//base[@href]")), "") or url


def _canonical_url(tree: HtmlElement, url: str) -> str:
    base = base_of(tree, url)
    links = [link for link in tree.iter("link") if "canonical" in link.get("rel", "").lower().split()]
    targets = [*(link.get("href", "") for link in links), _meta(tree, "og:url")]
    return next(filter(None, (absolute(target, base) for target in targets if target.strip())), "")


def absolute(target: str, base: str) -> str:
    try:
        return normalise(target, base or None)
    except UrlError:
        return ""
