"""Finds a table in a PDF's lines: several in a row whose wide gaps fall in the same places."""

import re
from bisect import bisect_right
from itertools import pairwise

from .pdf_lines import Line

Rows = list[list[list[str]]]  # each cell is a list of its lines
Columns = list[tuple[float, float]]

_MARKER = re.compile(r"[•◦▪▫■□●○◆‣⁃・∙*–-]|\d{1,3}[.)]|\(\w{1,3}\)|\[\w{1,6}\]|[a-z][.)]")
_MOST_WRAPPED = 8  # lines of one cell


def table_at(lines: list[Line], at: int) -> tuple[Rows, int] | None:
    """The table that begins at a line, and the index of the line after it."""
    first = lines[at]
    if len(first.cells) < 2 or (len(first.cells) == 2 and _MARKER.fullmatch(first.cells[0].text)):
        return None
    columns, stop, full_rows = _with([], first), at + 1, 1
    for index in range(at + 1, len(lines)):
        above, line = lines[index - 1], lines[index]
        if line.direction != first.direction or abs(line.size - first.size) > 0.2 * first.size:
            break
        if abs(above.height - line.height) > 3.5 * line.size or index - stop > _MOST_WRAPPED:
            break
        if _bridges(columns, line) or len(_with(columns, line)) < 2:
            break
        columns = _with(columns, line)
        full_rows += len(line.cells) > 1
        # A lone cell in the first column, or one that is set apart, may as well be the text after the table.
        if len(line.cells) > 1 or (
            stop == index and line.start >= columns[1][0] and not _is_apart(above, line)
        ):
            stop = index + 1
    if full_rows < 2:
        return None
    columns = []
    for line in lines[at:stop]:
        columns = _with(columns, line)
    return _rows(lines[at:stop], columns), stop


def _is_apart(above: Line, line: Line) -> bool:
    return above.height - line.height > 1.6 * line.size


def _bridges(columns: Columns, line: Line) -> bool:
    return any(
        sum(start < cell.end and cell.start < end for start, end in columns) > 1 for cell in line.cells
    )


def _with(columns: Columns, line: Line) -> Columns:
    merged: Columns = []
    for start, end in sorted([*columns, *((cell.start, cell.end) for cell in line.cells)]):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _rows(lines: list[Line], columns: Columns) -> Rows:
    """A file draws a row's cells from left to right, each with all its lines, so a step to the left begins a row."""
    starts = [start for start, _ in columns]
    rows: Rows = []
    last = len(columns)
    for above, line in pairwise([lines[0], *lines]):
        for cell in line.cells:
            column = bisect_right(starts, cell.start) - 1
            if column < last or (column == last and cell is line.cells[0] and _is_apart(above, line)):
                rows.append([[] for _ in columns])
            rows[-1][column].append(cell.text)
            last = column
    return rows
