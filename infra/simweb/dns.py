"""Just enough DNS (RFC 1035) to point the simulated names at loopback. It asks no other server."""

import asyncio
import socket
import struct
from collections.abc import Mapping
from typing import Any, cast

from .hosts import look_up

_A = b"\x00\x01"
_NXDOMAIN = 3
_AUTHORITATIVE_REPLY = 0x8580
# A pointer to the question's name, then type A, class IN, a minute to live and the length of an address.
_RECORD = struct.pack("!HHHIH", 0xC00C, 1, 1, 60, 4)


class NameServer(asyncio.DatagramProtocol):
    def __init__(self, names: Mapping[str, int], aliases: Mapping[str, str] | None = None) -> None:
        self._names = names
        self._aliases = aliases or {}

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.DatagramTransport, transport)

    def datagram_received(self, data: bytes, addr: tuple[Any, ...]) -> None:
        labels, position = [], 12
        while position < len(data) and (length := data[position]):
            labels.append(data[position + 1 : position + 1 + length])
            position += 1 + length
        if position + 5 > len(data):
            return
        name = b".".join(labels).decode("latin-1").lower()
        known = name in self._aliases or look_up(self._names, name) is not None
        record = _RECORD + socket.inet_aton(self._aliases.get(name, "127.0.0.1"))
        answer = record if known and data[position + 1 : position + 3] == _A else b""
        flags = _AUTHORITATIVE_REPLY | (0 if known else _NXDOMAIN)
        head = data[:2] + struct.pack("!5H", flags, 1, bool(answer), 0, 0)
        self._transport.sendto(head + data[12 : position + 5] + answer, addr)
