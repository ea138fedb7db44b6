"""Decides which of a page's requests its caller hears of, and what the page is told in return.

Requests are taken from the DevTools protocol's Fetch domain and not from Playwright's routes, which add headers
that switch CORS off. Chromium checks the responses given here as it checks a server's.
"""

import asyncio
import re
from base64 import b64decode
from collections.abc import Iterable
from typing import Any

import ada_url

from tidecrawl.schemas.errors import UrlError
from tidecrawl.schemas.settings import Render
from tidecrawl.schemas.urls import host_of, origin_of, site_of

from .messages import Answer, Answerer, Ask, Kind
from .trackers import is_tracker

HTML = ("Content-Type", "text/html; charset=utf-8")
# The sandbox leaves out forms, popups, dialogs and downloads, in frames too.
_POLICY = (
    "Content-Security-Policy",
    "sandbox allow-scripts allow-same-origin; img-src data: blob:; media-src 'none'; font-src 'none'; "
    "object-src 'none'; manifest-src 'none'",
)
_KINDS: dict[str, Kind] = {
    "Script": "script",
    "Stylesheet": "stylesheet",
    "XHR": "data",
    "Fetch": "data",
    "Document": "frame",
}
_HEADERS_TO_ANY_SITE = ("accept", "content-type")
# Servers and proxies take some X- headers for the client's address, or for another method, host or path.
_HEADERS_TO_OWN_SITE = re.compile(
    r"x-(?!.*(forward|override|method|host|rewrite|original|-ip\b|addr))[a-z0-9-]+"
)
_DOCUMENT_HEADERS = ("content-language", "content-security-policy", "last-modified")
# The body is already decoded, cookies are the crawl's, and the rest would make Chromium act on its own.
_WITHHELD = re.compile(
    r"content-(encoding|length|disposition)|transfer-encoding|set-cookie2?|location|refresh|link|alt-svc"
    r"|(www|proxy)-authenticate|clear-site-data|(accept|critical)-ch|nel|report-to|reporting-endpoints"
)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_MAX_POST_BYTES = 64 * 1024
_TOO_MANY_BYTES = "the page has used up render.max_bytes"


def document(url: str, html: str, headers: Iterable[tuple[str, str]]) -> Answer:
    """The response that gives Chromium the page itself."""
    kept = _for_chromium((name, value) for name, value in headers if name.lower() in _DOCUMENT_HEADERS)
    return Answer(200, [HTML, _POLICY, *kept], html.encode(errors="replace"), url)


class Requests:
    """The requests of one page. Each is asked once, however often the page repeats it or is started again."""

    def __init__(self, url: str, answer: Answerer, settings: Render) -> None:
        self._url, self._answer, self._settings = url, answer, settings
        self._asked: dict[tuple[str, str, bytes], asyncio.Task[Answer | None]] = {}
        self._redirected: dict[str, Answer] = {}
        self._bytes = 0
        self.denied: dict[str, str] = {}
        """The first URL that was refused for each cause that may cost the page content."""
        self.error: Exception | None = None
        """What the caller's `answer` raised."""

    @property
    def count(self) -> int:
        return len(self._asked)

    @property
    def waiting(self) -> bool:
        return not all(task.done() for task in self._asked.values())

    async def close(self) -> None:
        for task in self._asked.values():
            task.cancel()
        await asyncio.gather(*self._asked.values(), return_exceptions=True)

    async def respond(self, paused: dict[str, Any]) -> Answer | None:
        """The response to a `Fetch.requestPaused` event, or None if the request is to fail."""
        request = paused["request"]
        url, headers = request["url"], {name.lower(): value for name, value in request["headers"].items()}
        kind = _KINDS.get(paused["resourceType"])
        if request["method"] == "OPTIONS" and "access-control-request-method" in headers:
            # The request that follows is vetted in its turn, and its response must still allow the page's origin.
            wanted = ("Access-Control-Allow-Headers", headers.get("access-control-request-headers", ""))
            return Answer(204, [*_allowing(headers), wanted], b"", url)
        if kind == "stylesheet":
            # Styles do not change the document, but some apps wait until theirs have loaded.
            return Answer(200, [("Content-Type", "text/css"), *_allowing(headers)], b"", url)
        if kind is None or not (ask := self._vet(request, headers, kind)):
            return None
        if known := ask.method == "GET" and self._redirected.get(url):
            return known
        if (answer := await self._ask_once(ask)) is None:
            return None
        given = [*_for_chromium(answer.headers), *([_POLICY] if kind == "frame" else [])]
        answer = Answer(answer.status, given, answer.body, _as_requested(answer.final_url or url))
        if answer.final_url == url:
            return answer
        # Chromium is led through the redirect, so that CORS and relative imports go by the final URL.
        self._redirected[answer.final_url] = answer
        return Answer(303, [("Location", answer.final_url), *_allowing(headers)], b"", url)

    def _vet(self, request: dict[str, Any], headers: dict[str, str], kind: Kind) -> Ask | None:
        url, method = request["url"], request["method"]
        try:
            own_site = site_of(host_of(url)) == site_of(host_of(self._url))
        except UrlError:
            return None
        if "sec-purpose" in headers or headers.get("accept") == "text/event-stream":
            return None
        if not own_site and is_tracker(url):
            return None
        # The content of a frame from another origin could not be read.
        if kind == "frame" and origin_of(url) != origin_of(self._url):
            return None
        if method != "GET" and not (method == "POST" and own_site and kind == "data"):
            if method == "POST" and kind == "data":
                self.denied.setdefault("a POST goes only to the page's own site", url)
            return None
        body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        if len(body) > _MAX_POST_BYTES:
            return None
        passed = {
            name: value
            for name, value in headers.items()
            if name in _HEADERS_TO_ANY_SITE or (own_site and _HEADERS_TO_OWN_SITE.fullmatch(name))
        }
        return Ask(url, method, passed, body, kind)

    async def _ask_once(self, ask: Ask) -> Answer | None:
        key = (ask.method, ask.url, ask.body)
        if key not in self._asked:
            if self.count >= self._settings.max_requests:
                self.denied.setdefault("the page has used up render.max_requests", ask.url)
                return None
            if self._bytes >= self._settings.max_bytes:
                self.denied.setdefault(_TOO_MANY_BYTES, ask.url)
                return None
            self._asked[key] = asyncio.create_task(self._ask(ask))
        return await asyncio.shield(self._asked[key])

    async def _ask(self, ask: Ask) -> Answer | None:
        try:
            answer = await self._answer(ask)
        except Exception as error:
            self.error = self.error or error
            return None
        if answer is None:
            return None
        self._bytes += len(answer.body)
        if self._bytes > self._settings.max_bytes:
            self.denied.setdefault(_TOO_MANY_BYTES, ask.url)
            return None
        return answer


def _as_requested(url: str) -> str:
    return ada_url.normalize_url(url).partition("#")[0]


def _allowing(request_headers: dict[str, str]) -> list[tuple[str, str]]:
    origin = request_headers.get("origin", "*")
    return [("Access-Control-Allow-Origin", origin), ("Access-Control-Allow-Credentials", "true")]


def _for_chromium(headers: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [
        (name, re.sub(r"[^ -~]", " ", value))
        for name, value in headers
        if _HEADER_NAME.fullmatch(name) and not _WITHHELD.fullmatch(name.lower())
    ]
