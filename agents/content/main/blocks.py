"""A page's text as a flat list of blocks, and the elements that hold them. It takes one walk."""

import re

from turbohtml import Element, Text

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BLOCK_TAGS = HEADINGS | frozenset(
    {"address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog"}
    | {"div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr"}
    | {"legend", "li", "main", "menu", "nav", "ol", "p", "pre", "search", "section", "summary", "table"}
    | {"tbody", "td", "tfoot", "th", "thead", "tr", "ul", "xmp", "listing", "plaintext"}
)
NEVER_TEXT = frozenset(
    {"script", "style", "template", "svg", "iframe", "noembed", "noframes", "select", "datalist", "textarea"}
    | {"video", "audio", "object", "canvas", "title", "rt", "rp"}
)
_EMPTY_TAGS = NEVER_TEXT | {"img", "input", "picture", "source", "meta", "link", "wbr"}
_PREFORMATTED = frozenset({"pre", "xmp", "listing", "plaintext"})
_NOT_IN_DATA = HEADINGS | _PREFORMATTED | {"table", "form"}
_HIDDEN = re.compile(r"display: ?none|visibility: ?hidden", re.IGNORECASE)
_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-?reader", re.IGNORECASE)
_LONG_HIDDEN = (
    200  # characters, from which hidden text within a line may be the rest of it, behind "read more"
)
_SHORT_ROW = 600  # bytes, up to which a row is data even if its cells have several lines
_PLAIN, _LINK, _CONTROL = range(3)


class Box:
    """An element, which holds the blocks from `start` up to `end`. `names` are its class, id and roles."""

    __slots__ = ("element", "end", "hidden", "names", "start", "tag")

    def __init__(self, element: Element, tag: str, names: str, hidden: bool, start: int) -> None:
        self.element = element
        self.tag = tag
        self.names = names
        self.hidden = hidden
        self.start = self.end = start


class Block:
    """A paragraph, a line, a table's row or a piece of code.

    `size` counts bytes of UTF-8, by which a sentence is about as long in any script. `linked` and `controls` count
    those of them in links and in buttons or labels. `names` is the class of the inline element that it opens with.
    """

    __slots__ = ("box", "controls", "linked", "names", "nodes", "size", "text")

    def __init__(
        self, text: str, box: Box, nodes: list[Text], linked: int, controls: int, names: str
    ) -> None:
        self.text = text
        self.size = len(text) if text.isascii() else len(text.encode(errors="replace"))
        self.box = box
        self.nodes = nodes
        self.linked = linked
        self.controls = controls
        self.names = names

    @property
    def element(self) -> Element:
        return self.box.element

    @property
    def tag(self) -> str:
        return self.box.tag


