"""Decodes a user's file or pipe into numbered lines. turbohtml detects the encoding, unless the user names it."""

import codecs
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from turbohtml.detect import detect

from ...schemas.errors import InputError
from .sources import Chunks

MAX_LINE_LENGTH = 1024 * 1024
_SAMPLE_BYTES = 512 * 1024
_NON_ASCII = bytes(range(128, 256))
# The detector also names other encodings, but on a few words of Japanese it often does so wrongly.
_CODECS = {
    "utf-16le": "utf-16-le",
    "utf-16be": "utf-16-be",
    "shift_jis": "cp932",
    "euc-jp": "euc_jis_2004",  # Python's euc_jp lacks the circled digits that Windows writes
    "windows-1252": "cp1252",
}
_INVALID = "\udfff"  # stands for undecodable bytes, since U+FFFD may be part of a valid file
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_MARKUP = re.compile(r"\ufeff?\s*(<\?xml|<!doctype|<html|<table|<urlset|\{\\rtf)", re.IGNORECASE)
_ADVICE = "name its encoding with --encoding, or save it as UTF-8"

log = logging.getLogger(__name__)
codecs.register_error(__name__, lambda error: (_INVALID, error.end))


class Line(NamedTuple):
    number: int
    text: str
    fault: str = ""
    more: bool = False  # a very long line comes in pieces, and this is not its last


# None means that a pipe has gone quiet.
Lines = Iterator[Line | None]


def read_lines(
    chunks: Chunks, name: str, encoding: str | None = None, tell: Callable[[str], None] = log.warning
) -> Lines:
    """`tell` gets a message if the encoding had to be guessed. Raises InputError."""
    texts = _decode(chunks, encoding, name) if encoding else _detect_and_decode(chunks, name, tell)
    first = next(texts, "")
    if len(_CONTROL.findall(first[:4096])) > len(first[:4096]) / 25:
        raise InputError(
            f"{name} is not text: give a text, CSV, TSV, JSON lines or xlsx file. "
            "If it is UTF-32, or UTF-16 with no byte order mark, name that with --encoding"
        )
    if _MARKUP.match(first):
        raise InputError(f"{name} is HTML, XML or RTF: save it as plain text, CSV or xlsx")
    number = 1
    for batch, more in _split(chain([first], texts)):
        if not batch:
            yield None
        for text in batch:
            fault = "it holds NUL bytes, so the file may be damaged" if "\0" in text else ""
            if _INVALID in text:
                fault = f"it is not valid text: if the file is not damaged, {_ADVICE}"
                text = text.replace(_INVALID, "\ufffd")
            # Joined files have a byte order mark in the middle, and DOS ends a file with Ctrl-Z.
            yield Line(number, text.strip("\ufeff\x1a"), fault, more)
            number += not more


def whole_lines(lines: Lines, name: str) -> Iterator[Line]:
    """Joins the pieces of long lines. Raises InputError at the first line that has a fault."""
    pieces = []
    for line in filter(None, lines):
        if line.fault:
            raise InputError(f"{name}, line {line.number}: {line.fault}")
        pieces.append(line.text)
        if not line.more:
            yield Line(line.number, "".join(pieces))
            pieces = []


def _detect_and_decode(chunks: Chunks, name: str, tell: Callable[[str], None]) -> Iterator[str]:
    """A list can be ASCII for a million lines, so the sample starts at the first chunk that is not."""
    for data in chunks:
        if not data.isascii():
            break
        yield data.decode()
    else:
        return
    sample, ahead = data, [data]
    for chunk in chunks:
        sample += chunk
        ahead.append(chunk)
        if len(sample) >= _SAMPLE_BYTES or (not chunk and sample[-1:].isascii()):
            sample = sample.rstrip(_NON_ASCII)  # half a character would rule its encoding out
            break
    guess = detect(sample)
    label = (guess.encoding or "").lower()
    if label in _CODECS and not guess.bom:
        tell(f"{name} is read as {guess.encoding}, which is a guess. If that is wrong, {_ADVICE}.")
    yield from _decode(chain(ahead, chunks), label if label in _CODECS else "utf-8", name)


def _decode(chunks: Chunks, encoding: str, name: str) -> Iterator[str]:
    """An empty text means that a pipe has gone quiet."""
    try:
        "a".encode(encoding)  # refuses codecs that are not for text, such as zlib
        codec = codecs.lookup(encoding).name
        decoder = codecs.getincrementaldecoder(_CODECS.get(codec.replace("euc_", "euc-"), codec))(__name__)
        for chunk in chunks:
            if (text := decoder.decode(chunk)) or not chunk:
                yield text
        if text := decoder.decode(b"", final=True):
            yield text
    except LookupError:
        raise InputError(f"--encoding: {encoding!r} is not an encoding such as cp932 or utf-16-le") from None
    except UnicodeError as error:
        raise InputError(f"{name} cannot be read as {encoding}: {error}") from None


def _split(texts: Iterable[str]) -> Iterator[tuple[list[str], bool]]:
    """The lines that each text completes, or one piece of a long line; no lines when a pipe is quiet."""
    rest, after_cr = "", False
    for text in texts:
        if not text:
            yield [], False
            continue
        joined = rest + (text.removeprefix("\n") if after_cr else text)
        after_cr = text.endswith("\r")
        *lines, rest = joined.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        if lines:
            yield lines, False
        if len(rest) > MAX_LINE_LENGTH:
            yield [rest[:-1]], True
            rest = rest[-1:]
    if rest:
        yield [rest], False
