"""Turns whatever a request raised into a named failure, with its cause and a remedy."""

import os
import ssl
from collections.abc import Iterator

import aiohttp
import httpx
from aiohttp.http_exceptions import HttpProcessingError

from .response import Failure

# OpenSSL's X509_V_ERR_* numbers.
_NO_ISSUER = {2, 20, 21}
_WEAK_CERTIFICATE = {66, 67, 68}
_LEGACY_REASONS = {
    "DH_KEY_TOO_SMALL",
    "LEGACY_SIGALG_DISALLOWED_OR_UNSUPPORTED",
    "SSLV3_ALERT_HANDSHAKE_FAILURE",  # what a server says when it shares no cipher with us
    "TLSV1_ALERT_INSUFFICIENT_SECURITY",
    "TLSV1_ALERT_PROTOCOL_VERSION",
    "UNSAFE_LEGACY_RENEGOTIATION_DISABLED",
    "UNSUPPORTED_PROTOCOL",
    "WRONG_SIGNATURE_TYPE",
}


class FetchError(Exception):
    """Never leaves the fetcher: it becomes a Response's `failure` and `detail`."""

    def __init__(self, failure: Failure, detail: str) -> None:
        super().__init__(detail)
        self.failure = failure


def explain(error: BaseException, host: str) -> tuple[Failure, str]:
    """Quotes no message of httpx or aiohttp, since those can hold the proxy's password."""
    chain = list(_causes(error))
    for cause in chain:
        if isinstance(cause, FetchError):
            return cause.failure, str(cause)
        if isinstance(cause, aiohttp.ClientHttpProxyError):
            return Failure.PROXY, proxy_refusal(cause.status, host)
    for cause in chain:
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, aiohttp.ClientError):
            return _explain_tls(cause, host)

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in chain)

    number = next((c.errno for c in reversed(chain) if isinstance(c, OSError) and c.errno), None)
    reason = os.strerror(number) if number else "the connection was closed or refused"
    if caused_by(aiohttp.ClientProxyConnectionError):
        return Failure.PROXY, f"cannot connect to the proxy ({reason}): check fetch.proxy"
    if caused_by(aiohttp.ClientConnectorError) and caused_by(ConnectionResetError):
        # Only the TLS handshake comes between connecting and having a connection.
        return Failure.TLS, (
            f"{host} hung up during the TLS handshake. A server with only legacy TLS can do that: "
            f"if it always does, add {host} to fetch.insecure_hosts"
        )
    if caused_by(aiohttp.ClientConnectorError):
        return Failure.CONNECT, f"cannot connect to {host}: {reason}"
    if caused_by(aiohttp.ClientPayloadError):
        return Failure.DISCONNECTED, f"{host} closed the connection before the end of the body"
    if caused_by(aiohttp.ClientResponseError, HttpProcessingError):
        return Failure.BAD_RESPONSE, f"what {host} sent is not valid HTTP"
    if caused_by(aiohttp.ClientConnectionError, OSError):
        return Failure.DISCONNECTED, f"{host} closed the connection without a whole response"
    if caused_by(httpx.InvalidURL, ValueError):
        return Failure.BAD_REQUEST, f"no request can be made to {host!r} ({type(error).__name__})"
    return Failure.BAD_RESPONSE, f"unexpected {type(error).__name__} while fetching from {host}"


def proxy_refusal(status: int, host: str) -> str:
    advice = ": check the user and password in fetch.proxy" if status == 407 else ""
    return f"the proxy answered {status} when asked for {host}{advice}"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):  # a chain can be a cycle
        if error is None:
            return
        yield error
        error = error.__cause__


def _explain_tls(error: ssl.SSLError, host: str) -> tuple[Failure, str]:
    advice = f"To fetch it unchecked, add {host} to fetch.insecure_hosts"
    if isinstance(error, ssl.SSLCertVerificationError):
        if error.verify_code in _NO_ISSUER:
            return Failure.MISSING_INTERMEDIATE, (
                f"{host} did not send the intermediate certificate that links it to a trusted authority, "
                f"or its authority is private. Put that certificate in fetch.ca_file. {advice}"
            )
        if error.verify_code in _WEAK_CERTIFICATE:
            return (
                Failure.LEGACY_TLS,
                f"{host} has a legacy TLS certificate: {error.verify_message}. {advice}",
            )
        return Failure.BAD_CERTIFICATE, f"bad certificate: {error.verify_message.rstrip('.')}. {advice}"
    name = getattr(error, "reason", None) or type(error).__name__
    reason = name.lower().replace("_", " ")
    if name in _LEGACY_REASONS:
        return Failure.LEGACY_TLS, f"{host} seems to offer only legacy TLS ({reason}). {advice}"
    hint = ": the port may speak plain http" if name == "WRONG_VERSION_NUMBER" else ""
    return Failure.TLS, f"TLS with {host} failed ({reason}){hint}"
