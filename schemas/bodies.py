"""Bodies are compressed before they reach Kafka, whose clients check the size limit before compressing."""

import threading

import zstandard

from .errors import MessageError


class _Codecs(threading.local):
    """Making one costs half as much as using it, and no two threads may share one."""

    def __init__(self) -> None:
        self.packer = zstandard.ZstdCompressor(2)
        self.unpacker = zstandard.ZstdDecompressor()


_CODECS = _Codecs()


def pack(body: bytes) -> bytes:
    return _CODECS.packer.compress(body)


def unpack(packed: bytes) -> bytes:
    try:
        return _CODECS.unpacker.decompress(packed)
    except zstandard.ZstdError as error:
        raise MessageError(f"the stored body is corrupt: {error}") from None
