"""Which outcomes show that a URL has no page any more. One that may pass shows nothing. Pure."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from ....infra.search.index import Gone
from ....infra.store.engines.statement import url_key
from ....schemas.messages import Outcome, Purpose, Result
from ....schemas.rendering import RENDERED_AFTER, RENDERED_MARK

_NOT_FOUND = (404, 410)
_FOR_GOOD = (301, 308)
# What the response itself is. The other reasons are about the reader, its limits or the browser.
_EMPTY = ("no_text", "soft_404", "frameset", "unsupported_type", "binary", "scanned", "encrypted")
_NO_BODY = "the body is empty"  # Any other page with no text may have a product in its markup.
_WALL = re.compile(
    r"[/._-](log[-_]?[io]n|sign[-_]?in|sso|o?auth2?|authorize|sessions?/new|consent|cookies?|gdpr|captcha"
    r"|challenge|maintenance)([/.?;]|$)|[?&]SAMLRequest="
    r"|[?&][^=&]*=(https?:)?/",  # A wall is told where to send the visitor back to.
    re.IGNORECASE,
)


def gone_urls(outcomes: Iterable[Outcome]) -> Iterator[Gone]:
    for each in outcomes:
        if each.purpose is not Purpose.PAGE:
            continue
        status, at = (each.fetch.status, each.fetch.at) if each.fetch else (0, each.at)
        if each.outcome is Result.FAILED and status in _NOT_FOUND and each.reason in ("", f"http_{status}"):
            yield Gone(each.site, each.url, at, f"http_{status}")
        elif each.outcome is Result.REDIRECTED and _has_moved(each, status):
            yield Gone(each.site, each.url, at, "moved")
        elif each.outcome is Result.UNREAD and _is_empty(each):
            # Dated as the plain response, so that a page from that one stands whatever the browser made of it.
            is_rendered = each.id.removesuffix(":replayed").endswith(RENDERED_MARK)
            at -= RENDERED_AFTER * is_rendered
            is_void = each.reason == "soft_404" or each.detail == _NO_BODY
            yield Gone(each.site, each.url, at, each.reason, has_products=not is_void)


def _has_moved(redirect: Outcome, status: int) -> bool:
    is_answer = bool(status) or redirect.reason == "script"
    if not is_answer or url_key(redirect.final_url) == url_key(redirect.url):
        return False
    return status in _FOR_GOOD or not _WALL.search(unquote(redirect.final_url))


def _is_empty(unread: Outcome) -> bool:
    # An import's outcome is dated by the import, and its capture may be older than the stored page.
    is_imported = ":warc-" in unread.id
    return unread.reason in _EMPTY and not is_imported and "requests that failed" not in unread.detail
