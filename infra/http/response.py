"""What one request comes back with, and the names of the ways in which it can fail."""

from enum import StrEnum

from msgspec import Struct

REDIRECTS = frozenset({301, 302, 303, 307, 308})


class Failure(StrEnum):
    DNS = "dns"
    CONNECT = "connect"
    TIMEOUT = "timeout"
    DISCONNECTED = "disconnected"  # reset or closed early, a body shorter than its Content-Length included
    PROXY = "proxy"
    TLS = "tls"
    BAD_CERTIFICATE = "bad_certificate"
    MISSING_INTERMEDIATE = "missing_intermediate"
    LEGACY_TLS = "legacy_tls"
    ADDRESS_REFUSED = "address_refused"  # not public and not allowed: no connection was made
    TOO_LARGE = "too_large"
    HEADERS_TOO_LARGE = "headers_too_large"
    BAD_RESPONSE = "bad_response"
    BAD_ENCODING = "bad_encoding"
    BAD_REQUEST = "bad_request"  # the URL cannot be put on the wire


PASSING = frozenset(
    {Failure.DNS, Failure.CONNECT, Failure.TIMEOUT, Failure.DISCONNECTED, Failure.PROXY, Failure.TLS}
)
"""Failures that are worth a retry."""


class Response(Struct, kw_only=True):
    status: int = 0  # 0 if no response began
    headers: list[tuple[str, str]] = []  # lower-case names; values hold the bytes as Latin-1
    body: bytes = b""  # with its Content-Encoding undone
    received: int = 0  # bytes of body on the wire
    address: str = ""  # the server's, if it was connected to without a proxy
    failure: Failure | None = None  # status and headers are kept if they came before it
    detail: str = ""  # the cause, and the remedy if there is one

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key == name), "")
