"""Undoes a WARC file's gzip, whether a member holds one record or all, and reads on past a damaged member."""

import io
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

GZIP = b"\x1f\x8b\x08"
_STEP = 64 * 1024


class Damage(Exception):
    """Some of the file cannot be read. What follows it may be."""


class Unzipped(io.RawIOBase):
    """A read raises Damage at a broken member. The next read goes on with the member after it."""

    def __init__(self, source: BinaryIO) -> None:
        self._pieces = _pieces(source)
        self._held = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._held:
            if (piece := next(self._pieces, None)) is None:
                return 0
            if isinstance(piece, Damage):
                raise piece
            self._held = memoryview(piece)
        size = min(len(buffer), len(self._held))
        buffer[:size], self._held = self._held[:size], self._held[size:]
        return size


def _pieces(source: BinaryIO) -> Iterator[bytes | Damage]:
    data = b""
    while data := _next_member(source, data):
        member = zlib.decompressobj(16 + zlib.MAX_WBITS)
        last = b""  # held back, so that no record is whole before its member's checksum has passed
        try:
            while not member.eof:
                data = data or source.read(_STEP)
                if piece := member.decompress(data, 4 * _STEP):
                    yield last
                    last = piece
                elif not data:
                    yield last
                    yield Damage("the file ends in the middle of its gzip data")
                    return
                data = member.unused_data if member.eof else member.unconsumed_tail
        except zlib.error:
            yield Damage("the gzip data is corrupt")
            data = data.removeprefix(GZIP) if not last else data
            data = _skip_to_member(source, data)
        else:
            yield last


def _next_member(source: BinaryIO, data: bytes) -> bytes:
    """Tapes and some downloaders pad a file with zeros."""
    while not (data := data.lstrip(b"\0")):
        if not (data := source.read(_STEP)):
            break
    return data


def _skip_to_member(source: BinaryIO, data: bytes) -> bytes:
    while (start := data.find(GZIP)) < 0:
        if not (more := source.read(_STEP)):
            return b""
        data = data[1 - len(GZIP) :] + more
    return data[start:]
