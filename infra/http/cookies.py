"""Cookies of a redirect chain, or of a session with credentials (RFC 6265, sections 5.2 to 5.4)."""

import re
import time
from datetime import UTC, datetime

from msgspec.structs import replace

from ...schemas.messages import Cookie
from ...schemas.urls import host_of, is_address, site_of, target_of
from .response import Response

MAX_COOKIES = 50
MAX_COOKIE_BYTES = 4096  # name and value, as in browsers
MAX_ATTRIBUTE_BYTES = 1024
MAX_JAR_BYTES = 32 * 1024  # the jar travels in every message of its chain

_SENDABLE = re.compile(r"[\t -:<-~\x80-\xff]*")  # no control character and no semicolon
_MAX_AGE = re.compile(r"-?[0-9]+")
_DATE_TOKEN = re.compile(r"[0-9A-Za-z:]+")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DATE_PARTS = {
    "time": re.compile(r"(\d\d?):(\d\d?):(\d\d?)(?!\d)"),
    "day": re.compile(r"\d\d?(?!\d)"),
    "month": re.compile("|".join(_MONTHS)),
    "year": re.compile(r"\d{2,4}(?!\d)"),
}


def cookies_after(cookies: list[Cookie], url: str, response: Response) -> list[Cookie]:
    """The jar once `response` to `url` has been seen. Past a limit, the oldest cookies go."""
    jar = {_identity(cookie): cookie for cookie in cookies}
    lines = [value for name, value in response.headers if name == "set-cookie"]
    for line in lines[-4 * MAX_COOKIES :]:
        if parsed := _parse(line, url):
            cookie, expired = parsed
            if expired:
                jar.pop(_identity(cookie), None)
            else:
                jar[_identity(cookie)] = cookie
    kept = list(jar.values())[-MAX_COOKIES:]
    while sum(len(c.name) + len(c.value) + len(c.domain) + len(c.path) for c in kept) > MAX_JAR_BYTES:
        del kept[0]
    return kept


def cookie_header(cookies: list[Cookie], url: str) -> str:
    """The value of the Cookie header for `url`, its bytes as Latin-1. Empty if there is none to send."""
    matching = cookies_for(cookies, url) if cookies else []
    return "; ".join(f"{cookie.name}={cookie.value}" if cookie.name else cookie.value for cookie in matching)


def cookies_for(cookies: list[Cookie], url: str) -> list[Cookie]:
    """Those that a browser would send to `url`, in its order."""
    host, path, secure = host_of(url), _path_of(url), url.startswith("https:")
    matching = [
        cookie
        for cookie in cookies
        if (host == cookie.domain if cookie.host_only else _within(host, cookie.domain))
        and (path == cookie.path or path.startswith(cookie.path.removesuffix("/") + "/"))
        and (secure or not cookie.secure)
        and not 0 < cookie.expires <= time.time()
        and _SENDABLE.fullmatch(cookie.name + cookie.value)  # any producer can put a jar in a message
    ]
    return sorted(matching, key=lambda cookie: -len(cookie.path))


def _identity(cookie: Cookie) -> tuple[str, str, str]:
    return cookie.name, cookie.domain, cookie.path


def _path_of(url: str) -> str:
    return target_of(url).partition("?")[0]


def _within(host: str, domain: str) -> bool:
    return host == domain or (host.endswith("." + domain) and not is_address(host))


def _split(pair: str) -> tuple[str, str]:
    name, _, value = pair.partition("=")
    return name.strip(" \t"), value.strip(" \t")


def _parse(line: str, url: str) -> tuple[Cookie, bool] | None:
    """The cookie and whether it has expired, or None if a browser would ignore it."""
    pair, *rest = line.split(";", 32)
    name, value = _split(pair if "=" in pair else "=" + pair)  # browsers keep a cookie with no name
    if not 0 < len(name) + len(value) <= MAX_COOKIE_BYTES or not _SENDABLE.fullmatch(name + value):
        return None
    attributes = {key.lower(): text for key, text in map(_split, rest) if len(text) <= MAX_ATTRIBUTE_BYTES}

    host = host_of(url)
    domain = attributes.get("domain", "").lower().removeprefix(".")
    # A domain above the host's site is a public suffix, which would share the cookie with strangers.
    if domain and not (_within(host, domain) and _within(domain, site_of(host))):
        return None
    path = attributes.get("path", "")
    if not path.startswith("/"):
        path = _path_of(url).rpartition("/")[0] or "/"
    cookie = Cookie(
        name=name,
        value=value,
        domain=domain or host,
        path=path,
        # A host that is itself a public suffix has no site, and so no subdomains of its own.
        host_only=not domain or site_of("a." + domain) != site_of(domain),
        secure="secure" in attributes,
    )
    if _MAX_AGE.fullmatch(max_age := attributes.get("max-age", "")):
        return replace(cookie, expires=time.time() + min(float(max_age), 4e9)), int(max_age) <= 0
    if expires := _date(attributes.get("expires", "")):
        return replace(cookie, expires=expires.timestamp()), expires <= datetime.now(UTC)
    return cookie, False


def _date(text: str) -> datetime | None:
    """Section 5.1.1: the parts may come in any order, with anything between them."""
    found: dict[str, re.Match[str]] = {}
    for token in _DATE_TOKEN.findall(text[:100].lower()):
        for part, pattern in _DATE_PARTS.items():
            if part not in found and (match := pattern.match(token)):
                found[part] = match
                break
    if len(found) < len(_DATE_PARTS):
        return None
    year = int(found["year"][0])
    year += 2000 if year < 70 else 1900 if year < 100 else 0
    hour, minute, second = map(int, found["time"].groups())
    month = _MONTHS.index(found["month"][0]) + 1
    try:
        return datetime(year, month, int(found["day"][0]), hour, minute, second, tzinfo=UTC)
    except ValueError:
        return None
