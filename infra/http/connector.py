"""Adapts aiohttp to connect only to permitted addresses, send exact bytes and accept sloppy responses.

Every use of aiohttp's private names is in this module. They are why its version has an upper bound.
"""

import asyncio
import select
import socket
import ssl
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from time import monotonic

from aiohttp import (
    ClientRequest,
    ClientResponse,
    ClientSession,
    ClientTimeout,
    DummyCookieJar,
    TCPConnector,
    ThreadedResolver,
)
from aiohttp.abc import ResolveResult
from aiohttp.client_proto import ResponseHandler
from aiohttp.client_reqrep import ConnectionKey
from aiohttp.connector import Connection
from aiohttp.http import StreamWriter
from aiohttp.tracing import Trace

from ...schemas.settings import Fetch
from ..processes.file_limit import raise_file_limit
from .addresses import AddressGuard, refusal, server_of
from .chunks import ChunkReader
from .failures import FetchError
from .head import Head, HeadReader
from .resolver import Resolver
from .response import Failure
from .tls import Tls

MAX_IDLE = 1024
_OTHER_FILES = 4096  # left for the rest of the process: its databases and its brokers
# A request that is sent just as the server closes uses up one of its URL's tries, so a connection is dropped
# before the server would drop it. Apache and Node.js close after 5 seconds.
IDLE_SECONDS = 4.0
MAX_IDLE_SECONDS = 15.0

_LAST_CHUNK = b"0\r\n\r\n"


@dataclass(slots=True)
class Exchange:
    """One request and its response: what httpx's interface has no room for, in both directions."""

    host: str
    target: str
    exempt: bool = False  # from the address guard
    post: bytes | None = None  # the body, if it is a POST
    addresses: tuple[str, ...] = ()  # if any are given, no other is connected to
    peer: str = ""  # the address that was connected to, unless that is a proxy's
    protocol: "LenientProtocol | None" = None
    head: Head | None = None
    error: FetchError | None = None  # the true cause, where aiohttp reports another or none


EXCHANGE: ContextVar[Exchange] = ContextVar("exchange")


class ExactRequest(ClientRequest):
    """aiohttp would drop an empty query's `?`, and can write headers only as UTF-8."""

    async def send(self, conn: Connection) -> ClientResponse:
        if conn.protocol is None or conn.transport is None or conn.closed:
            raise ConnectionResetError
        # httpx lowers the names, and some servers and firewalls know only the usual spelling.
        fields = "".join(f"{name.title()}: {value}\r\n" for name, value in self.headers.items())
        exchange = EXCHANGE.get()
        head = f"{'GET' if exchange.post is None else 'POST'} {exchange.target} HTTP/1.1\r\n{fields}\r\n"
        conn.transport.write(head.encode("latin-1") + (exchange.post or b""))
        self.response = ClientResponse(
            self.method,
            self.original_url,
            writer=None,
            continue100=None,
            timer=self._timer,
            request_info=self.request_info,
            traces=[],
            loop=self.loop,
            session=self._session,
            stream_writer=StreamWriter(conn.protocol, self.loop),
        )
        return self.response


class LenientProtocol(ResponseHandler):
    """One connection. It reads heads and chunks itself, and shows aiohttp only well-formed ones."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(loop)
        self.exchange: Exchange | None = None
        self._reader, self._chunks = HeadReader(), ChunkReader()
        self._left: int | None = None  # bytes of the body still to come, if its length is known
        self._fresh_until = 0.0

    def begin(self, exchange: Exchange) -> None:
        self.exchange, exchange.protocol = exchange, self
        self._reader, self._chunks = HeadReader(), ChunkReader()

    def mark_idle(self) -> None:
        """Called when the connection goes back to the pool."""
        stated = self.exchange.head.keep_alive if self.exchange and self.exchange.head else None
        self._fresh_until = monotonic() + (IDLE_SECONDS if stated is None else stated - 1)
        self._left = 0

    def is_fresh(self) -> bool:
        if self.transport is None or self.should_close or monotonic() >= self._fresh_until:
            return False
        # A busy loop may not have seen yet that the server has closed.
        poll = select.poll()
        poll.register(self.transport.get_extra_info("socket").fileno(), select.POLLIN)
        return not poll.poll(0)

    def close(self) -> None:
        # A graceful TLS shutdown waits for the server, which could then keep the socket open.
        self.abort()

    def data_received(self, data: bytes) -> None:
        exchange = self.exchange
        if exchange is None or self._parser is None or not data:
            super().data_received(data)  # a proxy's answer to CONNECT, early bytes, or a resumed read
            return
        try:
            if exchange.head is None:
                whole = self._reader.feed(data)
                if whole is None:
                    return
                exchange.head, data = whole
                self._left = exchange.head.length
                super().data_received(exchange.head.framing())
            self._body_received(exchange.head, data)
        except FetchError as error:
            exchange.error = error
            if self._payload is not None:
                self._payload.set_exception(error)
            self.abort()

    def _body_received(self, head: Head, data: bytes) -> None:
        if self._left is not None:
            if len(data) > self._left:  # more than Content-Length, or a 408 on an idle connection
                self.force_close()
                data = data[: self._left]
            self._left -= len(data)
        elif head.chunked:
            content = self._chunks.feed(data)
            data = b"%x\r\n%b\r\n" % (len(content), content) if content else b""
            if self._chunks.done:
                data, self._left = data + _LAST_CHUNK, 0
            if self._chunks.surplus:
                self.force_close()
        if data:
            super().data_received(data)

    def connection_lost(self, exc: BaseException | None) -> None:
        exchange = self.exchange
        if exchange is not None and exchange.error is None and self.transport is not None:
            self._server_closed(exchange, exc)
        super().connection_lost(exc)

    def _server_closed(self, exchange: Exchange, error: BaseException | None) -> None:
        """Settles what the server's close means, where aiohttp would judge it otherwise than a browser."""
        if exchange.head is None:
            with suppress(FetchError):
                if head := self._reader.at_close():
                    exchange.head = head
                    super().data_received(head.framing())
        elif self._chunks.has_all_content and not self._chunks.done:
            super().data_received(_LAST_CHUNK)
        elif exchange.head.ends_at_close and isinstance(error, ConnectionError):
            exchange.error = FetchError(
                Failure.DISCONNECTED, f"{exchange.host} reset the connection in the middle of the body"
            )


