"""Undoes a body's Content-Encoding as it arrives, in bounded memory (RFC 9110, section 8.4).

Servers often mislabel, so the header says only how many layers to expect. The bytes say what each is.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

import brotli
import zstandard
from zlib_ng import zlib_ng as zlib  # twice as fast as Python's

from .failures import FetchError
from .response import Failure

MAX_LAYERS = 4
MAX_MEMBERS = 4096  # gzip members or zstd frames in one layer: empty ones cost time and give no output
_STEP = 256 * 1024
_PROBE = 1024
_ZSTD_SLICE = 128  # zstandard has no output limit, but this much input gives at most 4 MiB

_GZIP_MAGIC = b"\x1f\x8b\x08"
_ZSTD_MAGIC = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_BINARY = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")  # as in the WHATWG MIME Sniffing Standard
_CODING = re.compile(r"gzip|deflate|\bbr\b|brotli|zstd|compress\b")
_ERRORS: tuple[Any, ...] = (zlib.error, brotli.error, zstandard.ZstdError)  # its stubs mistype the first


class _Deflate:
    def __init__(self, wbits: int = -zlib.MAX_WBITS) -> None:
        self._stream = zlib.decompressobj(wbits)
        self.rest = b""
        self.done = False

    def feed(self, data: bytes) -> Iterator[bytes]:
        while not self.done:
            piece = self._stream.decompress(data, _STEP)
            data = self._stream.unconsumed_tail
            self.done, self.rest = self._stream.eof, self._stream.unused_data
            yield piece
            if not data and len(piece) < _STEP:
                return


class _Gzip(_Deflate):
    """Like a browser, it ignores the checksum, which some servers get wrong or leave out."""

    TRAILER = 8

    def __init__(self, probe: bytes) -> None:
        super().__init__()
        flags = int.from_bytes(probe[3:4])
        self._skip = 10
        if flags & 4:  # an extra field
            self._skip += 2 + int.from_bytes(probe[10:12], "little")
        for text in (8, 16):  # a file name, a comment
            if flags & text:
                self._skip = probe.find(b"\0", self._skip) + 1
        self._skip += flags & 2  # the header's checksum

    def feed(self, data: bytes) -> Iterator[bytes]:
        data, self._skip = data[self._skip :], max(0, self._skip - len(data))
        return super().feed(data)


class _Brotli:
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()
        self.rest = b""
        self.done = False

    def feed(self, data: bytes) -> Iterator[bytes]:
        while not self.done:
            piece = self._stream.process(data, output_buffer_limit=_STEP)
            data, self.done = b"", self._stream.is_finished()
            yield piece
            if not piece and self._stream.can_accept_more_data():
                return


class _Zstd:
    def __init__(self) -> None:
        self._stream = zstandard.ZstdDecompressor().decompressobj()
        self.rest = b""
        self.done = False

    def feed(self, data: bytes) -> Iterator[bytes]:
        for start in range(0, len(data), _ZSTD_SLICE):
            yield self._stream.decompress(data[start : start + _ZSTD_SLICE])
            if self._stream.eof:
                self.done, self.rest = True, self._stream.unused_data + data[start + _ZSTD_SLICE :]
                return


_Codec = _Deflate | _Brotli | _Zstd


def _zlib() -> _Deflate:
    return _Deflate(zlib.MAX_WBITS)


def _by_magic(probe: bytes) -> _Codec | None:
    if probe.startswith(_GZIP_MAGIC):
        return _Gzip(probe)
    return _Zstd() if _ZSTD_MAGIC.match(probe) else None


def _by_trial(probe: bytes, label: str) -> _Codec | None:
    """For the formats that have no magic number. Plain text can pass for the start of one."""
    binary = _BINARY.search(probe) is not None
    makers: list[Callable[[], _Codec]] = [_zlib, _Deflate]
    makers.insert(0 if label.startswith("br") else 2, _Brotli)
    for make in makers:
        trial = make()
        try:
            output = next(trial.feed(probe))
        except _ERRORS:
            continue
        labelled = label.startswith("br") if make is _Brotli else label == "deflate"
        if (trial.done and not trial.rest) or (binary and (output or labelled) and not trial.done):
            return make()
        if trial.done and make is _zlib:
            return make()
    return None


class _Layer:
    """Holds back the first bytes, chooses a codec by them, and then streams."""

    def __init__(self, label: str, textual: bool, limit: int) -> None:
        self._label, self._textual, self._room = label, textual, limit
        self._held = b""
        self._codec: _Codec | None = None
        self._members = 0
        self._plain = self._ended = False

    @property
    def cut_short(self) -> bool:
        return self._codec is not None and not self._codec.done

    def feed(self, data: bytes, last: bool) -> Iterator[bytes]:
        data, self._held = self._held + data, b""
        while data and not self._ended:
            if self._plain:
                yield data
                return
            if self._codec is None or self._codec.done:
                if len(data) < _PROBE and not last:
                    self._held = data
                    return
                data = data[_Gzip.TRAILER :] if isinstance(self._codec, _Gzip) else data
                self._choose(data[:_PROBE])
                continue
            for piece in self._codec.feed(data):
                self._room -= len(piece)
                yield piece
                if self._room < 0:
                    raise FetchError(Failure.TOO_LARGE, "a layer of the compressed body is over the size cap")
            data = self._codec.rest

    def _choose(self, probe: bytes) -> None:
        self._members += 1
        if self._members > MAX_MEMBERS:
            raise FetchError(Failure.BAD_ENCODING, f"the body is compressed in over {MAX_MEMBERS:,} parts")
        codec = _by_magic(probe)
        if self._codec is not None:
            self._codec, self._ended = codec or self._codec, codec is None  # junk after the end is ignored
            return
        if codec is None and self._label:
            codec = _by_trial(probe, self._label)
            utf16 = probe.startswith((b"\xff\xfe", b"\xfe\xff"))
            is_binary = not utf16 and len(_BINARY.findall(probe)) > len(probe) // 50
            if codec is None and self._textual and is_binary:
                raise FetchError(Failure.BAD_ENCODING, f"the body is labelled {self._label}, but is not")
        self._codec, self._plain = codec, codec is None


class Decoder:
    """Collects the decoded body, up to a little over `limit` bytes. Raises FetchError."""

    def __init__(self, headers: list[tuple[str, str]], limit: int) -> None:
        def values(wanted: str) -> str:
            return ",".join(value for name, value in headers if name == wanted).lower()

        labels = _CODING.findall(values("content-encoding") + "," + values("transfer-encoding"))
        if len(labels) > MAX_LAYERS:
            raise FetchError(Failure.BAD_ENCODING, f"the body is compressed more than {MAX_LAYERS} times")
        self.labelled = bool(labels)
        kind = values("content-type")
        textual = kind.startswith("text/") or "xhtml" in kind
        # Text is never meant to be gzip, so it gets one more look. A .gz download stays as it is.
        labels = [*reversed(labels), ""] if textual else labels[::-1]
        self._layers = [_Layer(label, textual, wire_limit(limit)) for label in labels]
        self._limit = limit
        self._pieces: list[bytes] = []
        self._size = 0

    @property
    def over_limit(self) -> bool:
        return self._size > self._limit

    @property
    def cut_short(self) -> bool:
        return any(layer.cut_short for layer in self._layers)

    def feed(self, data: bytes, *, last: bool = False) -> None:
        try:
            for piece in self._through(0, data, last):
                self._pieces.append(piece)
                self._size += len(piece)
                if self.over_limit:
                    return
        except _ERRORS as error:
            raise FetchError(Failure.BAD_ENCODING, f"the compressed body is corrupt ({error})") from None

    def body(self) -> bytes:
        return b"".join(self._pieces)[: self._limit]

    def _through(self, index: int, data: bytes, last: bool) -> Iterator[bytes]:
        if index == len(self._layers):
            if data:
                yield data
            return
        for piece in self._layers[index].feed(data, last):
            yield from self._through(index + 1, piece, last=False)
        if last:
            yield from self._through(index + 1, b"", last=True)


def wire_limit(limit: int) -> int:
    """The most that a body of `limit` bytes can take when compressed: random bytes grow a little."""
    return limit + limit // 64 + 4096
