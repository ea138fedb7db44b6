"""Refuses a workbook that would take unbounded time or memory, before openpyxl reads any of it.

An xlsx file is a zip of XML parts, so a few kilobytes can stand for gigabytes of text or billions of cells.
"""

import copy
import zipfile
from string import digits
from typing import IO, Any
from xml.parsers import expat

MIB = 1024 * 1024
# These two are Excel's own limits.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
_LAST_COLUMN = "XFD"
MAX_UNPACKED_BYTES = 2048 * MIB
_MAX_SHARED_STRING_BYTES = 512 * MIB
_MAX_ELEMENT_BYTES = 32 * MIB
_MAX_LINKS = 2_000_000
# Ordinary sheets unpack to between 5 and 50 times their size.
_MAX_RATIO = 200
_BYTES_AT_ANY_RATIO = 16 * MIB


class OverLimit(Exception):
    """The message completes "The workbook is too large to read:" and states the limit."""


class CheckedArchive(zipfile.ZipFile):
    """Checks each part when it is first opened, so pictures and pivot caches count toward no limit."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self._checked: set[str] = set()
        self._packed = self._unpacked = 0

    def open(self, name: str | zipfile.ZipInfo, *arguments: Any, **options: Any) -> IO[bytes]:
        self.check(name if isinstance(name, str) else name.filename)
        return super().open(name, *arguments, **options)

    def check(self, name: str) -> None:
        if name in self._checked:
            return
        part = copy.copy(self.getinfo(name))
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is packed by a method that xlsx does not allow")
        self._packed += part.compress_size
        self._unpacked += part.file_size
        if self._unpacked > MAX_UNPACKED_BYTES:
            raise OverLimit(f"it unpacks to more than {MAX_UNPACKED_BYTES // MIB:,} MiB")
        if self._unpacked > max(_BYTES_AT_ANY_RATIO, _MAX_RATIO * self._packed):
            raise OverLimit(f"it unpacks to more than {_MAX_RATIO} times its size")
        # Reading one byte past the stated size makes a part that understates it fail its checksum.
        part.file_size += 1
        with super().open(part) as stream:
            _PartCheck(part.file_size).read(stream)
        self._checked.add(name)


class _PartCheck:
    def __init__(self, size: int) -> None:
        self._size = size
        self._row = self._cells = self._links = 0
        # openpyxl holds in memory all the XML since the last row, string or link began.
        self._held_bytes = 0

    def read(self, stream: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.StartDoctypeDeclHandler = _refuse_doctype
        while chunk := stream.read(MIB):
            self._held_bytes += len(chunk)
            parser.Parse(chunk)
            if self._held_bytes > _MAX_ELEMENT_BYTES:
                raise OverLimit(f"a row, text or list of styles is over {_MAX_ELEMENT_BYTES // MIB} MiB")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        match tag.rpartition(":")[2]:
            case "c":
                self._cells += 1
                letters = attributes.get("r", "").rstrip(digits).upper()
                if self._cells > MAX_COLUMNS or (len(letters), letters) > (3, _LAST_COLUMN):
                    raise OverLimit(f"a sheet has more than {MAX_COLUMNS:,} columns")
            case "row":
                self._row = max(self._row + 1, int(min(float(attributes.get("r", 0)), MAX_ROWS + 1)))
                self._cells = self._held_bytes = 0
                if self._row > MAX_ROWS:
                    raise OverLimit(f"a sheet has more than {MAX_ROWS:,} rows")
            case "si":
                self._held_bytes = 0
            case "hyperlink" | "Relationship":
                self._links += 1
                self._held_bytes = 0
                if self._links > _MAX_LINKS:
                    raise OverLimit(f"a sheet has more than {_MAX_LINKS:,} hyperlinks")
            case "sst" if self._size > _MAX_SHARED_STRING_BYTES:
                raise OverLimit(f"its shared strings are over {_MAX_SHARED_STRING_BYTES // MIB} MiB")


def _refuse_doctype(*_: object) -> None:
    """A DOCTYPE can define entities that expand without bound, and no spreadsheet program writes one."""
    raise ValueError("it has a DOCTYPE, which xlsx does not allow")
