"""Reads chunked framing as a browser does (RFC 9112, section 7.1). aiohttp refuses bare line feeds."""

import re

from .failures import FetchError
from .response import Failure

MAX_FRAMING_BYTES = 64 * 1024  # between two pieces of content: size lines, extensions, trailers
MAX_LINES = 500_000  # two a chunk. Millions of one-byte chunks would hold the event loop for seconds

_SIZE = re.compile(rb"[ \t]*([0-9A-Fa-f]{1,16})[ \t]*(?:;.*)?", re.DOTALL)


class ChunkReader:
    def __init__(self) -> None:
        self.done = False
        self.surplus = False  # bytes came after the end
        self._held = b""
        self._left = 0
        self._framing = 0
        self._lines = 0
        self._in_trailer = False

    def feed(self, data: bytes) -> bytes:
        """The content that `data` holds. Raises FetchError."""
        data, self._held = self._held + data, b""
        pieces = []
        position = 0
        while position < len(data) and not self.done:
            if self._left:
                pieces.append(piece := data[position : position + self._left])
                position += len(piece)
                self._left -= len(piece)
                self._framing = 0
                continue
            end = data.find(b"\n", position)
            if self._framing + (len(data) if end < 0 else end) - position > MAX_FRAMING_BYTES:
                raise FetchError(Failure.BAD_RESPONSE, "the body's chunked framing does not end")
            if end < 0:
                self._held = data[position:]
                break
            self._line(data[position:end].rstrip(b"\r"))
            self._framing += end + 1 - position
            position = end + 1
        self.surplus = self.done and position < len(data)
        return b"".join(pieces)

    @property
    def has_all_content(self) -> bool:
        return self._in_trailer

    def _line(self, line: bytes) -> None:
        self._lines += 1
        if self._lines > MAX_LINES:
            raise FetchError(Failure.BAD_RESPONSE, f"the body comes in over {MAX_LINES // 2:,} chunks")
        if self._in_trailer:
            self.done = not line
        elif line:
            size = _SIZE.fullmatch(line)
            if size is None:
                raise FetchError(Failure.BAD_RESPONSE, "the body's chunked framing is broken")
            self._left = int(size[1], 16)
            self._in_trailer = self._left == 0
