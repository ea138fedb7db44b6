"""The sheets of an xlsx workbook as rows, with the targets of hyperlinks and HYPERLINK formulas."""

import re
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from itertools import repeat
from typing import IO, Any
from xml.parsers import expat

import openpyxl
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils.cell import column_index_from_string, range_boundaries

from ...schemas.errors import InputError
from .sources import Chunks
from .tables import Row

_MAX_LINKS = 2_000_000
_TERM = r'"((?:[^"]|"")*)"|\$?([A-Z]{1,3})\$?(\d+)'
_FORMULA = re.compile(rf"=\s*HYPERLINK\(((?:\s*(?:{_TERM})\s*&?)+)[,;)]", re.IGNORECASE)
# openpyxl has no error type of its own for a damaged file.
_DAMAGE = (zipfile.BadZipFile, zlib.error, expat.ExpatError, SyntaxError, LookupError, ValueError, TypeError)


def read_sheets(chunks: Chunks, name: str) -> Iterator[tuple[str, Iterator[Row]]]:
    """Each sheet's title and rows."""
    # openpyxl warns of each style and extension that it would lose on saving.
    warnings.filterwarnings("ignore", module=r"openpyxl\.")
    # A zip file is read from its end, which a pipe does not allow.
    with tempfile.TemporaryFile() as file, _reading(name):
        file.writelines(chunks)
        archive = zipfile.ZipFile(file)
        for sheet in _load(file, data_only=True).worksheets:
            yield sheet.title, _rows(file, archive, sheet, name)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError, EOFError, RuntimeError) as error:
        raise InputError(
            f"{name} cannot be read as an xlsx workbook ({error}): save it as xlsx or CSV, or unzip it"
        ) from None


def _load(file: IO[bytes], data_only: bool) -> Any:
    return openpyxl.load_workbook(file, read_only=True, data_only=data_only, keep_links=False)


def _values(sheet: Any) -> Any:
    sheet.reset_dimensions()  # some programs state a wrong size
    return sheet.iter_rows(values_only=True)


def _rows(file: IO[bytes], archive: zipfile.ZipFile, sheet: Any, name: str) -> Iterator[Row]:
    with _reading(name):
        path = sheet._worksheet_path
        links = _hyperlinks(archive, path) if _mentions(archive, path, b"hyperlinks") else {}
        has_formulas = _mentions(archive, path, b"hyperlink(")
        formulas = _values(_load(file, data_only=False)[sheet.title]) if has_formulas else repeat(())
        for number, (values, written) in enumerate(zip(_values(sheet), formulas, strict=False), 1):
            cells = [_text(value) for value in values]
            targets = links.pop(number, {})
            for column, formula in enumerate(written):
                if isinstance(formula, str) and (target := _target(formula, cells, number)):
                    targets[column] = target
            if targets or any(map(str.strip, cells)):
                cells += [""] * (max(targets, default=0) + 1 - len(cells))
                yield Row(number, cells, "\t".join(cells), links=targets)


def _text(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, float):
        return f"{value:.15g}"  # the digits that Excel keeps
    return "" if value is None else str(value)


def _mentions(archive: zipfile.ZipFile, path: str, word: bytes) -> bool:
    with archive.open(path) as part:
        window = b""
        while chunk := part.read(1 << 20):
            window = window[-len(word) :] + chunk.lower()
            if word in window:
                return True
    return False


def _hyperlinks(archive: zipfile.ZipFile, path: str) -> dict[int, dict[int, str]]:
    """Targets by row and column. They follow the cells in the file, and openpyxl's streaming omits them."""
    if get_rels_path(path) not in archive.namelist():
        return {}
    targets = {link.Id: link.Target for link in get_dependents(archive, get_rels_path(path))}
    links: dict[int, dict[int, str]] = {}
    count = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        if tag.rpartition(":")[2] != "hyperlink":
            return
        if target := next((targets.get(id) for key, id in attributes.items() if key.endswith(":id")), None):
            left, top, right, bottom = range_boundaries(attributes["ref"])
            count += (right - left + 1) * (bottom - top + 1)
            if count > _MAX_LINKS:
                raise ValueError(f"a sheet has more than {_MAX_LINKS:,} linked cells")
            for row in range(top, bottom + 1):
                links.setdefault(row, {}).update(dict.fromkeys(range(left - 1, right), target))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    with archive.open(path) as part:
        parser.ParseFile(part)
    return links


def _target(formula: str, cells: list[str], number: int) -> str:
    """HYPERLINK's first argument, where it joins only text and cells of its own row."""
    if not (match := _FORMULA.match(formula)):
        return ""
    target = ""
    for literal, letters, row in re.findall(_TERM, match[1], re.IGNORECASE):
        if not letters:
            target += literal.replace('""', '"')
        elif int(row) == number and (column := column_index_from_string(letters)) <= len(cells):
            target += cells[column - 1]
        else:
            return ""
    return target
