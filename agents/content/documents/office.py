"""Reads docx, pptx and xlsx files with anydoc."""

from collections.abc import Iterable, Iterator

import anydoc

from .. import sniffing
from . import blocks
from .office_package import FORMATS, Package
from .results import Reading, Refused


def read_office(body: bytes, kind: str, markdown: bool) -> Reading:
    package = Package(body, kind)
    try:
        document = anydoc.to_document(package.mended, FORMATS[kind])
        written = anydoc.to_markdown_bytes(package.mended, FORMATS[kind], ocr="reject") if markdown else ""
    except anydoc.ResourceLimitError as error:
        raise Refused("too_large_unpacked", str(error)) from None
    except anydoc.ConvertError as error:
        raise Refused("damaged", str(error)) from None
    text = _Text(document)
    lines = list(text.lines(document.blocks))
    for note in document.notes:
        lines.append(f"{text.marks[note.id]} " + "\n".join(text.lines(note.blocks)))
    known = set(lines)
    asides = [blocks.Block("paragraph", line) for line in dict.fromkeys(package.asides) if line not in known]
    heading = next((text.inline(each.content) for each in document.blocks[:3] if each.kind == "heading"), "")
    # A workbook's headings are the names of its sheets, and a title has the first row to itself.
    if kind == sniffing.XLSX and heading and lines[1:] and blocks.CELL_BREAK not in lines[1]:
        heading = lines[1]
    return Reading(
        text="\n".join([*lines, blocks.text_of(asides)]),
        markdown=f"{written.rstrip()}\n\n{blocks.markdown_of(asides)}" if markdown else "",
        heading=heading,
        title=package.properties.get("title", ""),
        author=package.properties.get("creator", ""),
        description=package.properties.get("description") or package.properties.get("subject", ""),
        date=package.properties.get("created") or package.properties.get("modified", ""),
        language=package.properties.get("language", ""),
    )


class _Text:
    def __init__(self, document: anydoc.Document) -> None:
        self.marks = {note.id: f"[{number}]" for number, note in enumerate(document.notes, 1)}

    def lines(self, parts: Iterable[anydoc.Block]) -> Iterator[str]:
        for block in parts:
            if content := block.content:
                if line := self.inline(content).strip():
                    yield line
            elif table := block.table:
                rows = (blocks.row_text(self._cell(slot.cell) for slot in row) for row in table.grid)
                yield from filter(None, rows)
            elif listed := block.list:
                yield from self._items(listed)
            elif block.text:
                yield block.text
            else:
                yield from self.lines(block.blocks or ())

    def inline(self, content: Iterable[anydoc.Inline] | None) -> str:
        return "".join([each.text or self._mark(each) for each in content or ()])

    def _mark(self, inline: anydoc.Inline) -> str:
        if inline.kind == "line_break":
            return "\n"
        if inline.kind == "checkbox":
            return "☑" if inline.checked else "☐"
        return self.marks.get(inline.note_id or "") or self.inline(inline.content)

    def _cell(self, cell: anydoc.Cell | None) -> str:
        return blocks.one_line("\n".join(self.lines(cell.blocks))) if cell else ""

    def _items(self, listed: anydoc.List) -> Iterator[str]:
        """Numbers stay, since the text may refer to them."""
        for number, item in enumerate(listed.items, listed.start):
            label = item.marker_label or _label(listed.marker, number)
            if text := "\n".join(self.lines(item.blocks)):
                yield f"{label} {text}".lstrip()


def _label(marker: str, number: int) -> str:
    if marker == "bullet":
        return ""
    label = str(number)
    if marker.endswith("alpha") and 0 < number <= 26:
        label = chr(ord("a") + number - 1)
    elif marker.endswith("roman") and 0 < number < 40:
        label = (
            "x" * (number // 10) + ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")[number % 10]
        )
    return f"{label.upper() if marker.startswith('upper') else label}."
