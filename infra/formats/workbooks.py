"""The sheets of an xlsx workbook as rows, with the targets of hyperlinks and HYPERLINK formulas.

Every use of openpyxl's private names is in this module. They are why its version has an upper bound.
"""

import re
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from typing import Any
from xml.parsers import expat

from openpyxl.formula.tokenizer import TokenizerError
from openpyxl.formula.translate import TranslatorError
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from ...schemas.errors import InputError
from .sources import Chunks
from .tables import Row
from .text import MAX_LINE_LENGTH
from .workbook_limits import MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES, MIB, CheckedArchive, OverLimit

_MAX_CELLS_IN_LINKED_RANGES = 100_000
# A row is a list with a place for each empty cell, so values far to the right cost much more than their XML.
_FREE_EMPTY_CELLS = 1_000_000
_EMPTY_CELLS_FOR_A_VALUE = 200
_TERM = r'"((?:[^"]|"")*)"|\$?([A-Z]{1,3})\$?(\d+)'
_FORMULA = re.compile(rf"=\s*HYPERLINK\(((?:\s*(?:{_TERM})\s*&?)+)[,;)]", re.IGNORECASE)
# openpyxl has no error type of its own for a damaged file.
_DAMAGE = (zipfile.BadZipFile, zlib.error, expat.ExpatError, SyntaxError, LookupError, ValueError, TypeError)


def read_sheets(chunks: Chunks, name: str) -> Iterator[tuple[str, Iterator[Row]]]:
    """Each sheet's title and rows. Raises InputError for a workbook that is damaged or over a limit."""
    # openpyxl warns of each style and extension that it would lose on saving.
    warnings.filterwarnings("ignore", module=r"openpyxl\.")
    # A zip file is read from its end, which a pipe does not allow.
    with tempfile.TemporaryFile() as file, _reading(name):
        for chunk in chunks:
            file.write(chunk)
            if file.tell() > MAX_UNPACKED_BYTES:
                raise OverLimit(f"it unpacks to more than {MAX_UNPACKED_BYTES // MIB:,} MiB")
        # load_workbook would read parts unchecked, and its sheets skip a row that is out of order.
        book = ExcelReader(file, read_only=True, keep_links=False)
        book.archive = CheckedArchive(file)
        book.read_manifest()
        book.read_strings()
        book.read_workbook()
        apply_stylesheet(book.archive, book.wb)
        sheets = {
            part.target: sheet.name
            for sheet, part in book.parser.find_sheets()
            if "chartsheet" not in part.Type
        }
        for path in sheets:
            book.archive.check(path)
        for path, title in sheets.items():
            yield title, _rows(book, path, name)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except OverLimit as error:
        raise InputError(f"{name} is too large a workbook: {error}. Save the table as CSV") from None
    except (*_DAMAGE, TokenizerError, TranslatorError, OSError, EOFError, RuntimeError) as error:
        raise InputError(
            f"{name} cannot be read as an xlsx workbook ({error}): save it as xlsx or CSV, or unzip it"
        ) from None


class _SheetParser(WorkSheetParser):  # type: ignore[misc]
    """Gives a cell's formula beside its saved value, where openpyxl gives one or the other."""

    reads_formulas = False

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        if element.find(FORMULA_TAG) is not None:
            cell["is_uncalculated"] = cell["value"] is None and cell["data_type"] != "str"
            cell["formula"] = self.parse_formula(element) if self.reads_formulas else None
        return cell


def _rows(book: Any, path: str, name: str) -> Iterator[Row]:
    with _reading(name), book.archive.open(path) as part:
        links = _hyperlinks(book.archive, path) if _mentions(book.archive, path, b"hyperlinks") else {}
        parser = _SheetParser(
            part,
            book.shared_strings,
            data_only=True,
            epoch=book.wb.epoch,
            date_formats=book.wb._date_formats,
            timedelta_formats=book.wb._timedelta_formats,
        )
        parser.reads_formulas = _mentions(book.archive, path, b"hyperlink(")

        def rows() -> Iterator[Row]:
            for number, cells in parser.parse():
                yield _row(number, cells, links.pop(number, {}))
            # A cell may have a hyperlink and nothing else, in a row that the file leaves out.
            yield from (_row(number, [], targets) for number, targets in sorted(links.items()))

        allowance = _FREE_EMPTY_CELLS
        for row in rows():
            empty = row.cells.count("")
            allowance += (len(row.cells) - empty + len(row.links)) * _EMPTY_CELLS_FOR_A_VALUE - empty
            if allowance < 0:
                raise OverLimit(
                    f"a sheet has more than {_EMPTY_CELLS_FOR_A_VALUE} empty cells for each value"
                )
            if row.fault or row.links or row.text.strip():
                yield row


def _row(number: int, parsed: list[dict[str, Any]], targets: dict[int, str]) -> Row:
    texts = {cell["column"] - 1: text for cell in parsed if (text := _text(cell["value"]))}
    if sum(map(len, texts.values())) > MAX_LINE_LENGTH:
        return Row(number, [""], "", "the row is longer than 1 MiB")
    for cell in parsed:
        if isinstance(formula := cell.get("formula"), str) and (target := _target(formula, texts, number)):
            targets[cell["column"] - 1] = target
    if not texts and not targets and any(cell.get("is_uncalculated") for cell in parsed):
        return Row(number, [""], "", "its formulas have no saved values: open the workbook and save it again")
    cells = [""] * (max([*texts, *targets], default=0) + 1)
    for column, text in texts.items():
        cells[column] = text
    return Row(number, cells, "\t".join(cells), links=targets)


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
            # A range of whole columns has no row numbers, and one of whole rows has no columns.
            left, top, right, bottom = left or 1, top or 1, right or MAX_COLUMNS, bottom or MAX_ROWS
            count += (abs(right - left) + 1) * (abs(bottom - top) + 1) - 1
            if count > _MAX_CELLS_IN_LINKED_RANGES:
                raise OverLimit(
                    f"a sheet's linked ranges cover more than {_MAX_CELLS_IN_LINKED_RANGES:,} cells"
                )
            for row in range(top, bottom + 1):
                links.setdefault(row, {}).update(dict.fromkeys(range(left - 1, right), target))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    with archive.open(path) as part:
        parser.ParseFile(part)
    return links


def _target(formula: str, texts: dict[int, str], number: int) -> str:
    """HYPERLINK's first argument, where it joins only text and cells of its own row."""
    if not (match := _FORMULA.match(formula)):
        return ""
    target = ""
    for literal, letters, row in re.findall(_TERM, match[1], re.IGNORECASE):
        if not letters:
            target += literal.replace('""', '"')
        elif int(row) == number and len(target) <= MAX_LINE_LENGTH:
            target += texts.get(column_index_from_string(letters) - 1, "")
        else:
            return ""
    return target