class Connector(TCPConnector):
    def __init__(self, settings: Fetch, guard: AddressGuard, names: Resolver, tls: Tls) -> None:
        # The resolver given here is never asked; it only keeps aiohttp from starting a second c-ares.
        super().__init__(limit=0, keepalive_timeout=MAX_IDLE_SECONDS, resolver=ThreadedResolver())
        protocol: type[ResponseHandler] = LenientProtocol
        self._factory = partial(protocol, loop=self._loop)
        self._guard, self._names, self._tls = guard, names, tls
        self._proxied = bool(settings.proxy)
        # A request holds two sockets while IPv6 and IPv4 race.
        files = raise_file_limit(2 * settings.concurrency + MAX_IDLE + _OTHER_FILES)
        self._max_idle = min(MAX_IDLE, max(0, files - settings.concurrency) // 4)

    async def connect(self, req: ClientRequest, traces: list[Trace], timeout: ClientTimeout) -> Connection:
        exchange = EXCHANGE.get()
        # The pool is keyed by host and port, so no host is ever handed another's connection.
        for idle, _ in self._conns.get(req.connection_key, ()):
            if not self._reusable(idle, exchange):
                idle.close()
        connection = await super().connect(req, traces, timeout)
        assert isinstance(connection.protocol, LenientProtocol)
        connection.protocol.begin(exchange)
        if not self._proxied and connection.transport:
            exchange.peer = (connection.transport.get_extra_info("peername") or ("",))[0]
        if req.is_ssl() and "_" in exchange.host:
            transport = connection.transport
            try:
                self._tls.check_name(
                    exchange.host, (transport and transport.get_extra_info("peercert")) or {}
                )
            except FetchError:
                connection.close()
                raise
        return connection

    def _reusable(self, idle: ResponseHandler, exchange: Exchange) -> bool:
        if not (
            isinstance(idle, LenientProtocol) and idle.transport and idle.is_connected() and idle.is_fresh()
        ):
            return False
        if self._proxied:
            return True
        if (peer := idle.transport.get_extra_info("peername")) is None:
            return False
        is_chosen = not exchange.addresses or server_of(peer[0]) in map(server_of, exchange.addresses)
        return is_chosen and (exchange.exempt or self._guard.permits(peer[0]))

    async def _resolve_host(
        self, host: str, port: int, traces: Sequence[Trace] | None = None
    ) -> list[ResolveResult]:
        """Every connection, to an IP literal too, is made to an address that this returns."""
        if self._proxied:
            try:
                addresses = await self._names.addresses(host)
            except FetchError as error:
                raise FetchError(Failure.PROXY, f"{error}. Check fetch.proxy") from None
        else:
            exchange = EXCHANGE.get()
            found = exchange.addresses or await self._names.addresses(host)
            addresses = tuple(address for address in found if exchange.exempt or self._guard.permits(address))
            if not addresses:
                raise refusal(exchange.host, found[0])
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in addresses
        ]

    def _get_ssl_context(self, req: ClientRequest) -> ssl.SSLContext | None:
        if not req.is_ssl():
            return None
        if self._proxied and not req.proxy:  # the connection to an https proxy itself
            return self._tls.checked
        return self._tls.context(EXCHANGE.get().host)

    def _release(self, key: ConnectionKey, protocol: ResponseHandler, *, should_close: bool = False) -> None:
        if isinstance(protocol, LenientProtocol):
            protocol.mark_idle()
        # A host gets one request at a time, so one idle connection to an origin is enough.
        super()._release(key, protocol, should_close=should_close or key in self._conns)
        if len(self._conns) > self._max_idle:
            for idle, _ in self._conns.pop(next(iter(self._conns))):
                idle.close()


def open_session(connector: Connector) -> ClientSession:
    session = ClientSession(
        connector=connector, cookie_jar=DummyCookieJar(), request_class=ExactRequest, read_bufsize=64 * 1024
    )
    session._retry_connection = False  # or aiohttp repeats a GET at once, whatever the host's delay
    return session


async def wait_closed(exchange: Exchange) -> None:
    """The loop closes a socket a turn or two after it is asked to."""
    protocol, exchange.protocol = exchange.protocol, None
    if protocol is None:
        await asyncio.sleep(0)
    elif protocol.transport is None and (lost := protocol.closed) is not None:
        await asyncio.wait([lost], timeout=1)
        if lost.done() and not lost.cancelled():
            lost.exception()  # asyncio logs an exception that nobody retrieves
    else:
        return
    await asyncio.sleep(0)
