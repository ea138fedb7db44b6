"""URL identity: which text is a URL, which URLs are the same, and who answers for one.

Parsing follows the WHATWG URL Standard. Its result is what goes on the wire. The dedup key is coarser and
is never sent: it forgives parameter order and escape spelling (RFC 3986, section 6.2.2).

A fragment is dropped, but for a page's hash route, such as `#/guide`, by which an app chooses what to draw.
That is part of the page's identity, and is never sent.

Fingerprints are stored in the frontier's state, so a change to `dedup_key` is a change of format.
"""

import re
from functools import cache, lru_cache
from hashlib import blake2b

import ada_url
from publicsuffixlist import PublicSuffixList

from .credentials import hide_credentials, without_credentials
from .errors import UrlError

MAX_URL_LENGTH = 16_384
MAX_HOST_LENGTH = 253

_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})?")
_PARTS = re.compile(r"(https?://)(?:[^/]*@)?((\[[^\]]*\]|[^:/]*)[^/]*)([^#]*)", re.DOTALL)
_ROUTE = re.compile(r"!?/[^#]*")
# docsify begins no heading's id with a digit, so `?id=5` is another app's parameter.
_DOCSIFY_ANCHOR = re.compile(r"\?id=(?!\d)[^&]*$")
_IPV4 = re.compile(r"(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|$)){4}")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(?!\d+(?:[/?#]|$))")


def normalise(text: str, base: str | None = None, *, keep_route: bool = False) -> str:
    """The URL as a browser would request it, without its fragment and credentials. Raises UrlError."""
    if len(text) > MAX_URL_LENGTH:
        raise _too_long(text)
    try:
        parsed = ada_url.URL(text, base)
    except ValueError:
        hint = "" if base or _SCHEME.match(text.strip()) else ": it needs http:// or https:// in front"
        raise UrlError("invalid_url", f"{_quoted(text)} is not a URL{hint}") from None
    if parsed.protocol not in ("http:", "https:"):
        raise UrlError("unsupported_scheme", f"{_quoted(text)} is not an http or https URL")
    url = without_credentials(without_route(parsed.href)) + (route_in(parsed.href) if keep_route else "")
    if len(url) > MAX_URL_LENGTH:
        raise _too_long(text)
    if len(parsed.hostname.rstrip(".")) > MAX_HOST_LENGTH:
        raise UrlError("invalid_url", f"{_quoted(text)} has a host name of over {MAX_HOST_LENGTH} characters")
    return url


def try_normalise(text: str, base: str | None = None, *, keep_route: bool = False) -> str:
    """As `normalise`, but empty if the text is no URL that can be crawled."""
    try:
        return normalise(text, base, keep_route=keep_route)
    except UrlError:
        return ""


def route_in(url: str) -> str:
    """The fragment, with its `#`, if it names a route. A place in the route's page is left out."""
    match = _ROUTE.match(url.partition("#")[2])
    if match is None:
        return ""
    route = _DOCSIFY_ANCHOR.sub("", match[0]).removesuffix("?")
    return "" if route in ("/", "!/") else f"#{route}"


def without_route(url: str) -> str:
    return url.partition("#")[0]


def route_as_path(url: str) -> str:
    """`/app/#/list?page=2` as `/app/list?page=2`, for judging a link by its shape. It is no address to fetch."""
    document, mark, route = url.partition("#")
    if not mark:
        return url
    front, _, query = document.partition("?")
    path, _, own_query = route.removeprefix("!").partition("?")
    query = "&".join(filter(None, (query, own_query)))
    return front.removesuffix("/") + path + (f"?{query}" if query else "")


def _quoted(text: str, length: int = 200) -> str:
    return repr(hide_credentials(text[:MAX_URL_LENGTH])[:length])


def _too_long(text: str) -> UrlError:
    return UrlError("url_too_long", f"{_quoted(text, 80)}… is longer than {MAX_URL_LENGTH:,} characters")


def credentials_of(text: str) -> str:
    """The `user:password` of a URL that `normalise` accepts, percent-encoded. Empty if it has none."""
    if "@" not in text:
        return ""
    parsed = ada_url.URL(text)
    return f"{parsed.username}:{parsed.password}" if parsed.username or parsed.password else ""


def login_name(url: str, request_id: str) -> str:
    """What stands for a submitted URL's credentials: their origin, and a word that tells nothing about them."""
    return f"{origin_of(url)}/{blake2b(request_id.encode(), digest_size=8).hexdigest()}"


def typed_host(text: str) -> str:
    """The host that a person named, alone or in a URL. Empty if the text names none."""
    url = try_normalise(text if "://" in text else f"http://{text.strip()}")
    return url and host_of(url)


def with_scheme(text: str) -> str:
    """Completes a URL that a person typed without a scheme, as an address bar does."""
    text = text.strip()
    if _SCHEME.match(text):
        return text
    rest = text.removeprefix("//")
    if not (url := try_normalise("https://" + rest)):
        return text
    host = host_of(url)
    if rest.startswith(("/", "\\")) or "@" in re.split(r"[/?#]", rest, maxsplit=1)[0]:
        return text
    if is_address(host) and not rest.startswith((host, "[")):
        return text  # WHATWG reads "42" as the address 0.0.0.42, but in a list it is a number
    if is_address(host) or host == "localhost":
        return "http://" + rest
    if "." not in host:
        return text
    port = _split(url)[2].partition(":")[2]
    return ("http://" if port else "https://") + rest


def _split(url: str) -> re.Match[str]:
    match = _PARTS.match(url)
    if match is None:
        raise UrlError("invalid_url", f"{url[:200]!r} is not a normalised URL")
    return match


def host_of(url: str) -> str:
    """The unit of pacing, whatever the scheme or port. Like all below, it takes a normalised URL."""
    host = _split(url)[3]
    return host.rstrip(".") or host


def origin_of(url: str) -> str:
    """The unit of robots.txt: scheme, host and port."""
    match = _split(url)
    return match[1] + match[2]


def target_of(url: str) -> str:
    """The path and query, as in the request line."""
    return _split(url)[4]


def is_address(host: str) -> bool:
    # The parser has turned every other spelling of an IPv4 address into this one.
    return host.startswith("[") or _IPV4.fullmatch(host) is not None


@cache
def _suffixes(only_icann: bool) -> PublicSuffixList:
    return PublicSuffixList(only_icann=only_icann)


def _registrable(host: str, only_icann: bool) -> str:
    return host if is_address(host) else _suffixes(only_icann).privatesuffix(host) or host


@lru_cache(maxsize=65_536)
def domain_of(host: str) -> str:
    """The partition key: registrable under the ICANN part of the Public Suffix List."""
    return _registrable(host, only_icann=True)


@lru_cache(maxsize=65_536)
def site_of(host: str) -> str:
    """The unit of scope and reports: registrable under the whole list, so each hosted shop is its own."""
    return _registrable(host, only_icann=False)


def _respell(text: str, meaningful: str) -> str:
    """Decodes every escape but those of characters that mean something else when bare."""
    if "%" not in text:
        return text

    def respell(match: re.Match[str]) -> str:
        character = chr(int(match[1], 16)) if match[1] else "%"
        return f"%{ord(character):02X}" if character in meaningful else character

    return _ESCAPE.sub(respell, text)


def dedup_key(url: str) -> str:
    if "#" in url:
        document, _, route = url.partition("#")
        return f"{dedup_key(document)}#{dedup_key(route.partition('#')[0])}"
    path, _, query = url.partition("?")
    path = _respell(path, "%/;?#")
    parameters = [
        (_respell(name, "%&=+"), equals + _respell(value, "%&+"))
        for name, equals, value in (
            part.partition("=") for part in query.replace("+", " ").split("&") if part
        )
    ]
    # By name only: the order of a repeated parameter's values can matter to the server.
    parameters.sort(key=lambda parameter: parameter[0])
    return path + "?" + "&".join(name + value for name, value in parameters) if parameters else path


def fingerprint(url: str) -> bytes:
    """128 bits that stand for the URL's dedup key."""
    return blake2b(dedup_key(url).encode(), digest_size=16).digest()
