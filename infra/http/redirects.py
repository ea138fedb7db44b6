"""Where a response sends a browser next: `Location`, a `Refresh` header or a meta refresh.

Refreshes follow the HTML Standard's "shared declarative refresh steps". This runs on the event loop for
every response, so a page is not parsed: one search rules out most, and a bounded scan reads the rest.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from html.entities import html5
from itertools import islice
from urllib.parse import quote

import ada_url

from ...schemas.urls import MAX_URL_LENGTH
from .response import Response

REDIRECTS = frozenset({301, 302, 303, 307, 308})
MAX_REFRESH_DELAY = 10  # seconds; after a longer wait, the page was meant to be read
SCAN_BYTES = 64 * 1024
MAX_TAGS = 2000
MAX_EMPTY_TEXT = 100  # bytes of visible text, such as "Redirecting…", on a page that counts as empty

_HINT = re.compile(rb"-(?i:equiv\s*+=\s*+[\"']?\s*+refresh)")
_REFRESH = re.compile(
    r"\s*+(?=[\d.])(\d*+)[\d.]*+(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(.*)", re.I | re.S | re.A
)
_TOKEN = re.compile(
    r"<!--(?:-?>|.*?(?:--!?>|\Z))"
    r"|<(/?[a-z][^\s/>]*+)((?:[^>=]++|=\s*+(?:\"[^\"]*+\"?|'[^']*+'?)?)*+)(>)?"
    r"|<[!?/][^>]*+>?",
    re.I | re.S | re.A,
)
_ATTRIBUTE = re.compile(r"([^\s/=]++)(?:\s*+=\s*+(?:\"([^\"]*+)\"|'([^']*+)'|(\S*+)))?", re.A)
_INERT = {
    name: re.compile(rf"</{name}[\s/>]", re.I | re.A)
    for name in ("script", "style", "title", "textarea", "template", "xmp", "iframe", "noembed", "noframes")
}
_REFERENCE = re.compile(r"&(?:#[0-9]{1,8};?|#[xX][0-9a-fA-F]{1,8};?|[A-Za-z][A-Za-z0-9]*+;)")
_CHARSET = re.compile(r"charset\s*+=\s*+[\"']?([\w-]{1,40})", re.I | re.A)
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_WINDOWS_NAMES = dict.fromkeys(("shift_jis", "shift-jis", "sjis", "x-sjis", "windows-31j"), "cp932")


def redirect_target(url: str, response: Response) -> str | None:
    """The absolute target, without its fragment. One that cannot be parsed is returned as it was sent."""
    if response.status in REDIRECTS:
        location = response.header("location")
        return _join(url, _escape_bytes(location)) if location else None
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
    return None if target is None or target == url or target.startswith("javascript:") else target


def _join(base: str, reference: str) -> str:
    if len(reference) > MAX_URL_LENGTH:
        return reference[: MAX_URL_LENGTH + 1]  # still too long, and so refused as such
    try:
        href: str = ada_url.URL(reference, base).href
    except ValueError:
        return reference
    return href.partition("#")[0]


def _escape_bytes(text: str) -> str:
    """Percent-encodes raw bytes as they are. In a host, the URL parser then reads them as UTF-8."""
    return _NON_ASCII.sub(lambda run: quote(run[0], encoding="latin-1", errors="replace"), text)


def _refresh_url(content: str) -> str:
    match = _REFRESH.match(content)
    if match is None or int(match[1].lstrip("0")[:9] or 0) > MAX_REFRESH_DELAY:
        return ""
    written = match[2].strip(" \t\r\n\f")
    return written[1:].partition(written[0])[0] if written.startswith(("'", '"')) else written


def _meta_refresh(url: str, body: bytes, kind: str) -> str | None:
    start = body[:SCAN_BYTES]
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        start, kind = start.decode("utf-16", "replace").encode(), "charset=utf-8"
    elif "utf-16" in kind and b"\0" in start[:16]:
        order = "utf-16-be" if start[0] == 0 else "utf-16-le"
        start, kind = start.decode(order, "replace").encode(), "charset=utf-8"
    elif start.startswith(codecs.BOM_UTF8):
        kind = "charset=utf-8"
    if not _HINT.search(start):
        return None
    encoding = _encoding(kind, start)
    base = found = fallback = ""
    in_noscript = whole = False
    visible = 0
    for name, rest in islice(_tokens(start.decode(encoding or "latin-1", "replace")), MAX_TAGS):
        if name == "":
            visible += 0 if in_noscript else len(" ".join(rest.split()).encode())
        elif name in ("noscript", "/noscript"):
            in_noscript = name == "noscript"
        elif name == "base" and not base and not in_noscript:
            base = _attributes(rest).get("href", "")
        elif name == "meta":
            attributes = _attributes(rest)
            if attributes.get("http-equiv", "").strip().lower() == "refresh":
                written = _refresh_url(attributes.get("content", ""))
                if in_noscript:
                    fallback = fallback or written
                elif found := written:
                    break
        whole = name == "end of page"
    if not found and whole and len(body) <= SCAN_BYTES and visible <= MAX_EMPTY_TEXT:
        found = fallback
    if not found:
        return None
    if base:
        with suppress(ValueError):
            url = ada_url.URL(_as_written(base, encoding), url).href
    return _join(url, _as_written(found, encoding))


def _tokens(page: str) -> Iterator[tuple[str, str]]:
    """(tag name, its attributes) and ("", text), with nothing from comments, scripts and their like."""
    position = 0
    while token := _TOKEN.search(page, position):
        if token.start() > position:
            yield "", page[position : token.start()]
        position = token.end()
        name = token[1].lower() if token[3] else "!"
        yield name, token[2] or ""
        if name in _INERT:
            end = _INERT[name].search(page, position)
            position = end.start() if end else len(page)
    yield "", page[position:]
    yield "end of page", ""


def _attributes(text: str) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for match in islice(_ATTRIBUTE.finditer(text), 16):
        attributes.setdefault(match[1].lower(), match[2] or match[3] or match[4] or "")
    # html.unescape alone would turn `&copy=1` in a query into `©=1`.
    return {name: _REFERENCE.sub(_character, value) for name, value in attributes.items()}


def _character(reference: re.Match[str]) -> str:
    return unescape(reference[0]) if reference[0][1] == "#" else html5.get(reference[0][1:], reference[0])


def _encoding(kind: str, start: bytes) -> str:
    """UTF-8 if the bytes are that, else the label if it fits them. Empty if neither."""
    label = _CHARSET.search(kind) or _CHARSET.search(start[:4096].decode("latin-1"))
    labelled = _WINDOWS_NAMES.get(label[1].lower(), label[1]) if label else "utf-8"
    for name in (labelled,) if b"\x1b$" in start else ("utf-8", labelled):
        with suppress(LookupError, ValueError):
            # Python has codecs that are no page's encoding, such as punycode and zlib.
            if b"<a \\x41-+>".decode(name) == "<a \\x41-+>":
                codecs.getincrementaldecoder(name)().decode(start)  # the last letter may be cut
                return name
    return ""


def _as_written(reference: str, encoding: str) -> str:
    """A browser sends a page's link with its path in UTF-8, but its query in the page's encoding."""
    if not encoding:
        return _NON_ASCII.sub(
            lambda run: quote(run[0], encoding="latin-1" if max(run[0]) <= "\xff" else "utf-8"), reference
        )
    path, mark, query = reference.partition("?")
    return (
        path
        + mark
        + _NON_ASCII.sub(lambda run: quote(run[0], encoding=encoding, errors="xmlcharrefreplace"), query)
    )
