"""One request and its response: what a behaviour can do with it, and the record that it leaves."""

import asyncio
import contextlib
import select
import socket
import struct
import time
from collections.abc import Iterable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http.client import responses
from typing import Protocol

Headers = dict[str, str | bytes]
HTML = "text/html; charset=utf-8"


@dataclass(slots=True)
class Hit:
    """A request as the server saw it. Times are `time.time()`, and text is the bytes read as Latin-1."""

    host: str
    port: int
    target: str
    headers: dict[str, str]
    """The request's, with names in lower case."""
    start: float
    end: float
    """Just before the last bytes were written, or when a hang-up was noticed. While in flight, now."""
    status: int = 0
    """0 where no response was sent."""
    hung_up: bool = False
    in_flight: bool = False
    lag: float = 0.0
    """How much earlier than `end` the client may have hung up, given how busy the server was."""
    retry_at: float = 0.0
    """The time that a served Retry-After named."""
    connection: int = 0
    """The same number for requests that shared a connection."""

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def cookie(self) -> str:
        return self.headers.get("cookie", "")

    @property
    def user_agent(self) -> str:
        return self.headers.get("user-agent", "")


class Behaviour(Protocol):
    """A way to answer. It is pickled to the server's process, so it holds only data."""

    async def respond(self, exchange: "Exchange") -> None: ...


class Exchange:
    """A behaviour calls `reply`, or else `begin`, any number of `write`s and then `finish` or `reset`."""

    def __init__(
        self, hit: Hit, transport: asyncio.Transport, writable: asyncio.Event, head_only: bool
    ) -> None:
        self.hit = hit
        self.visits: dict[tuple[int, str, str], int] = {}
        self._transport = transport
        self._writable = writable
        self._head_only = head_only
        self._head = b""
        self._status = 0
        self._retry_after = b""

    def visit(self, behaviour: Behaviour) -> int:
        """How many times this behaviour has been asked for this URL before."""
        key = (id(behaviour), self.hit.host, self.hit.target)
        before = self.visits.get(key, 0)
        self.visits[key] = before + 1
        return before

    def reply(self, status: int, headers: Headers, body: bytes = b"") -> None:
        self.begin(status, {"Content-Length": str(len(body)), **headers}.items())
        self.finish(body)

    def begin(self, status: int, headers: Iterable[tuple[str, str | bytes]]) -> None:
        """Prepares the head, which goes out with the first bytes of the body. Nothing is checked."""
        lines = [f"HTTP/1.1 {status} {responses.get(status, 'Unknown')}".encode()]
        for name, value in headers:
            raw = value.encode() if isinstance(value, str) else value
            lines.append(name.encode() + b": " + raw)
            if name.lower() == "retry-after":
                self._retry_after = raw
        self._status = status
        self._head = b"\r\n".join(lines) + b"\r\n\r\n"

    async def write(self, data: bytes) -> None:
        self._send(data)
        await asyncio.sleep(0)
        await self._writable.wait()

    def finish(self, data: bytes = b"", close: bool = False) -> None:
        self._stamp()
        self._send(data)
        if close or self.hit.headers.get("connection", "").lower() == "close":
            self._transport.close()

    def reset(self) -> None:
        """Ends the connection with a TCP reset."""
        self._stamp()
        if not self._transport.is_closing():
            linger = struct.pack("ii", 1, 0)
            self._transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        self._transport.abort()

    def _send(self, data: bytes) -> None:
        if not self._transport.is_closing():
            self.hit.status = self._status
            self._transport.write(self._head if self._head_only else self._head + data)
        self._head = b""

    def _stamp(self) -> None:
        # Before the write, so that no client can have the response earlier than the log says.
        hit = self.hit
        hit.end, hit.in_flight = time.time(), False
        hit.hung_up = self._client_left()
        if self._retry_after and not hit.hung_up:
            with contextlib.suppress(ValueError, OverflowError):
                hit.retry_at = (
                    hit.end + int(self._retry_after)
                    if self._retry_after.isdigit()
                    else parsedate_to_datetime(self._retry_after.decode()).timestamp()
                )

    def _client_left(self) -> bool:
        # A busy loop can run a timer before it reads a hang-up that came first, so ask the socket.
        if self._transport.is_closing():
            return True
        poll = select.poll()
        poll.register(self._transport.get_extra_info("socket").fileno(), select.POLLIN)
        return bool(poll.poll(0))
