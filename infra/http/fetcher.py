"""Sends one request and reads its response, within a deadline and a size cap.

httpx's transport is called directly. Its client would copy a cookie jar for every request, and would
parse `Location` even when told not to follow it.
"""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from types import MappingProxyType
from urllib.parse import unquote, urlsplit

import httpx
from httpx_aiohttp import AiohttpTransport

from ...schemas.errors import SettingError, UrlError
from ...schemas.settings import Fetch
from ...schemas.urls import host_of, origin_of, target_of
from .addresses import AddressGuard, refusal
from .codings import Decoder, wire_limit
from .connector import EXCHANGE, Connector, Exchange, open_session, wait_closed
from .failures import FetchError, explain, proxy_refusal
from .resolver import Resolved, Resolver
from .response import REDIRECTS, Failure, Response
from .tls import Tls

ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
ACCEPT_ENCODING = "gzip, deflate, br, zstd"
PROXY_DNS_WAIT = 2.0
REDIRECT_BODY_WAIT = 1.0
REDIRECT_BODY_BYTES = 64 * 1024

_URL = re.compile(r"https?://[!-.0-~]+/[!-~]*")
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_HEADER_VALUE = re.compile(r"[\t -~\x80-\xff]*")


class Fetcher:
    """Make it inside the running loop. Raises SettingError for a setting that cannot be used."""

    def __init__(self, settings: Fetch) -> None:
        self._settings = settings
        self._headers = {
            "User-Agent": settings.user_agent,
            "Accept": ACCEPT,
            "Accept-Encoding": ACCEPT_ENCODING,
        }
        if settings.accept_language:
            self._headers["Accept-Language"] = settings.accept_language
        proxy = _proxy(settings)
        tls = Tls(settings)
        self._guard = AddressGuard(settings.allow_networks)
        self._names = Resolver(settings.nameservers)
        session = open_session(Connector(settings, self._guard, self._names, tls))
        self._transport = AiohttpTransport(verify=tls.checked, client=session, proxy=proxy)

    async def get(
        self,
        url: str,
        *,
        headers: Mapping[str, str] = MappingProxyType({}),
        post: bytes | None = None,
        max_bytes: int | None = None,
        truncate: bool = False,
        timeout: float | None = None,
        exempt: bool = False,
        resolved: Resolved | None = None,
    ) -> Response:
        """Sends at most one request for a normalised URL, and raises nothing but cancellation.

        It is a GET, unless `post` gives a body.
        Header values hold their bytes as Latin-1. With `truncate`, a body over `max_bytes` is cut there
        and is no failure. With `exempt`, the address need not be public. A connection that is given up is
        closed before this returns. With `resolved`, it connects only to those addresses, or fails with that error.
        """
        limit = self._settings.max_bytes if max_bytes is None else max_bytes
        seconds = self._settings.timeout if timeout is None else timeout
        response = Response()
        exchange = Exchange(host="", target="", exempt=exempt, post=post)
        token = EXCHANGE.set(exchange)
        deadline = asyncio.timeout(seconds)
        try:
            async with deadline:
                request = self._request(url, headers, exchange)
                if resolved and resolved.error:
                    raise FetchError(Failure.DNS, resolved.error)
                exchange.addresses = resolved.addresses if resolved else ()
                if self._settings.proxy and not exempt:
                    await self._check_proxied(exchange.host, min(PROXY_DNS_WAIT, seconds / 4))
                reply = await self._transport.handle_async_request(request)
                try:
                    await self._read(reply, exchange, response, limit, truncate)
                finally:
                    await reply.aclose()  # closes the connection, unless the body was read to its end
        except Exception as error:
            if deadline.expired():
                response.failure, response.detail = Failure.TIMEOUT, _timeout_message(exchange, seconds)
            else:
                response.failure, response.detail = explain(exchange.error or error, exchange.host)
        finally:
            EXCHANGE.reset(token)
        await wait_closed(exchange)
        response.address = exchange.peer
        return response

    def known_addresses(self, host: str) -> Resolved | None:
        """None if the name must be looked up with `resolve`."""
        addresses = self._names.known(host)
        return None if addresses is None else Resolved(addresses)

    async def resolve(self, host: str) -> Resolved:
        """Raises nothing but cancellation."""
        seconds = self._settings.timeout
        try:
            if self._settings.proxy:
                return Resolved(await self._names.addresses_if_any(host, min(PROXY_DNS_WAIT, seconds / 4)))
            async with asyncio.timeout(seconds):
                return Resolved(await self._names.addresses(host))
        except TimeoutError:
            return Resolved(error=f"cannot resolve {host} within {seconds:g} seconds (fetch.timeout)")
        except Exception as error:
            return Resolved(error=explain(error, host)[1])

    async def aclose(self) -> None:
        await self._transport.aclose()
        await self._names.aclose()

    def _request(self, url: str, extra: Mapping[str, str], exchange: Exchange) -> httpx.Request:
        try:
            if not _URL.fullmatch(url):
                raise UrlError("invalid_url", f"{url[:200]!r} is not a normalised http or https URL")
            origin, exchange.host, exchange.target = origin_of(url), host_of(url), target_of(url)
        except UrlError as error:
            raise FetchError(Failure.BAD_REQUEST, str(error)) from None
        if self._settings.proxy and origin.startswith("http:"):
            exchange.target = origin + exchange.target

        fields = {"Host": origin.partition("//")[2], **self._headers}
        if extra:
            replaced = {name.lower() for name in extra}
            fields = {name: value for name, value in fields.items() if name.lower() not in replaced}
            fields.update((name, value) for name, value in extra.items() if value)
        if exchange.post is not None:
            fields["Content-Length"] = str(len(exchange.post))
        for name, value in fields.items():
            if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
                raise FetchError(
                    Failure.BAD_REQUEST, f"the header {name!r} has a character that HTTP forbids"
                )

        # httpx sees only the origin, as it would re-quote the rest. Given a stream, it leaves the host alone.
        request = httpx.Request(
            "GET",  # `ExactRequest` writes the true method, and the body
            origin,
            headers=httpx.Headers(fields, encoding="latin-1"),
            stream=httpx.ByteStream(b""),
            extensions={"sni_hostname": exchange.host.strip("[]")} if origin.startswith("https:") else None,
        )
        request.headers.encoding = "latin-1"
        request.read()
        return request

    async def _check_proxied(self, host: str, wait: float) -> None:
        """The proxy chooses among the host's addresses, so each must be permitted."""
        for address in await self._names.addresses_if_any(host, wait):
            if not self._guard.permits(address):
                raise refusal(host, address)

    async def _read(
        self, reply: httpx.Response, exchange: Exchange, response: Response, limit: int, truncate: bool
    ) -> None:
        head = exchange.head
        assert head is not None
        if head.status == 407 and not exchange.target.startswith("/"):
            raise FetchError(Failure.PROXY, proxy_refusal(head.status, exchange.host))
        response.status, response.headers = head.status, head.headers
        if head.status in REDIRECTS and response.header("location"):
            # A browser never looks at this body, so no fault in it counts. Reading it saves the connection.
            with suppress(FetchError, TimeoutError, httpx.TransportError):
                async with asyncio.timeout(REDIRECT_BODY_WAIT):
                    await self._read_body(reply, exchange, response, min(limit, REDIRECT_BODY_BYTES), True)
        else:
            await self._read_body(reply, exchange, response, limit, truncate)

    async def _read_body(
        self, reply: httpx.Response, exchange: Exchange, response: Response, limit: int, truncate: bool
    ) -> None:
        head = exchange.head
        assert head is not None and isinstance(reply.stream, httpx.AsyncByteStream)
        decoder = Decoder(head.headers, limit)
        most = wire_limit(limit)
        if not truncate and (head.length or 0) > (most if decoder.labelled else limit):
            raise _too_large(limit)
        async for chunk in reply.stream:
            response.received += len(chunk)
            decoder.feed(chunk)
            if decoder.over_limit:
                break
            if response.received > most:
                raise _too_large(limit)
        else:
            decoder.feed(b"", last=True)

        if decoder.over_limit:
            if not truncate:
                raise _too_large(limit)
        elif exchange.error:
            raise exchange.error
        elif decoder.cut_short and head.ends_at_close:
            raise FetchError(Failure.DISCONNECTED, f"{exchange.host} closed in the middle of the body")
        elif decoder.cut_short and not decoder.body():
            raise FetchError(Failure.BAD_ENCODING, "the compressed body ends before any of its content")
        response.body = decoder.body()


def _too_large(limit: int) -> FetchError:
    return FetchError(Failure.TOO_LARGE, f"the body is over {limit:,} bytes: raise fetch.max_bytes to get it")


def _timeout_message(exchange: Exchange, seconds: float) -> str:
    missing = "end of the body" if exchange.head else "response" if exchange.protocol else "connection"
    return f"no {missing} from {exchange.host} within {seconds:g} seconds (fetch.timeout)"


def _proxy(settings: Fetch) -> httpx.Proxy | None:
    if not settings.proxy:
        return None
    with suppress(ValueError, httpx.InvalidURL):
        parts = urlsplit(settings.proxy)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.path:
            return httpx.Proxy(
                f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
                auth=(unquote(parts.username), unquote(parts.password or "")) if parts.username else None,
                headers={"User-Agent": settings.user_agent},
            )
    raise SettingError(
        "fetch.proxy must look like http://user:password@host:port, with any / ? # in the password escaped"
    )
