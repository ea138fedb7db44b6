"""Tells a table from a plain list. URLs may hold commas, semicolons and pipes, so cutting needs evidence."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ...infra.formats.tables import SEPARATORS, Row, is_comment, split_rows, usual_width
from ...infra.formats.text import Line
from .cells import NameMatch, fold, has_url, is_url, name_match
from .columns import data_rows, find_header

_URL_START = re.compile(r"https?://|www\.", re.IGNORECASE)
_HOST_ALONE = re.compile(r"(?:https?://)?(?:[^/?#]*@)?(?:[^/?#:]+|\[[^/]*\])(?::\d+)?", re.IGNORECASE)
_URL_TAIL = re.compile(r"^[_+]\D|[=&?]|%\w|[a-z]/|/[a-z]|\.(?:html?|php|aspx?|jpe?g|png)$", re.IGNORECASE)
_NO_VALUE = re.compile(r"#?n/a|#[\w/]+[!?]", re.IGNORECASE)
_COORDINATES = re.compile(r"/@|\d\.\d+,-?\d+\.\d")
_PROSE_MARKS = " 、，~^"


class Layout(NamedTuple):
    separator: str  # empty for a plain list
    is_guess: bool = False  # each line could also be one URL, and neither a name nor an option says which


def choose_layout(sample: list[Line], wanted: str | None, name: str) -> Layout:
    """The file's name settles only what the content leaves open."""
    name = name.lower().removesuffix(".gz")
    if name.endswith((".csv", ".tsv")):
        return Layout(_separator(sample, wanted, _fits_a_named_table))
    if (certain := _separator(sample, wanted, lambda _: False)) or name.endswith(".txt"):
        return Layout(certain)
    likely = _separator(sample, wanted, _looks_like_a_table)
    return Layout(likely, is_guess=bool(likely))


def _fits_a_named_table(rows: list[Row]) -> bool:
    return sum(map(_ends_in_values, rows)) > len(rows) / 2


def _looks_like_a_table(rows: list[Row]) -> bool:
    """One URL with a comma in it is no evidence of a column."""
    return len(rows) > 1 and all(map(_ends_in_values, rows))


def _separator(sample: list[Line], wanted: str | None, is_table: Callable[[list[Row]], bool]) -> str:
    """`is_table` judges rows of one shape, each of which could also be one URL."""
    scores = {}
    for separator in SEPARATORS:
        if any(separator in line.text for line in sample):
            rows = list(split_rows(sample, separator))
            if score := _score(rows, separator, wanted, is_table):
                scores[separator] = (separator != " ", *score)
    return max(scores, key=scores.__getitem__, default="")


def _score(
    rows: list[Row], separator: str, wanted: str | None, is_table: Callable[[list[Row]], bool]
) -> tuple[int, bool, float] | None:
    data = data_rows(rows)
    width, share = usual_width(data or (row for row in rows if not is_comment(row.text)))
    header = find_header(rows, wanted)
    is_tab = separator == "\t"
    if header and len(header.cells) > 1:
        is_named = any(
            name_match(name) >= NameMatch.USUAL or fold(name) == fold(wanted or "?") for name in header.cells
        )
        if separator in _PROSE_MARKS:
            if is_named and data and len(header.cells) == width and share >= 0.8:
                return 2, is_tab, share
        elif is_named or width > 1:
            return 2 + is_named, width > 1, share
    if header and len(header.cells) == 1 and name_match(header.cells[0]) is NameMatch.EXACT and not is_tab:
        return None
    if not data:
        return (0, is_tab, share) if width > 1 and share == 1 and len(rows) > 2 and separator != " " else None
    cut = [row for row in data if len(row.cells) > 1]
    if is_tab:
        has_cells = any(sum(bool(cell.strip()) for cell in row.cells) > 1 for row in cut)  # not just indented
        return (1, True, share) if has_cells else None
    if len(cut) < 0.8 * len(data) or (separator in _PROSE_MARKS and share < 0.8):
        return None
    if separator == " " and any(cell.startswith("#") for row in cut for cell in row.cells):
        return None
    is_regular = share >= 0.8 and not all("?" in row.cells[0] for row in cut)
    is_meant = (wanted or "").isdecimal() or (is_regular and is_table(cut))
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


def _ends_in_values(row: Row) -> bool:
    """Whether the cells after the first look like values rather than the rest of a URL."""
    return not _COORDINATES.search(",".join(row.cells[:2])) and not any(
        _URL_TAIL.search(cell) for cell in row.cells[1:] if not is_url(cell) and not _NO_VALUE.fullmatch(cell)
    )
