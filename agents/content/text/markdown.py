"""A page's chosen content as GitHub Flavored Markdown.

HTML nests in ways that Markdown cannot: a link round a heading, code in a table's cell. So the content is first
copied into a tree of only those shapes that Markdown has, which turbohtml's converter then writes and escapes.
"""

import re
from itertools import pairwise
from urllib.parse import urljoin, urlsplit

from turbohtml import Element, Markdown, Text

from ..main.blocks import HEADINGS, NEVER_TEXT
from .code_blocks import code_language
from .markdown_lines import CODE, DELIMITERS, Line, Marks
from .markdown_tables import Row, data_rows, has_header, holds_blocks

_OPTIONS = Markdown(
    tables=Markdown.Tables(cell_blocks="text"),
    converters={
        **dict.fromkeys(DELIMITERS, lambda element, text: text.join([DELIMITERS[element.tag]] * 2)),
        # Within an item, the converter leaves out the blank line that parts a table from a quote or a list.
        "section": lambda _, table: f"\n{table}",
    },
)
_BLOCKS = frozenset(
    {"address", "article", "aside", "body", "caption", "center", "dd", "details", "dialog", "div", "dl", "dt"}
    | {"fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "legend", "main", "nav", "p"}
    | {"search", "section", "summary", "tbody", "td", "tfoot", "th", "thead", "tr"}
)
_PREFORMATTED = frozenset({"pre", "xmp", "listing", "plaintext"})
_LISTS = frozenset({"ul", "ol", "menu"})
_STRUCTURES = HEADINGS | _PREFORMATTED | _LISTS | {"li", "blockquote", "table", "hr"}
_MARKS = {"b": "strong", "strong": "strong", "i": "em", "em": "em", "s": "del", "del": "del", "strike": "del"}
_MARKS |= dict.fromkeys(("code", "kbd", "samp", "tt"), "code")
_IMAGE_SOURCES = ("data-src", "data-lazy-src", "data-original", "src", "data-srcset", "srcset")
_SCHEMES = ("", "http", "https", "ftp", "mailto", "tel")
_URL_ESCAPES = {ord(sign): f"%{ord(sign):02X}" for sign in " <>|`"}
_MAX_URL = 2048
_MAX_NESTING = 16  # of quotes, lists and items, since each indents every line and some parsers stop at 20
_MAX_DEPTH = 60  # of lists, quotes and tables, since each takes several frames of the stack
_MAX_HEADING = 300  # characters, beyond which a heading is taken to lack its end tag


def markdown_of(subtree: Element, base_url: str) -> str:
    """Takes a cleaned tree and leaves it unchanged. Links stay relative if `base_url` is empty."""
    copy = _Copy(base_url)
    copy.children(subtree, ())
    copy.end_line()
    return copy.root.to_markdown(_OPTIONS)


class _Copy:
    """One walk in document order. The parser limits the depth of its recursion."""

    def __init__(self, base_url: str) -> None:
        self.root = Element("div")
        self._base_url = base_url
        self._containers = [self.root]  # the open quotes, lists and items, outermost first
        self._list: Element | None = None  # which takes the next item
        self._number = 1  # of the next item
        self._last_items: dict[Element, tuple[Element, int]] = {}  # of each list, with its number
        self._line: Line | None = None
        self._line_tag = "p"
        self._one_line = False  # within a heading or a cell
        self._breaks = 0
        self._depth = 0

    def children(self, element: Element, marks: Marks) -> None:
        for child in element.children:
            if type(child) is Text:
                if self._line is not None or child.data.strip():
                    self._write(child.data, marks)
            elif type(child) is Element and (tag := child.tag) not in NEVER_TEXT:
                if tag == "br":
                    self._breaks += 1
                elif tag == "img":
                    self._image(child, marks)
                elif tag not in _BLOCKS and tag not in _STRUCTURES:
                    self.children(child, self._marked(child, marks))
                else:
                    self.end_line()
                    if (
                        tag in _BLOCKS
                        or self._one_line
                        or (self._depth > _MAX_DEPTH and tag not in _PREFORMATTED)
                    ):
                        self.children(child, marks)
                    else:
                        self._depth += 1
                        self._structure(child, marks)
                        self._depth -= 1
                    self.end_line()

    def end_line(self) -> None:
        if self._one_line:
            self._breaks += 1
        elif self._line is not None:
            self._line.finish()
            self._line = None

    def _write(self, content: str | Element, marks: Marks) -> None:
        if self._breaks and isinstance(content, str) and not content.strip():
            return
        if self._breaks > 1 and not self._one_line:
            self.end_line()
        if self._line is None:
            self._line = Line(self._add(Element(self._line_tag)))
            self._line_tag = "p"
            content = _unindented(content)
        elif self._breaks:
            self._line.part(marks, hard=not self._one_line)
            content = _unindented(content)
        self._breaks = 0
        self._line.write(content, marks)

    def _add(self, block: Element) -> Element:
        """A container joins the tree with its first block, so that none is empty."""
        for outer, inner in pairwise(self._containers):
            if inner.parent is None:
                outer.append(inner)
        self._containers[-1].append(block)
        return block

    def _marked(self, element: Element, marks: Marks) -> Marks:
        if element.tag == "a":
            target = _target(element.attr("href") or "", self._base_url)
            return (*(mark for mark in marks if mark[0] != "a"), ("a", target)) if target else marks
        tag = _MARKS.get(element.tag)
        return marks if tag is None or (tag, "") in marks or CODE in marks else (*marks, (tag, ""))

    def _image(self, image: Element, marks: Marks) -> None:
        if not (alt := " ".join((image.attr("alt") or "").split())):
            return
        sources = (
            value.split()[0].rstrip(",") if name.endswith("srcset") else value
            for name in _IMAGE_SOURCES
            if (value := (image.attr(name) or "").strip())
        )
        source = next(filter(None, (_target(each, self._base_url) for each in sources)), "")
        self._write(
            Element("img", {"src": source, "alt": alt}), tuple(mark for mark in marks if mark != CODE)
        )

    def _structure(self, element: Element, marks: Marks) -> None:
        tag = element.tag
        if tag in HEADINGS:
            self._line_tag = tag
            self._one_line = not holds_blocks(element) and len(" ".join(element.text.split())) <= _MAX_HEADING
            self.children(element, marks)
            self._line_tag, self._one_line = "p", False
        elif tag in _PREFORMATTED:
            if (code := element.text).strip():
                code = code[code.rfind("\n", 0, len(code) - len(code.lstrip())) + 1 :].rstrip("\n")
                self._add(Element("pre", {"class": f"language-{code_language(element)}"}, [Text(code)]))
        elif tag == "table":
            self._table(element, marks)
        elif tag == "hr":
            if len(self._containers) == 1 and self.root.select_one("*") is not None:
                self._add(Element("hr"))
        elif tag == "li":
            self._item(element, marks)
        elif tag in _LISTS:
            outer = self._list, self._number
            self._list, self._number = Element("ol" if tag == "ol" else "ul"), _number(element, "start", 1)
            self._within(self._last_item(outer[0]), element, marks)
            self._list, self._number = outer
        else:
            self._within([Element("blockquote")], element, marks)

    def _item(self, item: Element, marks: Marks) -> None:
        """A list starts anew after anything between its items, and where its numbers skip."""
        holder, number = self._list or Element("ul"), _number(item, "value", self._number)
        if holder.parent is not None:
            skips = holder.tag == "ol" and self._last_items[holder][1] + 1 != number
            if skips or holder.next_sibling is not None or holder.parent != self._containers[-1]:
                holder = Element(holder.tag)
        if holder.parent is None and holder.tag == "ol":
            holder.attrs["start"] = str(number)
        self._list = None
        copy = Element("li")
        self._within([holder, copy], item, marks)
        if copy.parent is not None:
            self._last_items[holder] = copy, number
        self._list, self._number = holder, number + 1

    def _last_item(self, holder: Element | None) -> list[Element]:
        """A list that is written between two items belongs to the one before it."""
        if holder is None or holder.parent != self._containers[-1] or holder.next_sibling is not None:
            return []
        return [holder, self._last_items[holder][0]]

    def _within(self, containers: list[Element], element: Element, marks: Marks) -> None:
        outer = self._containers
        if len(outer) <= _MAX_NESTING:
            self._containers = outer + containers
        self.children(element, marks)
        self._containers = outer

    def _table(self, table: Element, marks: Marks) -> None:
        if not (rows := data_rows(table)):
            self.children(table, marks)
            return
        written = False
        for part in table.children:
            if type(part) is Element and part.tag == "caption":
                self.children(part, marks)
                self.end_line()
            elif type(part) is Element and part.tag in ("thead", "tbody", "tfoot", "tr") and not written:
                self._rows(rows, marks)
                written = True

    def _rows(self, rows: list[Row], marks: Marks) -> None:
        """A row with code or a heading in it is written as blocks, and the table goes on after it."""
        copy = None
        for row in rows:
            if any(cell and holds_blocks(cell) for cell in row):
                copy = None
                for cell in filter(None, row):
                    self.children(cell, marks)
                    self.end_line()
                continue
            if copy is None:
                copy = self._add(Element("table"))
                if copy.matches("li > :is(blockquote, ul, ol) + table"):
                    copy.wrap(Element("section"))
                if row is not rows[0] or not has_header(rows):
                    self._row(copy, [None] * len(row), marks)
            self._row(copy, row, marks)

    def _row(self, table: Element, row: Row, marks: Marks) -> None:
        table.append(copy := Element("tr"))
        for cell in row:
            copy.append(written := Element("td"))
            if cell is not None:
                self._line, self._one_line, self._breaks = Line(written), True, 0
                self.children(cell, marks)
                self._one_line = False
                self.end_line()


def _unindented(content: str | Element) -> str | Element:
    """Japanese and Chinese paragraphs open with a wide space, which the converter would write as `&#12288;`."""
    return content.lstrip() if isinstance(content, str) else content


def _number(element: Element, attribute: str, default: int) -> int:
    value = element.attr(attribute) or ""
    return int(value) if re.fullmatch(r"[0-9]{1,8}", value) else default


def _target(reference: str, base_url: str) -> str:
    """The URL without its credentials, or nothing if a reader could not follow it."""
    reference = re.sub(r"[\x00-\x1f]", "", reference).strip()
    if not reference or len(reference) > _MAX_URL:
        return ""
    # A browser takes any run of slashes and backslashes for the two before a host.
    reference = re.sub(r"(?i)^(https?:|ftp:)?[/\\]{2,}", r"\1//", reference)
    try:
        url = urljoin(base_url, reference)
        parts = urlsplit(url)
    except ValueError:
        return ""
    if parts.scheme not in _SCHEMES or (parts.scheme in ("http", "https", "ftp") and not parts.netloc):
        return ""
    if "@" in parts.netloc:
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return url.translate(_URL_ESCAPES)
