"""Lines to rows of cells (RFC 4180, with any separator). A row that cannot be read says why."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from .text import Line, Lines

SEPARATORS = ("\t", ",", ";", "|", "，", "、", "^", "~", "\x1f", " ")
SAMPLE_ROWS = 200
MAX_ROW_LINES = 2000
_SAMPLE_CHARACTERS = 4_000_000
_SAMPLE_LINES = 20_000
_COMMENT = re.compile(r"\s*(?:[#＃](?!N/A|REF!|VALUE!|NAME\?|DIV/0!)|//(?:\s|$)|```\w*\s*$)")
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]
    text: str  # as it stands in the file
    fault: str = ""
    links: Mapping[int, str] = MappingProxyType({})  # a spreadsheet's hyperlinks, by column


def is_comment(text: str) -> bool:
    return _COMMENT.match(text) is not None


def take_sample(lines: Lines, is_enough: Callable[[str], bool]) -> list[Line]:
    """The first lines. A quiet pipe ends the sample once some line satisfies `is_enough`."""
    sample: list[Line] = []
    rows = characters = 0
    has_enough = False
    for line in lines:
        if line is None:
            if has_enough:
                break
            continue
        sample.append(line)
        characters += len(line.text)
        if line.text.strip() and not is_comment(line.text):
            rows += 1
            has_enough = has_enough or is_enough(line.text)
        if rows >= SAMPLE_ROWS or characters > _SAMPLE_CHARACTERS or len(sample) >= _SAMPLE_LINES:
            break
    return sample


def take_declared_separator(sample: list[Line]) -> str:
    """Removes Excel's `sep=;` line, if the sample starts with one."""
    if sample and (match := _DECLARATION.fullmatch(sample[0].text)):
        del sample[0]
        return match[1]
    return ""


def usual_width(rows: Iterable[Row]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    return width, widths[width] / (widths.total() or 1)


def split_rows(lines: Iterable[Line | None], separator: str) -> Iterator[Row]:
    """Skips blank rows. With no separator, a line is one cell."""
    source = _reject_long_lines(lines)
    returned: deque[Line] = deque()

    def pull() -> Line | None:
        return returned.popleft() if returned else next(source, None)

    while line := pull():
        if not separator:
            row = Row(line.number, [line.text], line.text, line.fault)
        elif '"' not in line.text or is_comment(line.text):
            cells = line.text.split(None if separator == " " else separator)
            row = Row(line.number, cells, line.text, line.fault)
        else:
            row, unused = _quoted_row(line, pull, separator)
            returned.extendleft(reversed(unused))
        if row.fault or any(map(str.strip, row.cells)):
            yield row


def _reject_long_lines(lines: Iterable[Line | None]) -> Iterator[Line]:
    skipping = False
    for line in filter(None, lines):
        if not skipping:
            yield Line(line.number, line.text[:200], "the line is longer than 1 MiB") if line.more else line
        skipping = line.more


def _quoted_row(first: Line, pull: Callable[[], Line | None], separator: str) -> tuple[Row, list[Line]]:
    """The row that starts at `first`, and the lines to put back if its quote is never closed."""
    taken = [first]

    def feed() -> Iterator[str]:
        yield first.text + "\n"
        while len(taken) < MAX_ROW_LINES and (line := pull()):
            taken.append(line)
            yield line.text + "\n"

    try:
        cells = next(csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        pass
    else:
        fault = next((line.fault for line in taken if line.fault), "")
        return Row(first.number, cells, "\n".join(line.text for line in taken), fault), []
    try:
        cells = next(csv.reader([first.text + "\n"], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return Row(first.number, [], first.text, "a quoted cell is longer than 131,072 characters"), taken[1:]
    # Text after a closing quote, as in `"Best" shop`, does no harm; a quote left open has eaten the newline.
    fault = (
        'a quote is never closed: close it, or write it as ""' if cells[-1].endswith("\n") else first.fault
    )
    return Row(first.number, cells, first.text, fault), taken[1:]
