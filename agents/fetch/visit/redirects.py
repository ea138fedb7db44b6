"""Where a response sends a browser next: `Location`, a `Refresh` header, a meta refresh or a script.

Refreshes follow the HTML Standard's "shared declarative refresh steps". This runs on the event loop for every
response, so one search rules out most pages, and the rest are only tokenized. Building a tree is too slow
there.
"""

import re
from contextlib import suppress
from itertools import islice
from urllib.parse import quote

import ada_url
from turbohtml import Token, TokenType, tokenize

from ....infra.http.response import REDIRECTS, Response
from ....schemas.urls import MAX_URL_LENGTH, host_of, route_in, without_route
from ...content.encodings import decode
from ...content.queries import with_encoded_query
from ...content.script_locations import loaded_location
from ..politeness.short_pages import short_page

MAX_REFRESH_DELAY = 10  # seconds; after a longer wait, the page was meant to be read
SCAN_BYTES = 64 * 1024
MAX_TOKENS = 2000
MAX_SCRIPTS = 10
MAX_EMPTY_TEXT = 100  # bytes of visible text, such as "Redirecting…", on a page that counts as empty
MAX_NOTICE = 500  # bytes of visible text, such as "We have moved…", on a page whose script redirects

_SCRIPT_HINT = re.compile(r"location\s*+(?:=|\.\s*+(?:href\s*+=|replace|assign))")
_SCRIPT_TYPES = ("", "module", "text/javascript", "application/javascript")
_HINT = re.compile(rb"-(?i:equiv\s*+=\s*+[\"']?\s*+refresh)")
_REFRESH = re.compile(
    r"\s*+(?=[\d.])(\d*+)[\d.]*+(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(.*)", re.I | re.S | re.A
)
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_HIDDEN = {
    "script",
    "style",
    "title",
    "textarea",
    "template",
    "xmp",
    "iframe",
    "noembed",
    "noframes",
    "noscript",
}


def redirect_target(url: str, response: Response) -> str | None:
    """The absolute target, with no fragment but a hash route. One that cannot be parsed is returned as it was sent."""
    if response.status in REDIRECTS:
        location = response.header("location")
        # A `Location` without a fragment inherits the request's (RFC 9110, section 10.2.2).
        inherited = "" if "#" in location else route_in(url)
        return _join(url, _escape_bytes(location) + inherited) if location else None
    if not 200 <= response.status < 300:
        return None
    kind = response.header("content-type").lower()
    if kind and "html" not in kind:
        return None
    if written := _refresh_url(response.header("refresh")):
        target: str | None = _join(url, _escape_bytes(written))
    else:
        target = _meta_refresh(url, response.body, kind)
    # A browser does not run a script named by a refresh: it stays on the page.
    return (
        None
        if target is None or _is_same_document(target, url) or target.startswith("javascript:")
        else target
    )


def script_target(url: str, response: Response) -> str | None:
    """As `redirect_target`, for a page with no content whose script does nothing but set `location`."""
    kind = response.header("content-type").lower()
    if response.status != 200 or (kind and "html" not in kind) or (page := short_page(response)) is None:
        return None
    if len(page.text.encode(errors="replace")) > MAX_NOTICE or not _SCRIPT_HINT.search(page.markup):
        return None
    text, encoding = decode(response.body, kind, host=host_of(url))
    scripts: list[str] = []
    base = hidden_in = ""
    runs = False
    for token in islice(tokenize(text), MAX_TOKENS):
        if hidden_in:
            if token.type is TokenType.END_TAG and token.tag == hidden_in:
                hidden_in = ""
            elif runs:
                scripts[-1] += token.data or ""
        elif token.type is not TokenType.START_TAG:
            continue
        elif token.tag in _HIDDEN:
            hidden_in, runs = token.tag, _is_inline_script(token)
            scripts += [""] * runs
        elif token.tag == "base":
            base = base or token.attr("href") or ""
        elif token.tag == "body":
            scripts.append(token.attr("onload") or "")
    if not (written := loaded_location(scripts[:MAX_SCRIPTS])):
        return None
    target = _join(_based(url, base, encoding), with_encoded_query(written, encoding))
    return (
        target if target.startswith(("http://", "https://")) and not _is_same_document(target, url) else None
    )


def _is_same_document(target: str, url: str) -> bool:
    return without_route(target) == without_route(url)


def _is_inline_script(token: Token) -> bool:
    # A browser that knows modules skips a script with `nomodule`, which sends old browsers elsewhere.
    if token.tag != "script" or any(token.attr(name) is not None for name in ("src", "nomodule", "for")):
        return False
    return (token.attr("type") or "").strip().lower() in _SCRIPT_TYPES


def _based(url: str, base: str, encoding: str) -> str:
    with suppress(ValueError):
        url = ada_url.URL(with_encoded_query(base, encoding), url).href
    return url


def _join(base: str, reference: str) -> str:
    if len(reference) > MAX_URL_LENGTH:
        return reference[: MAX_URL_LENGTH + 1]  # still too long, and so refused as such
    try:
        href: str = ada_url.URL(reference, base).href
    except ValueError:
        return reference
    return without_route(href) + route_in(href)


def _escape_bytes(text: str) -> str:
    """Percent-encodes raw bytes as they are. In a host, the URL parser then reads them as UTF-8."""
    return _NON_ASCII.sub(lambda run: quote(run[0], encoding="latin-1", errors="replace"), text)


def _refresh_url(content: str) -> str:
    match = _REFRESH.match(content)
    if match is None or int(match[1].lstrip("0")[:9] or 0) > MAX_REFRESH_DELAY:
        return ""
    written = match[2].strip(" \t\r\n\f")
    return written[1:].partition(written[0])[0] if written.startswith(("'", '"')) else written


def _meta_refresh(url: str, body: bytes, content_type: str) -> str | None:
    start = body[:SCAN_BYTES]
    if not _HINT.search(start.replace(b"\0", b"")):  # without its NUL bytes, ASCII in UTF-16 matches too
        return None
    text, encoding = decode(start, content_type, host=host_of(url))
    tokens = list(islice(tokenize(text), MAX_TOKENS))
    base = found = noscript = hidden_in = ""
    visible = 0
    for token in tokens:
        if hidden_in:
            if hidden_in == "noscript":
                noscript += token.data or ""
            if token.type is TokenType.END_TAG and token.tag == hidden_in:
                hidden_in = ""
        elif token.type is TokenType.TEXT:
            visible += len(" ".join((token.data or "").split()).encode())
        elif token.type is TokenType.START_TAG:
            if token.tag in _HIDDEN:
                hidden_in = token.tag
            elif token.tag == "base":
                base = base or token.attr("href") or ""
            elif found := _meta_url(token):
                break
    if not found and len(tokens) < MAX_TOKENS and len(body) <= SCAN_BYTES and visible <= MAX_EMPTY_TEXT:
        found = next(filter(None, map(_meta_url, islice(tokenize(noscript), MAX_TOKENS))), "")
    if not found:
        return None
    return _join(_based(url, base, encoding), with_encoded_query(found, encoding))


def _meta_url(token: Token) -> str:
    if token.tag != "meta" or (token.attr("http-equiv") or "").strip().lower() != "refresh":
        return ""
    return _refresh_url(token.attr("content") or "")
