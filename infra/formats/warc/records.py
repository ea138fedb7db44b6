"""Splits a WARC file into records, in bounded memory.

warcio's own iterator ends quietly at a cut, stops at the first damage and refuses a file that was gzipped
whole. So the records are found here, and warcio parses their headers and checks their digests.
"""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from warcio.digestverifyingreader import DigestChecker, DigestVerifyingReader
from warcio.statusandheaders import StatusAndHeadersParser

from ....schemas.errors import InputError
from .unzipping import GZIP, Damage, Unzipped

_MAX_HEADER = 1024 * 1024
_STEP = 1024 * 1024
_VERSION = re.compile(rb"(?:\xef\xbb\xbf)?WARC/[01]\.\d+\s*")
_LENGTH = re.compile(r"[0-9]{1,18}")
_PARSER = StatusAndHeadersParser([], verify=False)
_OTHER_KINDS = {
    b"PK\x03\x04": "a zip file: if it is a WACZ, unzip it and import the files in its archive folder",
    b"filedesc://": "an ARC file: convert it with `warcio recompress`",
    b"\x28\xb5\x2f\xfd": "compressed with zstd: decompress it first",
    b"\x5d\x2a\x4d\x18": "compressed with zstd: decompress it first",
    b"\xfd7zXZ": "compressed with xz: decompress it first",
    b"BZh": "compressed with bzip2: decompress it first",
    b"\xff\xfeW\0": "in UTF-16, as `>` in Windows PowerShell leaves it: fetch or copy it again as binary",
    b"\xfe\xff\0W": "in UTF-16: fetch or copy it again as binary",
}


class Record(NamedTuple):
    fields: dict[str, str]  # by lower-case name
    block: bytes | None  # None if it is over the limit


@contextmanager
def opened(name: str) -> Iterator[io.BufferedReader]:
    """The file, or standard input for `-`, without its gzip. Raises InputError unless it begins as a WARC."""
    with ExitStack() as stack:
        try:
            source = sys.stdin.fileno() if name == "-" else Path(name).expanduser()
            stream = stack.enter_context(open(source, "rb", closefd=name != "-"))
            start = b"WARC/"
            with suppress(Damage):
                for _ in range(2):  # a server may have compressed a .gz again
                    if stream.peek().startswith(GZIP[:2]):
                        stream = io.BufferedReader(Unzipped(stream), _STEP)
                start = stream.peek()
        except OSError as error:
            advice = ": name the files in it" if isinstance(error, IsADirectoryError) else ""
            advice = ": download it first" if "://" in name else advice
            raise InputError(f"cannot read {name}: {error.strerror}{advice}") from None
        if not start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"WARC/"):
            kind = next((kind for magic, kind in _OTHER_KINDS.items() if start.startswith(magic)), "")
            kind = kind or (f"not a WARC file: it begins {start[:30]!r}" if start else "empty")
            raise InputError(f"{'standard input' if name == '-' else name} is {kind}")
        yield stream


def read_records(stream: io.BufferedReader, limit: int) -> Iterator[Record | Damage]:
    """Gives one Damage for each stretch that cannot be read, and goes on at the next record."""
    lost = False
    while True:
        try:
            if not (line := stream.readline(_MAX_HEADER)):
                return
            if _VERSION.fullmatch(line):
                yield _record(stream, limit)
                lost = False
            elif line.strip(b"\0 \t\r\n") and not lost:
                raise Damage(f"a record should begin at {line[:30]!r}")
        except Damage as damage:
            if not lost:
                yield damage
            lost = True


def _record(stream: io.BufferedReader, limit: int) -> Record:
    head = bytearray(b"WARC/1.1\r\n")
    while (line := stream.readline(_MAX_HEADER)).strip():
        head += line
        if len(head) > _MAX_HEADER:
            raise Damage(f"a record's header is over {_MAX_HEADER:,} bytes")
    if not line:
        raise Damage("the file ends in the middle of a record")
    fields = {name.lower(): value for name, value in _PARSER.parse(io.BytesIO(head)).headers}
    if not _LENGTH.fullmatch(fields.get("content-length", "")):
        raise Damage("a record has no valid Content-Length")
    left = length = int(fields["content-length"])
    pieces = []
    while left:
        if not (piece := stream.read(min(left, _STEP))):
            raise Damage("the file ends in the middle of a record")
        left -= len(piece)
        if length <= limit:
            pieces.append(piece)
    if stream.readline(2).strip():
        raise Damage("a record does not end at its Content-Length; were the file's line ends converted?")
    if length > limit:
        return Record(fields, None)
    block = b"".join(pieces)
    # A revisit's digest may be that of the record which it stands for.
    if fields.get("warc-type") != "revisit" and _is_altered(block, fields.get("warc-block-digest", "")):
        raise Damage("a record does not match its WARC-Block-Digest")
    return Record(fields, block)


def _is_altered(block: bytes, digest: str) -> bool:
    """The payload's digest is no use: writers disagree on whether it covers chunked framing."""
    checker = DigestChecker()
    try:
        reader = DigestVerifyingReader(io.BytesIO(block), len(block), checker, block_digest=digest)
        if checker.problems:  # an unknown algorithm
            return False
        reader.read(len(block))
    except (ValueError, TypeError):  # a digest that cannot be read says nothing
        return False
    return checker.passed is False
