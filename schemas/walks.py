"""A walk is all that is reached by links from one seed. This says where it may go, and whether it goes on."""

from zlib import crc32

from msgspec.structs import astuple

from .errors import UrlError
from .messages import Purpose, Request, Walk
from .urls import dedup_key, host_of, normalise, site_of, target_of

SITE, HOST, PATH, ANYWHERE = "site", "host", "path", "anywhere"
MAX_SITEMAP_BYTES = 50 << 20  # the protocol's own limit, uncompressed

_PLAIN = Walk()


def checked_scope(text: str) -> str:
    """A scope as a user writes it. Raises UrlError."""
    if text.lower() in ("", SITE, HOST, PATH, ANYWHERE):
        return text.lower()
    try:
        return text if text.startswith("/") else normalise(text)
    except UrlError:
        reason = f"{text[:200]!r} is no scope: give site, host, path, anywhere, or a prefix such as /shop/"
        raise UrlError("invalid_scope", reason) from None


def scope_of(request: Request) -> str:
    """`anywhere`, `site:NAME`, `host:NAME` or `prefix:HOST/PATH`. A link carries it as it is given here.

    A seed's is worked out from the URL that it is at now, so that it follows the seed's own redirects.
    """
    scope, host = request.scope or SITE, host_of(request.url)
    if scope == ANYWHERE or scope.startswith(("site:", "host:", "prefix:")):
        return scope
    if scope == HOST:
        return f"host:{host}"
    if scope == PATH:
        folder, _, last = target_of(request.url).partition("?")[0].rpartition("/")
        return "prefix:" + _place(normalise(f"{folder}/{'' if '.' in last else last}", request.url))
    if not scope.startswith(("/", "http://", "https://")):
        return f"site:{site_of(host)}"
    try:
        prefix = _place(normalise(scope, request.url))
    except UrlError:
        return f"host:{host}"
    first = host_of(request.chain[0]) if request.chain else host
    return "prefix:" + (host + prefix[len(first) :] if prefix.startswith(first + "/") else prefix)


def _place(url: str) -> str:
    """Whatever the scheme, the port and the spelling of escapes."""
    return host_of(url) + dedup_key(target_of(url))


def is_within(scope: str, url: str) -> bool:
    """`scope` is from `scope_of`. A prefix ends at a whole segment: /shop holds /shop/a, but not /shopping."""
    kind, _, name = scope.partition(":")
    if kind == SITE:
        return site_of(host_of(url)) == name
    if kind == HOST:
        return host_of(url) == name
    if kind == ANYWHERE:
        return True
    stem, place = name.removesuffix("/"), _place(url)
    return place.startswith(stem) and place[len(stem) : len(stem) + 1] in ("", "/", "?", "&")


def follows_links(request: Request) -> bool:
    """Whether the spider has work with it. With no depth left, a discovered page still has its next page."""
    if request.purpose is not Purpose.PAGE:
        return request.purpose is Purpose.SITEMAP
    return bool(request.depth or request.parent or (request.walk and request.walk.sitemaps))


def manner_of(request: Request) -> int:
    """The same for two requests that would follow the same links of a page, given the same depth."""
    walk = request.walk or _PLAIN
    asked = (request.purpose.value, scope_of(request), astuple(walk), request.recrawl)
    return crc32(repr(asked).encode(errors="replace"))
