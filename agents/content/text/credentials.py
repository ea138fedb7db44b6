"""Keeps the `user:password@` of a page's own links out of what is read from it, as when a link's text is its URL.

Other text is left alone, since a manual's example of a connection string is content.
"""

import re
from typing import Any

from msgspec.structs import replace
from turbohtml import Document

from .results import Content

_WITH_AT_SIGN = "[href*='@'], [src*='@'], [action*='@'], meta[property='og:url'][content*='@']"
_CREDENTIALS = re.compile(r"\s*(?:[a-z][a-z0-9+.-]*:)?//([^/\\?#]+@)", re.IGNORECASE)
_TEXTS = ("title", "text", "author", "description", "markdown")


def linked_credentials(page: Document) -> set[str]:
    """Each ends with its `@`."""
    values = (
        value
        for node in page.select(_WITH_AT_SIGN)
        for value in node.attrs.values()
        if isinstance(value, str)
    )
    return {match[1] for value in values if (match := _CREDENTIALS.match(value))}


def hide_linked_credentials(content: Content, credentials: set[str]) -> Content:
    if not credentials:
        return content
    # Markdown may put a backslash before punctuation. A name with no password counts only in a URL, not in an address.
    patterns = [
        ("" if ":" in each else "(?<=//)") + r"\\?".join(map(re.escape, each))
        for each in sorted(credentials, key=len, reverse=True)
    ]
    hidden = re.compile("|".join(patterns))
    texts: dict[str, Any] = {name: hidden.sub("", getattr(content, name)) for name in _TEXTS}
    return replace(content, **texts)
