"""Tells a table of data from one that arranges a page, and lays its cells out on a grid."""

import re

from turbohtml import Element

Row = list[Element | None]  # None where a cell above or to the left spans the place

_BLOCKS_IN_CELL = ("pre", "table", "h1", "h2", "h3", "h4", "h5", "h6")
_LONG_CELL = 600  # characters, from which a cell of several paragraphs is a column of the page
_MAX_PLACES = 20  # on the grid for each cell, which keeps the output linear in the input


def holds_blocks(element: Element) -> bool:
    """Whether it has content that one line of Markdown cannot hold."""
    return next(element.iter_elements(_BLOCKS_IN_CELL), None) is not None


def data_rows(table: Element) -> list[Row]:
    """Empty for a table that is better read cell by cell, such as a warning beside its icon."""
    if table.attr("role") in ("presentation", "none"):
        return []
    groups = [
        [_children(row, "td", "th") for row in _children(group, "tr")]
        for group in (table, *_children(table, "thead", "tbody", "tfoot"))
    ]
    rows: list[Row] = [list(row) for group in groups for row in group if row]
    if len(rows) < 2:
        return []
    cells = [cell for row in rows for cell in row if cell]
    if not any(cell.tag == "th" for cell in cells) and (
        holds_blocks(table) or any(map(_is_column, cells)) or _has_side_menu(rows)
    ):
        return []
    if not any(sum(1 for cell in row if cell and any(cell.stripped_strings)) > 1 for row in rows):
        return []
    return _grid(groups, _MAX_PLACES * len(cells))


def has_header(rows: list[Row]) -> bool:
    cells = [cell for cell in rows[0] if cell and cell.text.strip()]
    return all(cell.tag == "th" or cell.matches("thead > tr > td") or _is_bold(cell) for cell in cells)


def _is_bold(cell: Element) -> bool:
    bold = cell.select_one("b, strong")
    return bold is not None and bold.text.strip() == cell.text.strip()


def _is_column(cell: Element) -> bool:
    return len(cell.text) > _LONG_CELL and len(cell.select("p, div, li, br")) > 2


def _has_side_menu(rows: list[Row]) -> bool:
    """Whether only one row has several cells, and opens with a column of links."""
    split = [row[0] for row in rows if len(row) > 1]
    if len(split) != 1 or (cell := split[0]) is None:
        return False
    links = cell.select("a[href]")
    return len(links) > 2 and 2 * sum(len(link.text) for link in links) > len("".join(cell.text.split()))


def _children(parent: Element, *tags: str) -> list[Element]:
    return [child for child in parent.children if type(child) is Element and child.tag in tags]


def _grid(groups: list[list[list[Element]]], max_places: int) -> list[Row]:
    """Has only the columns in which a cell starts, so a span's size costs nothing."""
    placed: list[dict[int, Element]] = []
    steps = 0
    for group in groups:
        spans: list[tuple[int, int, int]] = []  # first column, column after the last, row after the last
        for number, cells in enumerate(group):
            spans = sorted(span for span in spans if span[2] > number)
            if (steps := steps + len(spans)) > max_places:
                return []
            above, column, row = spans[::-1], 0, {}
            for cell in cells:
                while above and above[-1][0] <= column:
                    column = max(column, above.pop()[1])
                row[column] = cell
                end = column + (_span(cell, "colspan") or 1)
                spans.append((column, end, number + (_span(cell, "rowspan") or len(group))))
                column = end
            if row:
                placed.append(row)
    columns = sorted({column for row in placed for column in row})
    if len(columns) * len(placed) > max_places:
        return []
    return [[row.get(column) for column in columns] for row in placed]


def _span(cell: Element, attribute: str) -> int:
    digits = re.match(r"\s*([0-9]{1,6})", cell.attr(attribute) or "")
    return int(digits[1]) if digits else 1
