"""Reads saved pages, and JSON files such as parsers and their examples."""

import gzip
import json
import zlib
from collections.abc import Iterator
from typing import Any

from ...infra.formats.sources import ZIP, name_of, open_source
from ...infra.formats.text import read_lines, whole_lines
from ...schemas.errors import InputError


def load_page(file: str, limit: int) -> bytes:
    """At most one byte more than `limit`. `-` is standard input."""
    try:
        with open(0 if file == "-" else file, "rb", closefd=file != "-") as stream:
            # A pipe may have delivered only one byte so far, and no text begins with this one.
            if stream.peek(2)[:2] in (b"\x1f\x8b", b"\x1f"):
                return gzip.GzipFile(fileobj=stream).read(limit + 1)
            return stream.read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the gzip data is damaged: {error}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot open the file: {getattr(error, 'strerror', error)}") from None


def load_whole(file: str, max_bytes: int) -> bytes:
    """Refuses a file that is larger than `max_bytes`, which is the setting fetch.max_bytes."""
    if len(data := load_page(file, max_bytes)) > max_bytes:
        raise InputError("it is larger than fetch.max_bytes")
    return data


def json_values(file: str, encoding: str | None = None) -> Iterator[tuple[int, Any]]:
    """Each value with its line: JSON lines, an array's elements, or one document."""
    head, chunks = open_source(file)
    if head.startswith(ZIP):
        raise InputError(f"{name_of(file)} is a workbook or a zip file, not JSON")
    lines = whole_lines(read_lines(chunks, name_of(file), encoding), name_of(file))
    text, at = "\n".join(line.text for line in lines), 0
    while (at := at + len(text[at:]) - len(text[at:].lstrip())) < len(text):
        number = text.count("\n", 0, at) + 1
        try:
            value, at = json.JSONDecoder().raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name_of(file)}, line {error.lineno}, column {error.colno}: not JSON: {error.msg}"
            ) from None
        except RecursionError:
            raise InputError(f"{name_of(file)}, line {number}: the JSON is nested too deeply") from None
        yield from ((number, each) for each in (value if isinstance(value, list) else [value]))
