"""Messages to bytes and back. Topics that other systems read hold JSON; the rest hold MessagePack."""

from functools import cache
from typing import Any, TypeVar

import msgspec

from ...schemas.admitted import Admitted
from ...schemas.errors import MessageError
from ...schemas.messages import FORMAT, Fetched, Revisit
from ...schemas.rendering import RenderJob

M = TypeVar("M", bound=msgspec.Struct)

_BINARY = (Admitted, Fetched, Revisit, RenderJob)
_json = msgspec.json.Encoder()
_msgpack = msgspec.msgpack.Encoder()


@cache
def _decoder(kind: type) -> msgspec.json.Decoder[Any] | msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind) if kind in _BINARY else msgspec.json.Decoder(kind)


def encode(message: msgspec.Struct) -> bytes:
    return (_msgpack if isinstance(message, _BINARY) else _json).encode(message)


def decode(kind: type[M], data: bytes) -> M:
    """Raises MessageError."""
    try:
        message: M = _decoder(kind).decode(data)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise MessageError(f"not a valid {kind.__name__.lower()} message: {error}") from None
    if (version := getattr(message, "v", FORMAT)) > FORMAT:
        raise MessageError(f"message format {version} is newer than this tidecrawl's ({FORMAT}): upgrade it")
    return message
