"""What a page's script may ask of a URL, and what is left of that after a redirect. Both follow the Fetch Standard."""

import re

from ..errors import MessageError
from ..messages import Call, Request
from ..urls import host_of, origin_of, site_of, try_normalise

MAX_BODY_BYTES = 64 * 1024
MAX_HEADER_BYTES = 16 * 1024

_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9a-z-]+")
_VALUE = re.compile(r"[\t -~\x80-\xff]*")
# These frame the message, identify the crawler, or would ask for less than the whole response.
_NOT_THE_SCRIPTS = re.compile(
    r"host|connection|keep-alive|content-length|transfer-encoding|te|trailer|upgrade|expect|via|from|user-agent"
    r"|accept-encoding|range|if-.*|proxy-.*|sec-.*|x-(http-)?method(-override)?"
)
_FOR_ANY_ORIGIN = frozenset({"accept", "accept-language", "content-type", "origin"})


def is_post(request: Request) -> bool:
    return request.call is not None and request.call.method == "POST"


def parent_site(request: Request) -> str:
    parent = try_normalise(request.parent)
    return parent and site_of(host_of(parent))


def checked_call(request: Request) -> Call | None:
    """The call of a request with a normalised URL, without the headers that no script may set. Raises MessageError."""
    if (call := request.call) is None:
        return None
    if call.method == "POST" and site_of(host_of(request.url)) != parent_site(request):
        raise MessageError("a POST may go only to its page's own site")
    if call.method == "GET" and call.body:
        raise MessageError("a GET has no body")
    if len(call.body) > MAX_BODY_BYTES:
        raise MessageError(f"its body is larger than {MAX_BODY_BYTES:,} bytes")
    if sum(len(name) + len(value) for name, value in call.headers.items()) > MAX_HEADER_BYTES:
        raise MessageError(f"its headers are larger than {MAX_HEADER_BYTES:,} bytes")
    headers = {name.lower(): value for name, value in call.headers.items()}
    if not all(_NAME.fullmatch(name) and _VALUE.fullmatch(value) for name, value in headers.items()):
        raise MessageError("one of its headers has a character that HTTP forbids")
    kept = {name: value for name, value in headers.items() if value and not _NOT_THE_SCRIPTS.fullmatch(name)}
    return Call(method=call.method, headers=kept, body=call.body)


def redirected_call(request: Request, status: int, target: str) -> Call | None:
    """Only 307 and 308 repeat a POST. Any header may be a key, so another origin gets only those known not to be."""
    if (call := request.call) is None:
        return None
    headers = call.headers
    if not try_normalise(target) or origin_of(target) != origin_of(request.url):
        headers = {name: value for name, value in headers.items() if name in _FOR_ANY_ORIGIN}
    if status in (307, 308):
        return Call(method=call.method, headers=headers, body=call.body)
    return Call(headers={name: value for name, value in headers.items() if not name.startswith("content-")})
