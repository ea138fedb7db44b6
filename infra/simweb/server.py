"""The HTTP/1.1 server behind the simulated web, on bare asyncio so that a request costs little."""

import asyncio
import errno
import itertools
import socket
import ssl
import time
import traceback
import warnings
from collections import deque
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

from .dns import NameServer
from .exchange import Exchange, Hit
from .hosts import Host, look_up

_LOCALHOST = "127.0.0.1"
_MAX_HEAD_BYTES = 1 << 20


class Place(NamedTuple):
    scheme: str
    host: str
    port: int


def address_of(index: int) -> str:
    return f"127.{1 + index // 62_500}.{index // 250 % 250}.{1 + index % 250}"


def _bind(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        return socket.create_server((address, 0))


def has_many_addresses() -> bool:
    """Linux answers on all of 127.0.0.0/8, macOS on 127.0.0.1 alone."""
    try:
        _bind(address_of(0), 0).close()
    except OSError as error:
        if error.errno != errno.EADDRNOTAVAIL:
            raise
        return False
    return True


class Server:
    def __init__(self, hosts: list[Host], keep_log: bool) -> None:
        self.hosts = hosts
        self.visits: list[dict[tuple[int, str, str], int]] = [{} for _ in hosts]
        self.connections = itertools.count(1)
        self.in_flight: dict[int, Hit] = {}
        self._ended: deque[Hit] = deque(maxlen=None if keep_log else 0)
        self._listeners: list[asyncio.Server] = []
        self._beats = deque([time.time()], maxlen=4)

    async def start(self) -> tuple[list[Place], int]:
        """Listens, and returns where each host is and the name server's port."""
        loop = asyncio.get_running_loop()
        self._beat()
        places: list[Place] = []
        names: dict[str, int] = {}
        plain_names: dict[str, int] = {}
        port = await self._listen(_bind(_LOCALHOST, 0), plain_names)
        for index, host in enumerate(self.hosts):
            name = host.name or address_of(index)
            if host.name:
                names[name] = index
            if host.tls:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(host.tls.cert, host.tls.key)
                if host.tls.legacy:
                    context.set_ciphers("ALL:@SECLEVEL=0")
                    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                        context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1
                listener = _bind(_LOCALHOST if host.name else name, 0)
                places.append(Place("https", name, await self._listen(listener, index, context)))
            elif host.name:
                plain_names[name] = index
                places.append(Place("http", name, port))
            else:
                places.append(Place("http", name, await self._listen(_bind(name, port), index)))
        aliases = {
            host.alias: address_of(n) for n, host in enumerate(self.hosts) if host.alias and not host.name
        }
        self._dns, _ = await loop.create_datagram_endpoint(
            partial(NameServer, names, aliases), (_LOCALHOST, 0)
        )
        return places, self._dns.get_extra_info("sockname")[1]

    async def _listen(
        self, listener: socket.socket, serves: int | dict[str, int], context: ssl.SSLContext | None = None
    ) -> int:
        address, port = listener.getsockname()
        factory = partial(_Connection, self, serves, address, port)
        loop = asyncio.get_running_loop()
        self._listeners.append(await loop.create_server(factory, sock=listener, ssl=context, backlog=4096))
        return int(port)

    async def replace(self, index: int, host: Host) -> None:
        self.hosts[index], self.visits[index] = host, {}

    async def take_log(self) -> tuple[list[Hit], list[Hit]]:
        """The hits that have ended since the last call, and those in flight."""
        ended, now = list(self._ended), time.time()
        self._ended.clear()
        return ended, [replace(hit, end=now) for hit in self.in_flight.values()]

    def record(self, hit: Hit) -> None:
        del self.in_flight[id(hit)]
        if hit.hung_up:
            hit.lag = max(0.0, hit.end - self._beats[0])
        self._ended.append(hit)

    def _beat(self) -> None:
        # Sockets are polled between beats, so a hang-up that is noticed now came after the oldest of these.
        self._beats.append(time.time())
        asyncio.get_running_loop().call_later(0.01, self._beat)


class _Connection(asyncio.Protocol):
    def __init__(self, server: Server, serves: int | dict[str, int], address: str, port: int) -> None:
        self._server = server
        self._serves = serves
        self._address = address
        self._port = port
        self._number = next(server.connections)
        self._buffer = b""
        self._current: tuple[Hit, asyncio.Task[None]] | None = None
        self._writable = asyncio.Event()
        self._writable.set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    def eof_received(self) -> None:
        self.connection_lost(None)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._current:
            (hit, task), self._current = self._current, None
            task.cancel()
            hit.end, hit.hung_up, hit.in_flight = time.time(), True, False
            self._server.record(hit)

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        if len(self._buffer) > _MAX_HEAD_BYTES:
            self._transport.abort()
        if self._current or self._transport.is_closing():
            return
        head, complete, rest = self._buffer.partition(b"\r\n\r\n")
        if not complete:
            if self._buffer[:1] == b"\x16":  # A TLS handshake on a plain port would wait for ever.
                self._refuse()
            return
        self._buffer, now = rest, time.time()
        request, *lines = head.decode("latin-1").split("\r\n")
        method, _, target = request.rpartition(" ")[0].partition(" ")
        if not target:
            self._refuse()
            return
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        name = headers.get("host", self._address).partition(":")[0].lower().rstrip(".")
        hit = Hit(name, self._port, target, headers, now, now, in_flight=True, connection=self._number)
        self._server.in_flight[id(hit)] = hit
        exchange = Exchange(hit, self._transport, self._writable, head_only=method == "HEAD")
        self._current = hit, asyncio.create_task(self._serve(exchange))

    def _refuse(self) -> None:
        self._transport.write(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
        self._transport.close()

    async def _serve(self, exchange: Exchange) -> None:
        hit = exchange.hit
        index = self._serves if isinstance(self._serves, int) else look_up(self._serves, hit.host)
        try:
            if index is None:
                exchange.reply(421, {})
            else:
                host, exchange.visits = self._server.hosts[index], self._server.visits[index]
                if host.latency:
                    await asyncio.sleep(host.latency)
                await host.behaviour(hit.target).respond(exchange)
        except Exception:
            traceback.print_exc()
            exchange.reset()
        self._current = None
        self._server.record(hit)
        if self._buffer:
            self.data_received(b"")
