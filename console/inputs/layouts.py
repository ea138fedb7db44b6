"""Tells a table from a plain list. URLs may hold commas, semicolons and pipes, so cutting needs evidence."""

import re

from ...infra.files.tables import SEPARATORS, Row, is_comment, split_rows, usual_width
from ...infra.files.text import Line
from .cells import Naming, fold, has_url, is_url, naming
from .columns import data_rows, find_header

_URL_START = re.compile(r"https?://|www\.", re.IGNORECASE)
_HOST_ALONE = re.compile(r"(?:https?://)?[^/?#]+", re.IGNORECASE)
_URL_TAIL = re.compile(r"[=&?%]|[a-z]/|/[a-z]|\.(?:html?|php|aspx?|jpe?g|png)$", re.IGNORECASE)
_PROSE_MARKS = " 、，~^"


def choose_separator(sample: list[Line], wanted: str | None, named_as_table: bool) -> str:
    """Empty for a plain list. `named_as_table` settles only what the content leaves open."""
    merits = {}
    for separator in SEPARATORS:
        if any(separator in line.text for line in sample):
            rows = list(split_rows(sample, separator))
            if merit := _merit(rows, separator, wanted, named_as_table):
                merits[separator] = (separator != " ", *merit)
    return max(merits, key=merits.__getitem__, default="")


def _merit(
    rows: list[Row], separator: str, wanted: str | None, named_as_table: bool
) -> tuple[int, bool, float] | None:
    data = data_rows(rows)
    width, share = usual_width(data or (row for row in rows if not is_comment(row.text)))
    header = find_header(rows, wanted)
    is_tab = separator == "\t"
    if header and len(header.cells) > 1:
        is_named = any(
            naming(name) >= Naming.USUAL or fold(name) == fold(wanted or "?") for name in header.cells
        )
        if separator in _PROSE_MARKS:
            if is_named and data and len(header.cells) == width and share >= 0.8:
                return 2, is_tab, share
        elif is_named or width > 1:
            return 2 + is_named, width > 1, share
    if header and len(header.cells) == 1 and naming(header.cells[0]) is Naming.EXACT and not is_tab:
        return None
    if not data:
        return (0, is_tab, share) if width > 1 and share == 1 and len(rows) > 2 and separator != " " else None
    cut = [row for row in data if len(row.cells) > 1]
    if is_tab:
        is_table = any(sum(bool(cell.strip()) for cell in row.cells) > 1 for row in cut)  # not just indented
        return (1, True, share) if is_table else None
    if len(cut) < 0.8 * len(data) or (separator in _PROSE_MARKS and share < 0.8):
        return None
    if separator == " " and any(cell.startswith("#") for row in cut for cell in row.cells):
        return None
    is_regular = share >= 0.8 and all(map(_ends_well, cut)) and not all("?" in row.cells[0] for row in cut)
    is_meant = (wanted or "").isdecimal() or (named_as_table and is_regular)
    if any(_cannot_be_one_url(row, separator) for row in cut) or (is_meant and separator not in _PROSE_MARKS):
        return 1, False, share
    return None


def _cannot_be_one_url(row: Row, separator: str) -> bool:
    first, *rest = row.cells
    if separator in _PROSE_MARKS:
        return has_url(row) and (not is_url(first) or bool(_HOST_ALONE.fullmatch(first)))
    return (
        not is_url(first)
        or row.text.lstrip().startswith('"')
        or bool(_HOST_ALONE.fullmatch(first))
        or not rest[-1].strip()
        or bool(re.search(r'[\s"]', row.text.strip()[len(first.strip()) :].partition(" #")[0]))
        or ("=" not in first and bool(_URL_START.match(rest[0])))
    )


def _ends_well(row: Row) -> bool:
    """Whether the cells after the first look like values rather than the rest of a URL."""
    return "/@" not in row.cells[0] and not any(
        _URL_TAIL.search(cell) for cell in row.cells[1:] if not is_url(cell)
    )
