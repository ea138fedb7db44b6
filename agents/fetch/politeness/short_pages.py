"""Reads the text of a page that has little, as interstitials do.

This runs on the event loop for every response, so the page is not parsed, and the scan ends once it has too much text.
"""

import re
from functools import lru_cache
from html import unescape
from typing import NamedTuple

from ....infra.http.response import Response
from ...content.encodings import decode

_LARGEST_BODY = 65_536
_MOST_TEXT = 2000  # bytes
_TEXT = re.compile(
    rb"(?:\s++|<!--.*?(?:-->|\Z)|<(?:script|style|title|noscript|svg|template)\b"
    rb"(?:[^<]++|<(?!/(?:script|style|title|noscript|svg|template)\b))*+|<[a-z/!?][^>]*+>?)*+(<?[^<]*+)",
    re.IGNORECASE | re.DOTALL,
)
_TITLE = re.compile(r"<title\b[^<>]*+>([^<]*+)")


class ShortPage(NamedTuple):
    """All in lower case."""

    title: str
    text: str
    markup: str


def short_page(response: Response) -> ShortPage | None:
    """None unless the body is HTML or plain text with no more than a few sentences."""
    kind = response.header("content-type").lower()
    if len(response.body) > _LARGEST_BODY or (kind and "html" not in kind and "text/plain" not in kind):
        return None
    return _read(response.body, kind)


@lru_cache(maxsize=4)  # several checks ask about each response in turn
def _read(body: bytes, kind: str) -> ShortPage | None:
    pieces, size = [], 0
    for match in _TEXT.finditer(body):
        pieces.append(piece := match[1].rstrip())
        if (size := size + len(piece)) > _MOST_TEXT:
            return None
    markup, encoding = decode(body, kind)
    text, _ = decode(b" ".join(pieces), f"text/plain; charset={encoding}", markup=False)
    title = _TITLE.search(markup := markup.lower())
    return ShortPage(_tidy(title[1]) if title else "", _tidy(text), markup)


def _tidy(text: str) -> str:
    return " ".join(unescape(re.sub(r"&#\d{9,}", "", text)).lower().split())
