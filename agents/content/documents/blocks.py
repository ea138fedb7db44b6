"""Headings, paragraphs, list items, code and tables, written as text and as Markdown."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

# The scripts that put no spaces between words, with their punctuation. Korean is not among them.
UNSPACED = "\u2e80-\u2fdf\u3001-\u30ff\u31f0-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff"
CELL_BREAK = " | "

_WRAPPED = re.compile(f"(?<=[{UNSPACED}])\n(?=[{UNSPACED}])")
_MARKUP = re.compile(r"[\\`*\[\]<~|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_OPENS_BLOCK = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[#>+=-]))")
_NUMBERED = re.compile(r"(\d{1,9}[.)]) +")


class Block(Struct):
    kind: Literal["heading", "paragraph", "item", "code", "table"]
    text: str = ""
    level: int = 0  # a heading's from 1, and an item's depth from 0
    rows: list[list[str]] = []


def text_of(blocks: Iterable[Block]) -> str:
    return "\n".join(block.text or "\n".join(map(row_text, block.rows)) for block in blocks)


def row_text(cells: Iterable[str]) -> str:
    """Empty cells hold their columns, except at the row's end."""
    filled = list(cells)
    while filled and not filled[-1]:
        filled.pop()
    return CELL_BREAK.join(filled).strip()


def one_line(text: str) -> str:
    """A line break becomes a space, or nothing within Japanese or Chinese."""
    return _WRAPPED.sub("", text).replace("\n", " ").replace("\t", " ") if not text.isprintable() else text


def markdown_of(blocks: Sequence[Block]) -> str:
    parts = []
    for at, block in enumerate(blocks):
        parts.append("\n" if at and blocks[at - 1].kind == block.kind == "item" else "\n\n")
        parts.append(_written(block))
    return "".join(parts[1:])


def escaped(text: str) -> str:
    """One line of text, such that Markdown shows it as it is."""
    return _OPENS_BLOCK.sub(r"\1\\", _escaped_inline(text.strip()))


def _escaped_inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _written(block: Block) -> str:
    if block.kind == "heading":
        return f"{'#' * min(block.level, 6)} " + re.sub("#$", r"\\#", _escaped_inline(block.text))
    if block.kind == "item":
        number = _NUMBERED.match(block.text)
        marker, text = (number[1], block.text[number.end() :]) if number else ("-", block.text)
        return f"{'    ' * block.level}{marker} {escaped(text)}"
    if block.kind == "code":
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
        return f"{fence}\n{block.text}\n{fence}"
    if block.kind == "table":
        head, *rows = [list(map(_escaped_inline, row)) for row in block.rows]
        return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])
    return escaped(block.text)
