"""Bodies are compressed before they reach Kafka, whose clients check the size limit before compressing."""

import zstandard

from .errors import MessageError


def pack(body: bytes) -> bytes:
    return zstandard.compress(body, 3)


def unpack(packed: bytes) -> bytes:
    try:
        return zstandard.decompress(packed)
    except zstandard.ZstdError as error:
        raise MessageError(f"the stored body is corrupt: {error}") from None
