"""Values on their way into a row or a query, and back."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")
Row = dict[str, Any]


def slices(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """A server limits a parameter's length, so a long list is asked about in several queries."""
    return (items[start : start + size] for start in range(0, len(items), size))


def time_of(text: str) -> datetime:
    """Reads a time as queries give it: in UTC, with no zone."""
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def fields_of(message: msgspec.Struct, *without: str) -> Row:
    row = msgspec.structs.asdict(message)
    for name in without:
        del row[name]
    return row


def unsigned(number: int, bits: int) -> int:
    """Held within the range of its column."""
    return min(max(number, 0), (1 << bits) - 1)


def signed(number: int, bits: int) -> int:
    return min(max(number, -(1 << bits - 1)), (1 << bits - 1) - 1)
