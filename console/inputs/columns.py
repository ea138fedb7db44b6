"""Finds a table's header, and the column that holds its URLs."""

import re
from collections.abc import Sequence

from ...infra.formats.tables import Row, is_comment, usual_width
from ...schemas.errors import InputError
from .cells import NameMatch, fold, has_scheme, has_url, is_url, name_match, redacted, trim, url_cell

_VALUE = re.compile(r"[-+]?\d[\d.,]*")


class NoUrlColumn(InputError):
    pass


def data_rows(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if has_url(row) and not is_comment(row.text)]


def find_header(rows: Sequence[Row], wanted: str | None) -> Row | None:
    """Titles may stand above it, even one with a URL or with the word URL in it."""
    data = data_rows(rows)
    width, _ = usual_width(data or rows)
    filled = {column for row in data for column, cell in enumerate(row.cells) if cell.strip()}
    urls = {column for row in data for column in range(len(row.cells)) if is_url(url_cell(row, column))}

    def score(row: Row) -> tuple[int, int] | None:
        names = {column: cell for column, cell in enumerate(row.cells) if cell.strip()}
        if not names or has_url(row._replace(links={})):
            return None
        cover = len(filled & names.keys()) if data else len(names)
        over_urls = [name for column, name in names.items() if column in urls or not data]
        labels = [name for name in over_urls if _could_be_label(name, is_alone=len(names) == 1)]
        best = max(map(name_match, labels), default=NameMatch.NONE)
        if wanted and any(fold(name) == fold(wanted) for name in names.values()):
            return cover, NameMatch.EXACT + 1
        if any(name_match(name) is NameMatch.EXACT for name in names.values()):
            best = NameMatch.EXACT
        if is_comment(row.text) and (len(row.cells) != width or width == 1 or best < NameMatch.USUAL):
            return None
        if has_url(row) or (data and row.line > data[0].line):
            return (cover, best) if best is NameMatch.EXACT and cover > 1 else None
        if best > NameMatch.NONE and (cover > 1 or len(filled) <= 1 or best is NameMatch.EXACT):
            return cover, best
        # A header that names no URL column must not look like a data row whose URL is missing or mistyped.
        is_wordy = not any(_VALUE.fullmatch(name.strip()) for name in names.values())
        is_mistyped = any(re.search(r"[/:]", name) for name in over_urls)
        return (cover, 0) if data and cover > 1 and over_urls and is_wordy and not is_mistyped else None

    header, best_score = None, (-1, -1)
    for row in rows:
        if len(data) > 2 and row.line > data[2].line:
            break
        if (found := score(row)) and found > best_score:
            header, best_score = row, found
    return header


def _could_be_label(text: str, is_alone: bool) -> bool:
    """A bad first line, such as `htp//shop/page` or `not a url`, must not pass for a header."""
    text = fold(text).rstrip(":")
    if is_alone:
        return not re.search(r"[/:.]", text) and len(re.findall(r"[^\W_]+", text)) <= 2
    return not re.search(r"//|\.\w+/", text)


def choose_column(names: Sequence[str], rows: Sequence[Row], wanted: str | None, place: str) -> int:
    """`names` is empty for a table with no header. Raises InputError rather than guess."""
    width = max([len(names), *(len(row.cells) for row in rows)])
    names = [*map(trim, names), *[""] * (width - len(names))]

    def listed(columns: Sequence[int]) -> str:
        return ", ".join(
            repr(redacted(names[n])[:60]) if names[n] else f"column {n + 1}" for n in columns[:30]
        )

    if wanted is not None:
        for key in (str, fold):
            if key(wanted) in (keys := [key(name) for name in names]):
                return keys.index(key(wanted))
        if wanted.isdecimal() and 1 <= int(wanted) <= width:
            return int(wanted) - 1
        raise NoUrlColumn(f"{place} has no column {wanted!r}: give --column one of {listed(range(width))}")
    scores = {}
    for column, name in enumerate(names):
        cells = [cell for row in rows if (cell := url_cell(row, column)).strip()]
        urls = [cell for cell in cells if is_url(cell)]
        named = name_match(name)
        if urls or named is NameMatch.EXACT:
            is_common = len(urls) * (4 if named is NameMatch.USUAL else 2) >= len(cells)
            is_likely = named is NameMatch.EXACT or is_common
            scores[column] = (is_likely, named, named is not NameMatch.USUAL and any(map(has_scheme, urls)))
    scores = scores or {
        n: (False, NameMatch.USUAL, False) for n in range(width) if name_match(names[n]) is NameMatch.USUAL
    }
    best = [column for column, score in scores.items() if score == max(scores.values())]
    if not best:
        raise NoUrlColumn(
            f"{place} has no column of URLs among {listed(range(width))}: name it with --column"
        )
    if len(best) > 1:
        raise InputError(f"{place} has several columns of URLs ({listed(best)}): choose one with --column")
    return best[0]