class Outline:
    """Boxes come inner first, and only those with text. The parser limits the depth of the walk's recursion."""

    def __init__(self, body: Element) -> None:
        self.body = body
        self.blocks: list[Block] = []
        self.boxes: list[Box] = []
        self.unshown: list[Element] = []  # hidden parts of lines, which are in no block
        self._nodes: list[Text] = []
        self._sizes = [0, 0, 0]
        self._names = ""
        box = Box(body, "body", "", False, 0)
        self._read(body, box, _PLAIN)
        self._close(box)

    def _read(self, element: Element, box: Box, mode: int) -> None:
        last = ""  # the tag of the inline element just before
        for child in element.children:
            if type(child) is Text:
                last = ""
                if self._nodes or not child.data.isspace():
                    self._nodes.append(child)
                    if mode:
                        self._sizes[mode] += len(" ".join(child.data.split()).encode(errors="replace"))
                continue
            if type(child) is not Element or (tag := child.tag) in _EMPTY_TAGS:
                continue
            if tag == "br":
                if self._nodes:
                    self._end_block(box)
                continue
            attribute = child.attr
            names, style = attribute("class") or "", attribute("style")
            hidden = attribute("hidden") is not None or bool(style and _HIDDEN.search(style))
            if tag not in _BLOCK_TAGS:
                unshown = hidden or tag == "noscript" or (names and _FOR_SCREEN_READERS.search(names))
                if not unshown:
                    before, start = len(self._nodes), len(self.blocks)
                    if names and not before:
                        self._names = names
                    if tag == "a":
                        self._read(child, box, mode if attribute("href") is None else _LINK)
                    else:
                        self._read(child, box, _CONTROL if tag in ("button", "label") else mode)
                    if len(self.blocks) > start:
                        self._add_wrapper(Box(child, tag, names, False, start + bool(before)))
                    elif last and 0 < before < len(self._nodes) and box.tag != "dt":
                        _part_words(self._nodes[before - 1], self._nodes[before], last == tag == "a")
                    last = tag
                    continue
                if len(child.text.strip()) < _LONG_HIDDEN:
                    self.unshown.append(child)
                    continue
            if self._nodes:
                self._end_block(box)
            for name in ("id", "role", "itemprop"):
                if value := attribute(name):
                    names = f"{names} {value}"
            inner = Box(child, tag, names, hidden, len(self.blocks))
            if tag in _PREFORMATTED:
                self._read_code(inner)
            else:
                self._read(child, inner, mode)
            self._close(inner)

    def _add_wrapper(self, box: Box) -> None:
        """Custom elements, links and spans wrap whole parts too."""
        box.end = len(self.blocks)
        if box.end > box.start and not self._nodes:
            self.boxes.append(box)

    def _read_code(self, box: Box) -> None:
        box.element.remove("button, script, style")
        for line_break in box.element.select("br"):
            line_break.replace_with(Text("\n"))
        if text := box.element.text.strip("\n").rstrip():
            self.blocks.append(Block(text, box, [], 0, 0, ""))

    def _close(self, box: Box) -> None:
        if self._nodes:
            self._end_block(box)
        self._names = ""
        if len(self.blocks) > box.start:
            if box.tag == "tr":
                self._join_cells(box)
            box.end = len(self.blocks)
            self.boxes.append(box)

    def _end_block(self, box: Box) -> None:
        nodes, sizes = self._nodes, self._sizes
        words = (nodes[0].data if len(nodes) == 1 else "".join([node.data for node in nodes])).split()
        if words:
            self.blocks.append(Block(" ".join(words), box, nodes, sizes[_LINK], sizes[_CONTROL], self._names))
        self._nodes, self._names = [], ""
        sizes[_LINK] = sizes[_CONTROL] = 0

    def _join_cells(self, row: Box) -> None:
        """A row of data becomes one block. A row that arranges a page keeps the blocks of its cells."""
        first = len(self.boxes)
        while first and self.boxes[first - 1].start >= row.start:
            first -= 1
            inner = self.boxes[first]
            if inner.hidden or inner.end - inner.start > 3 or inner.tag in _NOT_IN_DATA:
                return
        blocks = self.blocks[row.start :]
        cells = [
            blocks[box.start - row.start : box.end - row.start]
            for box in self.boxes[first:]
            if box.tag in ("td", "th")
        ]
        if len(cells) < 2 or sum(map(len, cells)) != len(blocks):
            return
        if len(blocks) > len(cells) and sum(block.size for block in blocks) > _SHORT_ROW:
            return
        texts = iter(" ".join(block.text for block in cell) for cell in cells)
        filled = {box.element for box in self.boxes[first:]}
        columns = [
            each for each in row.element.children if type(each) is Element and each.tag in ("td", "th")
        ]
        text = " | ".join(next(texts) if column in filled else "" for column in columns)
        nodes = [node for block in blocks for node in block.nodes]
        linked, controls = sum(block.linked for block in blocks), sum(block.controls for block in blocks)
        self.blocks[row.start :] = [Block(f"| {text} |", row, nodes, linked, controls, "")]
        self.blocks[-1].size -= 3 * len(columns) + 1
        del self.boxes[first:]


def _part_words(left: Text, right: Text, are_links: bool) -> None:
    """A style sheet often parts neighbouring elements that no space does, as in `<b>Blue</b><b>$12</b>`."""
    end, start = left.data[-1:], right.data[:1]
    if not (end.isalnum() and end < "\u2e80" and start < "\u2e80"):
        return
    is_new_word = start in tuple("$€£¥") or (start.isupper() and not end.isupper())
    if len(left.data) > 1 and (is_new_word or (are_links and start.isalnum())):
        right.data = f" {right.data}"
