"""A table whose header names its columns: CSV, TSV or xlsx, with any title above it."""

import html
import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from ...schemas.errors import InputError
from .sources import ZIP, name_of, open_source
from .tables import Row, split_rows, take_declared_separator
from .text import Line, read_lines

Names = Mapping[str, tuple[str, ...]]  # each column's other spellings

MAX_ROWS = 1_000_000
_MAX_LINES = 5 * MAX_ROWS
_HEADER_WITHIN = 30
_SEPARATORS = ("\t", ",", ";", "|", "，", "^", "~")
_PASTED_MARKUP = re.compile(
    r"^'(?=[-=+@])|\x1b\[[\d;]*m|</?(?:[abipu]|br|em|strong|span|div|font)(?: [^<>]*)?/?>"
)
_PADDING = " \t\r\n\xa0\u3000\u200b\u200e\u200f\u2060\ufeff"


class Record(NamedTuple):
    place: str
    values: dict[str, str]  # every column that was asked for, empty if the table lacks it


class _Header(NamedTuple):
    line: int
    columns: dict[str, int]
    width: int


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _cleaned(cell: str) -> str:
    """Removes pasted HTML, terminal colour codes, and the apostrophe that marks a spreadsheet cell as text."""
    text = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), _PASTED_MARKUP.sub("", cell))
    return re.sub(r"[ \xa0\u202f]+", " ", unicodedata.normalize("NFC", text)).strip(_PADDING)


def read_records(
    source: str, names: Names, needed: tuple[str, ...], encoding: str | None = None
) -> list[Record]:
    """Raises InputError, with the line."""
    name = name_of(source)
    head, chunks = open_source(source)
    if head.startswith(ZIP):
        from .workbooks import read_sheets  # openpyxl takes 0.2 s to import

        tables = [(f"{name}, sheet {title}", list(rows)) for title, rows in read_sheets(chunks, name)]
    else:
        lines = list(islice(filter(None, read_lines(chunks, name, encoding)), _MAX_LINES + 1))
        if len(lines) > _MAX_LINES:
            raise InputError(f"{name} has more than {_MAX_LINES:,} lines")
        separator = take_declared_separator(lines) or _separator(lines, names, needed)
        tables = [(name, list(_rows(lines, separator)))]
    headed = [(place, rows, header) for place, rows in tables if (header := _header(rows, names, needed))]
    if not headed:
        raise InputError(f"{name} has no header that names {' and '.join(needed)}: put one in its first row")
    records = [
        record for place, rows, header in headed for record in _records(place, rows, header, names, needed)
    ]
    if len(records) > MAX_ROWS:
        raise InputError(f"{name} has more than {MAX_ROWS:,} rows")
    return records


def _separator(lines: list[Line], names: Names, needed: tuple[str, ...]) -> str:
    def score(separator: str) -> tuple[int, int]:
        header = _header(list(split_rows(lines[: 3 * _HEADER_WITHIN], separator)), names, needed)
        return (len(header.columns), header.width) if header else (0, 0)

    return max(_SEPARATORS, key=score)


def _rows(lines: list[Line], separator: str) -> Iterator[Row]:
    """Programs write TSV with no quoting, so there a quotation mark is text, unless it wraps whole cells."""
    quoted = re.compile(r'"(?:[^"]|"")*"?', re.DOTALL)
    cells = [
        cell.strip() for line in lines for cell in line.text.split("\t") if cell.lstrip().startswith('"')
    ]
    if separator != "\t" or all(map(quoted.fullmatch, cells)):
        rows = list(split_rows(lines, separator))
        if separator != "\t" or not any(row.fault for row in rows):
            return iter(rows)
    return (
        Row(each.number, each.text.split("\t"), each.text, each.fault) for each in lines if each.text.strip()
    )


def _header(rows: list[Row], names: Names, needed: tuple[str, ...]) -> _Header | None:
    for row in rows[:_HEADER_WITHIN]:
        cells = [_folded(cell) for cell in row.cells]
        columns = {}
        for name, others in names.items():
            if spelled := next((each for each in map(_folded, (name, *others)) if each in cells), None):
                if cells.count(spelled) > 1:
                    raise InputError(f"line {row.line}: two columns are named {name}. Rename or remove one")
                columns[name] = cells.index(spelled)
        if columns.keys() >= set(needed):
            return _Header(row.line, columns, len(row.cells))
    return None


def _records(
    place: str, rows: list[Row], header: _Header, names: Names, needed: tuple[str, ...]
) -> Iterator[Record]:
    for row in (row for row in rows if row.line > header.line):
        if row.fault:
            raise InputError(f"{place}, line {row.line}: {row.fault}")
        if row.cells[0].startswith(("# ", "```")) and not any(row.cells[1:]):
            continue
        if any(cell.strip() for cell in row.cells[header.width :]):
            raise InputError(
                f"{place}, line {row.line} has more cells than the header: quote any that holds the separator"
            )
        cells = {
            name: row.cells[at].strip(_PADDING) for name, at in header.columns.items() if at < len(row.cells)
        }
        values = {name: _cleaned(cells.get(name, "")) for name in names}
        repeated = (again := _header([row], names, needed)) and again.columns == header.columns
        if any(cell.strip(_PADDING) for cell in row.cells) and not repeated:
            yield Record(f"{place}, line {row.line}", values)
