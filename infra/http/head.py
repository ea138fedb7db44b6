"""Reads a response's status line and headers as forgivingly as a browser (RFC 9112, sections 4 to 6).

aiohttp's parser refuses much that browsers accept, and bounds each header but not their sum.
"""

import re

from msgspec import Struct

from .failures import FetchError
from .response import Failure

MAX_HEAD_BYTES = 256 * 1024  # as in Chromium
MAX_HEADERS = 2000

_STATUS = re.compile(r"HTTP(?:/(\d)(?:\.(\d))?)?[ \t]+([1-9]\d\d)(?!\d)", re.IGNORECASE)
_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9a-z-]+")
_LENGTH = re.compile(r"[0-9]{1,18}")
_KEEP_ALIVE = re.compile(r"timeout *= *([0-9]{1,6})")
_END = re.compile(rb"\n\r*\n")
_FRAMING = ("connection", "content-length", "keep-alive", "transfer-encoding")
_MAX_JUNK = 16  # bytes before the status line: blank lines or a byte order mark


class Head(Struct, kw_only=True):
    status: int
    headers: list[tuple[str, str]]
    chunked: bool
    length: int | None  # of the body on the wire, if stated
    closes: bool
    keep_alive: int | None  # seconds for which the server says that it keeps an idle connection

    @property
    def ends_at_close(self) -> bool:
        return not self.chunked and self.length is None

    def framing(self) -> bytes:
        """A well-formed head that says only where the body ends."""
        lines = ["HTTP/1.1 200 OK"]
        if self.chunked:
            lines.append("Transfer-Encoding: chunked")
        elif self.length is not None:
            lines.append(f"Content-Length: {self.length}")
        if self.closes or self.ends_at_close:
            lines.append("Connection: close")
        return "\r\n".join([*lines, "", ""]).encode()


class HeadReader:
    def __init__(self) -> None:
        self._buffer = bytearray()
        self._room = MAX_HEAD_BYTES  # shared with interim responses, which could otherwise go on for ever

    def feed(self, data: bytes) -> tuple[Head, bytes] | None:
        """The head and the bytes after it, once it is whole. Raises FetchError."""
        searched = max(0, len(self._buffer) - 4)
        self._buffer += data
        while True:
            start = self._buffer[: _MAX_JUNK + 4].upper().find(b"HTTP")
            if start < 0:
                if len(self._buffer) >= _MAX_JUNK + 4:
                    raise _not_http(self._buffer.decode("latin-1"))
                return None
            end = _END.search(self._buffer, max(start, searched), self._room)
            if end is None:
                if len(self._buffer) >= self._room:
                    raise FetchError(
                        Failure.HEADERS_TOO_LARGE, f"the headers are over {MAX_HEAD_BYTES:,} bytes"
                    )
                return None
            head = _parse(self._buffer[start : end.start()].decode("latin-1"))
            self._room -= end.end()
            del self._buffer[: end.end()]
            if head.status >= 200:
                return head, bytes(self._buffer)
            searched = 0

    def at_close(self) -> Head | None:
        """A redirect that ends without its blank line, which browsers follow."""
        if not self._buffer.endswith(b"\n"):
            return None
        whole = self.feed(b"\n")
        if whole and 300 <= whole[0].status < 400 and any(name == "location" for name, _ in whole[0].headers):
            whole[0].chunked, whole[0].length = False, 0
            return whole[0]
        return None


def _not_http(text: str) -> FetchError:
    return FetchError(Failure.BAD_RESPONSE, f"the response is not HTTP: it begins {text[:40]!a}")


def _parse(text: str) -> Head:
    first, *lines = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ").split("\n")
    status_line = _STATUS.match(first)
    if status_line is None or status_line[3] == "101":
        raise _not_http(first)
    if len(lines) > MAX_HEADERS:
        raise FetchError(Failure.HEADERS_TOO_LARGE, f"there are over {MAX_HEADERS:,} headers")
    headers = _fields(lines)
    said: dict[str, list[str]] = {name: [] for name in _FRAMING}
    for name, value in headers:
        if name in said:
            said[name] += [word.strip() for word in value.lower().split(",")]

    status = int(status_line[3])
    chunked = "chunked" in said["transfer-encoding"]
    lengths = {int(word) for word in said["content-length"] if _LENGTH.fullmatch(word)}
    old = (status_line[1], status_line[2]) != ("1", "1")
    closes = "close" in said["connection"] or (old and "keep-alive" not in said["connection"])
    if status in (204, 304):
        closes = closes or chunked or any(lengths)  # a body may follow after all
        chunked, lengths = False, {0}
    elif chunked:
        closes, lengths = closes or bool(lengths), set()
    elif len(lengths) > 1:
        raise FetchError(Failure.BAD_RESPONSE, "the response has Content-Length headers that disagree")
    keep_alive = _KEEP_ALIVE.search(",".join(said["keep-alive"]))
    return Head(
        status=status,
        headers=headers,
        chunked=chunked,
        length=min(lengths, default=None),
        closes=closes,
        keep_alive=int(keep_alive[1]) if keep_alive else None,
    )


def _fields(lines: list[str]) -> list[tuple[str, str]]:
    headers: list[tuple[str, str]] = []
    for line in lines:
        if headers and line.startswith((" ", "\t")):
            name, value = headers.pop()
            value += " " + line.strip(" \t")
        else:
            name, colon, value = line.partition(":")
            name = name.strip(" \t").lower()
            if not colon or not _NAME.fullmatch(name):
                continue
        # Not a bare strip(): 0x85 and 0xA0 are spaces in Latin-1, but parts of letters in UTF-8.
        headers.append((name, value.strip(" \t")))
    return headers
