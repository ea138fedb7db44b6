"""The crawler's name in its User-Agent, by which robots.txt and robots directives address it (RFC 9309, 2.2.1)."""

import re
from functools import cache

_NAME = r"[a-z][a-z0-9_-]*"
_CONTACT = re.compile(r"(?:https?://|www\.|mailto:)[^\s;)]*|[^\s;(]+@[^\s;)]+")
_COMPATIBLE = re.compile(rf"\bcompatible\s*[;,]\s*({_NAME})")
_LIKE_A_BOT = re.compile(r"bot(?![a-z])|crawl|spider")
_COMMENT = re.compile(r"\([^)]*\)")
_PRODUCT = re.compile(rf"(?<![^\s;(])({_NAME})")
_VERSIONED = re.compile(rf"(?<![^\s;(])({_NAME})/")
# The names that browsers send, which a crawler's User-Agent may repeat around its own.
_BROWSERS = frozenset(
    {"mozilla", "applewebkit", "khtml", "gecko", "like", "chrome", "chromium", "headlesschrome", "crios"}
    | {"safari", "version", "mobile", "firefox", "edg", "edge", "opr", "msie", "trident", "build", "ubuntu"}
)


@cache
def product_token(user_agent: str) -> str:
    """In lower case. It is the first word, unless that is `Mozilla` and a crawler is named further on."""
    text = user_agent.strip().lower()
    first = re.split(r"[^a-z0-9_-]", text, maxsplit=1)[0]
    if first != "mozilla":
        return first
    text = _CONTACT.sub("", text)
    candidates: list[str] = [
        *_COMPATIBLE.findall(text),
        *filter(_LIKE_A_BOT.search, _VERSIONED.findall(text)),
        *_PRODUCT.findall(_COMMENT.sub(" ", text)),
        *filter(_LIKE_A_BOT.search, _PRODUCT.findall(text)),
        *_VERSIONED.findall(text),
    ]
    return next((name for name in candidates if name not in _BROWSERS), first)
