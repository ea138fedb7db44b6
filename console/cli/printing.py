"""Output in which crawled text stays text: it carries no escape code or markup to the terminal."""

import codecs
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from ...schemas.errors import ServiceError
from ..reports.text import one_line, plain


def say(text: str) -> None:
    """Progress and notes go to stderr, so that stdout holds only results."""
    print(plain(text), file=sys.stderr, flush=True)


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Labels to the left, figures to the right. Nothing is cut to fit, since a cut figure misleads."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([label.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]).rstrip()
        for label, *figures in rows
    ]


def print_lines(lines: Iterable[str]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    _write((one_line(line) + "\n").encode(encoding, "backslashreplace") for line in lines)


def print_json(value: Any) -> None:
    print_json_lines([value])


def print_json_lines(values: Iterable[Any]) -> None:
    """A line of UTF-8 each. What `plain` writes is also how JSON escapes a character."""
    _write(plain(msgspec.json.encode(value).decode()).encode() + b"\n" for value in values)


def print_bytes(chunks: Iterable[bytes]) -> None:
    """Unchanged to a file or a pipe, and made plain on a terminal."""
    if sys.stdout.isatty():
        chunks = (plain(text).encode() for text in codecs.iterdecode(chunks, "utf-8", "replace"))
    _write(chunks)


def _write(chunks: Iterable[bytes]) -> None:
    for chunk in chunks:
        try:
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
        except OSError as error:
            # Python flushes again at exit, and would complain again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                return  # the reader has all that it wants, as with `| head`
            raise ServiceError(f"cannot write the result: {error.strerror}") from None
