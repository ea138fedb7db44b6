"""Opens connections, to permitted addresses only, and keeps a bounded number of idle ones."""

import resource
import socket
import ssl
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from aiohttp import ClientRequest, ClientTimeout, TCPConnector, ThreadedResolver
from aiohttp.abc import ResolveResult
from aiohttp.client_proto import ResponseHandler
from aiohttp.client_reqrep import ConnectionKey
from aiohttp.connector import Connection
from aiohttp.tracing import Trace

from ...schemas.settings import Fetch
from .addresses import AddressGuard, refusal
from .failures import FetchError
from .resolver import Resolver
from .response import Failure
from .tls import Tls
from .wire import EXCHANGE, MAX_IDLE_SECONDS, Wire

MAX_IDLE = 1024
_OTHER_FILES = 4096  # left for the rest of the process: its databases and its brokers


class Connector(TCPConnector):
    def __init__(self, settings: Fetch, guard: AddressGuard, names: Resolver, tls: Tls) -> None:
        # The resolver given here is never asked; it only keeps aiohttp from starting a second c-ares.
        super().__init__(limit=0, keepalive_timeout=MAX_IDLE_SECONDS, resolver=ThreadedResolver())
        protocol: type[ResponseHandler] = Wire
        self._factory = partial(protocol, loop=self._loop)
        self._guard, self._names, self._tls = guard, names, tls
        self._proxied = bool(settings.proxy)
        # A request holds two sockets while IPv6 and IPv4 race.
        files = _raise_file_limit(2 * settings.concurrency + MAX_IDLE + _OTHER_FILES)
        self._max_idle = min(MAX_IDLE, max(0, files - settings.concurrency) // 4)

    async def connect(self, req: ClientRequest, traces: list[Trace], timeout: ClientTimeout) -> Connection:
        exchange = EXCHANGE.get()
        # The pool is keyed by host and port, so no host is ever handed another's connection.
        for idle, _ in self._conns.get(req.connection_key, ()):
            if not self._reusable(idle, exchange.exempt):
                idle.close()
        connection = await super().connect(req, traces, timeout)
        assert isinstance(connection.protocol, Wire)
        connection.protocol.begin(exchange)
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

    def _reusable(self, idle: ResponseHandler, exempt: bool) -> bool:
        if not (isinstance(idle, Wire) and idle.transport and idle.is_connected() and idle.is_fresh()):
            return False
        peer = idle.transport.get_extra_info("peername")
        return self._proxied or exempt or (peer is not None and self._guard.permits(peer[0]))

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
            found = await self._names.addresses(host)
            exchange = EXCHANGE.get()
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
        if isinstance(protocol, Wire):
            protocol.rest()
        # A host gets one request at a time, so one idle connection to an origin is enough.
        super()._release(key, protocol, should_close=should_close or key in self._conns)
        if len(self._conns) > self._max_idle:
            for idle, _ in self._conns.pop(next(iter(self._conns))):
                idle.close()


def _raise_file_limit(wanted: int) -> int:
    """The usual soft limit, 1,024, is too low for 1,000 requests. Returns the limit then in force."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted
    with suppress(ValueError, OSError):
        most = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
