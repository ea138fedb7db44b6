"""Takes secrets out of a response that repeats them, before anything else reads it. Pure."""

import html
import json
import re
from base64 import b64decode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

from msgspec.structs import replace

from ....infra.http.response import Response
from ....schemas.messages import Cookie
from .secrets import Secrets

REDACTED = b"REDACTED"
_SHORTEST = 6  # A shorter value would match ordinary text.
_SESSION_NAME = re.compile(r"sess|sid|token|auth|jwt|login|key|remember|secret|[cx]srf", re.IGNORECASE)
_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?!/|https?[:%])\S{16,}")
_SLUG = re.compile(r"(?:[a-z]+|\d+)(?:[-_/.](?:[a-z]+|\d+))+")
_WORD = re.compile(r"[A-Za-z][a-z]{,11}")


def secret_values(secrets: Secrets, session: Iterable[Cookie]) -> set[str]:
    """Many cookies hold a language or the last product seen, which a page must be free to show."""
    values = {
        value
        for name, value in secrets.cookies.items()
        if _SESSION_NAME.search(name) or not _WORD.fullmatch(value)
    }
    for cookie in (*secrets.saved_cookies, *session):
        is_token = _TOKEN.fullmatch(cookie.value) and not _SLUG.fullmatch(cookie.value)
        if is_token or (_SESSION_NAME.search(cookie.name) and not _WORD.fullmatch(cookie.value)):
            values.add(cookie.value)
    for value in secrets.private_headers.values():
        scheme, _, token = value.partition(" ")
        values.add(token.strip() if len(token) >= _SHORTEST and scheme.isalpha() else value)
        if scheme.lower() == "basic":
            with suppress(ValueError):
                pair = b64decode(token).decode("latin-1")
                user, _, password = pair.partition(":")
                values |= {pair, password or user}  # An API key is often a user name with no password.
    return {bare for value in values if len(bare := value.strip('"')) >= _SHORTEST}


def without_echoes(response: Response, values: set[str]) -> Response:
    spellings = sorted({each for value in values for each in _spellings(value)}, key=lambda s: (-len(s), s))

    def clean(data: bytes) -> bytes:
        for spelling in spellings:
            data = data.replace(spelling, REDACTED)
        return data

    return replace(
        response,
        headers=[
            (name, clean(value.encode("latin-1")).decode("latin-1")) for name, value in response.headers
        ],
        body=clean(response.body),
        detail=clean(response.detail.encode(errors="replace")).decode(errors="replace"),
    )


@lru_cache(maxsize=1024)
def _spellings(value: str) -> frozenset[bytes]:
    raw = value.encode("latin-1")
    text = raw.decode(errors="replace")
    written = {each for form in (text, unquote(text), value) for each in _escaped(form)}
    return frozenset(each for each in (raw, *map(str.encode, written)) if len(each) >= _SHORTEST)


def _escaped(text: str) -> Iterator[str]:
    """As URLs, HTML and JSON write it."""
    for in_url in (quote(text), quote(text, safe=""), quote_plus(text)):
        yield from (in_url, re.sub(r"%..", lambda escape: escape[0].lower(), in_url))
    in_html, in_json = html.escape(text), json.dumps(text)[1:-1]
    yield from (text, in_html, html.escape(text, quote=False), in_json, in_json.replace("/", "\\/"))
    yield from (in_html.replace("&#x27;", apostrophe) for apostrophe in ("&#39;", "&#039;"))
