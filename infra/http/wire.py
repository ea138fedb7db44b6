"""The two places where aiohttp meets the socket, made to send exact bytes and to accept sloppy ones.

These classes and the connector use aiohttp's internals, which is why its version is pinned.
"""

import asyncio
import select
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic

from aiohttp import ClientRequest, ClientResponse
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import StreamWriter

from .chunks import ChunkReader
from .failures import FetchError
from .head import Head, HeadReader
from .response import Failure

# A request that crosses the server's close costs its URL a try, so stop using a connection before the
# server does. Apache and Node.js close after 5 seconds.
IDLE_SECONDS = 4.0
MAX_IDLE_SECONDS = 15.0

_LAST_CHUNK = b"0\r\n\r\n"


@dataclass(slots=True)
class Exchange:
    """One request and its response: what httpx's interface has no room for, in both directions."""

    host: str
    target: str
    exempt: bool = False  # from the address guard
    wire: "Wire | None" = None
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
        conn.transport.write(f"GET {EXCHANGE.get().target} HTTP/1.1\r\n{fields}\r\n".encode("latin-1"))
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


class Wire(ResponseHandler):
    """One connection. It reads heads and chunks itself, and shows aiohttp only well-formed ones."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(loop)
        self.exchange: Exchange | None = None
        self._reader, self._chunks = HeadReader(), ChunkReader()
        self._left: int | None = None  # bytes of the body still to come, if its length is known
        self._fresh_until = 0.0

    def begin(self, exchange: Exchange) -> None:
        self.exchange, exchange.wire = exchange, self
        self._reader, self._chunks = HeadReader(), ChunkReader()

    def rest(self) -> None:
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
        # A graceful TLS shutdown waits for the server, which can so hold the socket open.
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
