"""One page at a time, with no Kafka and no ClickHouse. Both functions block, and suit `asyncio.to_thread`."""

import warnings
from collections.abc import Mapping

from .console.getting.arguments import FilePath, body_of, implied_type, names_a_body, settings_of
from .console.getting.background import background
from .console.getting.page import Page, PageError
from .console.getting.typed_urls import checked_url
from .schemas.urls import normalise


def extract(
    html: bytes | str,
    url: str = "",
    *,
    content_type: str = "",
    config: FilePath | None = None,
    settings: Mapping[str, object] | None = None,
) -> Page:
    """Reads a page or a document as a crawl would. It makes no request.

    `url` is where it comes from, for its relative links. Without `content_type`, the type is sniffed.
    A body that gives no text, such as a picture or a page that needs JavaScript, has a `reason` and an `error`.
    """
    if not content_type and names_a_body(html):
        warnings.warn("extract takes a body: pass a URL to get, and a file as its bytes", stacklevel=2)
    body = body_of(html)
    content_type = content_type or implied_type(body)
    headers = [("content-type", content_type)] if content_type else []
    url = url and normalise(checked_url(url))
    return background().extract(settings_of(config, settings), body, url, headers)


def get(
    url: str,
    *,
    trusted: bool = False,
    config: FilePath | None = None,
    settings: Mapping[str, object] | None = None,
) -> Page:
    """Fetches a URL under robots.txt, the host's delay and the address guard, and reads it.

    A `trusted` URL's own server may have an address that is not public, as that of a URL typed to the command may.
    `settings` holds values by their dotted names, such as `{"fetch.timeout": 10}`.

    Raises PageError if the URL gives no page, and InputError for a wrong URL or setting.
    """
    url = checked_url(url)
    page = background().get(settings_of(config, settings), url, exempt=trusted is True)
    if page.reason:
        raise PageError(page)
    return page
