"""Loopback servers that send exactly the bytes that a test gives them, and a fetcher aimed at them."""

import asyncio
import socket
import struct
from contextlib import suppress
from dataclasses import dataclass, field

import pytest

from tidecrawl.infra.http import Fetcher
from tidecrawl.schemas.settings import Fetch


def ok(body=b"hello", *headers):
    return b"\r\n".join([b"HTTP/1.1 200 OK", b"Content-Length: %d" % len(body), *headers, b"", body])


def closing(data):
    async def reply(reader, writer):
        writer.write(data)
        writer.close()

    return reply


def endless(start, piece, pause=0):
    async def reply(reader, writer):
        writer.write(start)
        while True:
            writer.write(piece)
            await writer.drain()
            await asyncio.sleep(pause)

    return reply


def resetting(data):
    async def reply(reader, writer):
        writer.write(data)
        await asyncio.sleep(0.05)
        linger = struct.pack("ii", 1, 0)
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        writer.transport.abort()

    return reply


def in_pieces(data, size):
    async def reply(reader, writer):
        for start in range(0, len(data), size):
            writer.write(data[start : start + size])
            await asyncio.sleep(0.001)

    return reply


@dataclass
class Server:
    """Gives its replies in turn, and then the last one again. A reply is bytes or a coroutine function."""

    replies: list
    port: int = 0
    requests: list = field(default_factory=list)
    writers: list = field(default_factory=list)
    tasks: list = field(default_factory=list)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    async def handle(self, reader, writer):
        self.writers.append(writer)
        self.tasks.append(asyncio.current_task())
        with suppress(OSError, RuntimeError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while not writer.is_closing():
                self.requests.append(await reader.readuntil(b"\r\n\r\n"))
                reply = self.replies[min(len(self.requests), len(self.replies)) - 1]
                if isinstance(reply, bytes):
                    writer.write(reply)
                else:
                    await reply(reader, writer)
        writer.close()


class Dns(asyncio.DatagramProtocol):
    """Every name is 127.0.0.1, but for those that begin with `missing`."""

    def __init__(self):
        self.asked = []

    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, data, address):
        end = data.index(0, 12)
        missing = data[13:].startswith(b"missing")
        answer = b""
        if data[end + 1 : end + 3] == b"\0\1":
            self.asked.append(data[12:end])
            # A time to live of 0 keeps c-ares's own cache out of the tests.
            answer = b"" if missing else b"\xc0\x0c" + struct.pack(">HHIH4B", 1, 1, 0, 4, 127, 0, 0, 1)
        head = data[:2] + struct.pack(">5H", 0x8183 if missing else 0x8180, 1, bool(answer), 0, 0)
        self.transport.sendto(head + data[12 : end + 5] + answer, address)


class Rig:
    def __init__(self, dns):
        self.dns = dns
        self.listeners, self.fetchers = [], []

    async def serve(self, *replies, ssl=None):
        server = Server(list(replies))
        listener = await asyncio.start_server(server.handle, "127.0.0.1", 0, ssl=ssl, backlog=2048)
        server.port = listener.sockets[0].getsockname()[1]
        self.listeners.append((listener, server))
        return server

    def fetcher(self, **settings):
        port = self.dns.transport.get_extra_info("sockname")[1]
        usual = {"allow_networks": ("127.0.0.0/8",), "nameservers": (f"127.0.0.1:{port}",)}
        self.fetchers.append(Fetcher(Fetch(**usual | settings)))
        return self.fetchers[-1]

    async def fetch(self, reply, **options):
        return await self.fetcher().get((await self.serve(reply)).url, **options)


@pytest.fixture(name="rig")
async def rig_fixture():
    loop = asyncio.get_running_loop()
    transport, dns = await loop.create_datagram_endpoint(Dns, local_addr=("127.0.0.1", 0))
    rig = Rig(dns)
    yield rig
    for fetcher in rig.fetchers:
        await fetcher.aclose()
    for listener, server in rig.listeners:
        listener.close()
        for task in server.tasks:
            task.cancel()
        await asyncio.gather(*server.tasks)
    transport.close()
