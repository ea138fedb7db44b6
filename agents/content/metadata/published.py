"""The day on which a page was published."""

import re
from collections.abc import Iterator

from turbohtml import Document

from .bylines import Bylines
from .declared import Declared
from .shown_dates import ShownDates, value_of
from .written_dates import Order, date_in

_PUBLISHED_TAG = re.compile(
    r"publi(?:sh|cation)[\w.:-]*(?:date|time|_at)|published$|pub[_-]?date|issued|created|creation"
    r"|citation_(?:online_)?date|release_?date|^(?:dc\.|dcterms\.|sailthru\.|article[.:])?date$"
)
_UPDATED_TAG = re.compile(r"modified|updated|revised")
_IN_PATH = re.compile(r"[/_-](199\d|20\d\d)[/_-]?(\d\d)[/_-]?(\d\d)(?![\da-z])|/(20\d\d)/(\d\d?)/(\d\d?)/")
_MOST = 40  # values of one kind that are looked at
_LONGEST_TAG = 50  # characters of a meta tag's name


def days_of(
    document: Document, declared: Declared, bylines: Bylines, url: str, order: Order
) -> Iterator[str]:
    """The days that the page gives for itself, the surest first. The day of an update comes after the others."""

    def read(values: list[str]) -> list[str]:
        return [found.day for value in values[:_MOST] if value and (found := date_in(value[:100], order))]

    yield from read([declared.meta("article:published_time")])
    yield from read(declared.linked("datePublished"))
    tags = [name for name in declared.tags if len(name) < _LONGEST_TAG]
    updates = [name for name in tags if _UPDATED_TAG.search(name)][:_MOST]
    yield from read(
        [declared.meta(name) for name in tags if _PUBLISHED_TAG.search(name) and name not in updates]
    )
    yield from read(declared.linked("dateCreated"))
    marked = document.select("[itemprop^=date]")[:_MOST]
    marked = [each for each in marked if each.matches("[itemprop~=datePublished], [itemprop~=dateCreated]")]
    days = read([value_of(element) for element in marked if not bylines.is_foreign(element)])
    if bylines.is_forum or len(set(days)) == 1:
        yield from days

    shown = ShownDates(bylines, url, order)
    near = shown.among(bylines.near)
    yield from (each.day for each in near if not each.updated)
    if match := _IN_PATH.search(url.partition("?")[0]):
        yield from read(["-".join(filter(None, match.groups()))])
    closing = shown.among(bylines.closing)
    yield from (each.day for each in closing if not each.updated and (each.labelled or each.marked))
    yield from (each.day for each in near + closing if each.updated)
    yield shown.anywhere()
    if declared.is_article:
        yield from read([*declared.linked("dateModified"), *map(declared.meta, updates)])
