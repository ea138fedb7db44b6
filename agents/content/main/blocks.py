"""A page's text as a flat list of blocks, and the elements that hold them. It takes one walk."""

import re

from msgspec import Struct
from turbohtml import Element, Text

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
BLOCK_TAGS = HEADINGS | frozenset(
    {"address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog"}
    | {"div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr"}
    | {"legend", "li", "main", "menu", "nav", "ol", "p", "pre", "search", "section", "summary", "table"}
    | {"tbody", "td", "tfoot", "th", "thead", "tr", "ul", "xmp", "listing", "plaintext"}
)
NEVER_TEXT = frozenset(
    {"script", "style", "template", "svg", "iframe", "noembed", "noframes", "select", "datalist", "textarea"}
    | {"video", "audio", "object", "canvas", "title", "rt", "rp"}
)
_NO_CONTENT = NEVER_TEXT | {"br", "hr", "img", "input", "source", "meta", "link", "wbr"}
PREFORMATTED = frozenset({"pre", "xmp", "listing", "plaintext"})
_NOT_IN_DATA = HEADINGS | PREFORMATTED | {"table", "form"}
_NAMED_FOR_SUBJECT = HEADINGS | {"dt"}
_STYLED = frozenset({"a", "span", "button", "label", "time", "small"})
_HIDDEN = (
    "noscript, [hidden], [style*='display:none' i], [style*='display: none' i], [style*='visibility:hidden' i], "
    "[style*='visibility: hidden' i], .sr-only, .visually-hidden, .screen-reader-text"
)
_PANEL = re.compile(r"accordion|answer|faq|spoiler|tab[-_]*(?:pane|content|item)|collaps", re.IGNORECASE)
# The links from which each of these may be a menu. An article's own header has a few, beside its byline.
_MENU_LINKS = {"ul": 3, "nav": 3, "footer": 5, "header": 15}
_HIDDEN_MENU_LINKS = 10
_READ_APART = PREFORMATTED | _MENU_LINKS.keys()
_BESIDE_MENU = 400  # characters outside links that any but a list may have
_MENU_LABEL = 30  # characters that a menu's links have at most, on average
_NESTED_MENUS = (
    3  # lists within each other that are tested for being menus, since each test reads all below it
)
_LONG_HIDDEN = (
    200  # characters, from which hidden text within a line may be the rest of it, behind "read more"
)
_SHORT_ROW = 600  # bytes, up to which a row is data even if its cells have several lines
_CELL_LINES = 3  # that a cell of data has at most, unless a `th` labels its row
_PLAIN, _LINK, _CONTROL = range(3)


class Box(Struct, eq=False, gc=False):
    """An element, which holds the blocks from `start` up to `end`. `names` are its class, id and roles."""

    element: Element
    tag: str
    hidden: bool
    start: int
    end: int = 0
    names: str = ""


class Block(Struct, eq=False, gc=False):
    """A paragraph, a line, a table's row, a piece of code or a whole menu.

    `size` counts bytes of UTF-8, by which a sentence is about as long in any script. `linked` and `controls` count
    those of them in links and in buttons or labels. `names` is the class of the inline element that it opens with.
    """

    text: str
    size: int
    box: Box
    nodes: tuple[Text, ...] = ()
    linked: int = 0
    controls: int = 0
    names: str = ""
    is_menu: bool = False

    @property
    def element(self) -> Element:
        return self.box.element

    @property
    def tag(self) -> str:
        return self.box.tag


class Outline:
    """Boxes come inner first, and only those with text. The parser limits the depth of the walk's recursion."""

    def __init__(self, body: Element, whole_menus: bool = True) -> None:
        self.body = body
        self.blocks: list[Block] = []
        self.boxes: list[Box] = []
        self.unshown: list[Element] = []  # hidden parts of lines, which are in no block
        self._nodes: list[Text] = []
        self._marked: tuple[list[str], ...] = ([], [], [])  # the open block's texts, by mode
        self._names = ""
        self._tries_left = _NESTED_MENUS if whole_menus else 0
        self._hidden = set(body.select(_HIDDEN))
        box = Box(body, "body", False, 0)
        self._read(body, box, _PLAIN)
        if self._nodes:
            self._end_block(box)
        box.end = len(self.blocks)
        self.boxes += [box] if self.blocks else []
        self._name_boxes()

    def _name_boxes(self) -> None:
        """The id of a heading, or of one section among others like it, names a subject and not a part of the page."""
        sections: dict[tuple[str, str], list[tuple[Box, str]]] = {}
        for box in self.boxes[:-1]:
            attribute = box.element.attr
            box.names = attribute("class") or ""
            if (own := attribute("id")) and box.tag not in _NAMED_FOR_SUBJECT:
                if self.blocks[box.start].tag in HEADINGS:
                    sections.setdefault((box.tag, box.names), []).append((box, own))
                else:
                    box.names += f" {own}"
            if role := attribute("role") or attribute("itemprop"):
                box.names += f" {role}"
        for alike in sections.values():
            is_nested = len(alike) > 1 and alike[1][0].start <= alike[0][0].start
            if len(alike) < 3 and not (is_nested and alike[0][0].names + alike[0][0].tag != "div"):
                for box, own in alike:
                    box.names += f" {own}"

    def _read(self, element: Element, box: Box, mode: int) -> None:
        """This loop is a quarter of a page's cost, so it makes as few calls as it can."""
        last = ""  # the tag of the inline element just before
        nodes, blocks, hiding = self._nodes, self.blocks, self._hidden
        for child in element:
            if type(child) is Text:
                last = ""
                if nodes or not child.data.isspace():
                    nodes.append(child)
                    if mode:
                        self._marked[mode].append(child.data)
                continue
            if type(child) is not Element:
                continue
            if (tag := child.tag) in _NO_CONTENT:
                if nodes and tag in ("br", "hr"):
                    self._end_block(box)
                continue
            hidden = child in hiding
            if tag not in BLOCK_TAGS:
                if not hidden:
                    before, start = len(nodes), len(blocks)
                    if not before:
                        self._names = child.attr("class") or self._names
                    if tag == "a":
                        self._read(child, box, mode if child.attr("href") is None else _LINK)
                    else:
                        self._read(child, box, _CONTROL if tag in ("button", "label") else mode)
                    if len(blocks) > start:
                        self._add_wrapper(Box(child, tag, False, start + bool(before)))
                    elif last and 0 < before < len(nodes) and tag in _STYLED and last in _STYLED:
                        _part_words(nodes[before - 1], nodes[before], last, tag, box)
                    last = tag
                    continue
                if len(child.text.strip()) < _LONG_HIDDEN:
                    self.unshown.append(child)
                    continue
            if nodes:
                self._end_block(box)
            inner = Box(child, tag, hidden and not _is_collapsed(child), start := len(blocks))
            if tag not in _READ_APART and not inner.hidden:
                self._read(child, inner, mode)
            elif tag in PREFORMATTED:
                self._read_code(inner)
            else:
                self._tries_left -= 1
                if self._tries_left < 0 or not self._read_menu(inner):
                    self._read(child, inner, mode)
                self._tries_left += 1
            if nodes:
                self._end_block(inner)
            if len(blocks) > start:
                if tag == "tr":
                    self._join_cells(inner)
                inner.end = len(blocks)
                self.boxes.append(inner)
            self._names = ""

    def _read_menu(self, box: Box) -> bool:
        """Half of a typical page is menus. Each is chosen or left as a whole, so it is one block, and not walked."""
        element = box.element
        links = element.select("a")
        if len(links) < _MENU_LINKS.get(box.tag, _HIDDEN_MENU_LINKS):
            return False
        linked = len(" ".join(" ".join([link.text for link in links]).split()))
        text = " ".join(" ".join(element.strings).split())
        if box.tag == "ul":
            is_menu = 0.9 * len(text) <= linked <= _MENU_LABEL * len(links)
        else:  # an element whose end tag is missing holds the page's content too
            is_menu = len(text) - linked < _BESIDE_MENU and element.select_one("h1, main, article") is None
        if not (is_menu and text):
            return False
        size = _size(text)
        self.blocks.append(Block(text, size, box, linked=min(size, size * linked // len(text)), is_menu=True))
        return True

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
            self.blocks.append(Block(text, _size(text), box))

    def _end_block(self, box: Box) -> None:
        nodes, (_, links, controls) = self._nodes, self._marked
        text = " ".join(
            (nodes[0].data if len(nodes) == 1 else "".join([node.data for node in nodes])).split()
        )
        if text:
            size = len(text) if text.isascii() else _size(text)
            block = Block(text, size, box, tuple(nodes), 0, 0, self._names)
            if links:
                block.linked = size if len(links) == len(nodes) else _size(" ".join("".join(links).split()))
            if controls:
                block.controls = _size(" ".join("".join(controls).split()))
            self.blocks.append(block)
        nodes.clear()
        links.clear()
        controls.clear()
        self._names = ""

    def _join_cells(self, row: Box) -> None:
        """A row of data becomes one block. A row that arranges a page keeps the blocks of its cells."""
        first = len(self.boxes)
        is_labelled = self.blocks[row.start].tag == "th"
        while first and self.boxes[first - 1].start >= row.start:
            first -= 1
            inner = self.boxes[first]
            if (
                inner.hidden
                or self.blocks[inner.start].is_menu
                or (inner.end - inner.start > _CELL_LINES and not is_labelled)
                or inner.tag in _NOT_IN_DATA
            ):
                return
        blocks = self.blocks[row.start :]
        cells = [
            blocks[box.start - row.start : box.end - row.start]
            for box in self.boxes[first:]
            if box.tag in ("td", "th")
        ]
        if len(cells) < 2 or sum(map(len, cells)) != len(blocks):
            return
        if len(blocks) > len(cells) and (
            sum(block.size for block in blocks) > _SHORT_ROW or _is_beside_menu(cells)
        ):
            return
        texts = iter(" ".join(block.text for block in cell) for cell in cells)
        filled = {box.element for box in self.boxes[first:]}
        columns = [
            each for each in row.element.children if type(each) is Element and each.tag in ("td", "th")
        ]
        text = " | ".join(next(texts) if column in filled else "" for column in columns)
        nodes = tuple(node for block in blocks for node in block.nodes)
        linked, controls = sum(block.linked for block in blocks), sum(block.controls for block in blocks)
        size = sum(block.size for block in blocks)
        self.blocks[row.start :] = [Block(f"| {text} |", size, row, nodes, linked, controls)]
        del self.boxes[first:]


def _is_beside_menu(cells: list[list[Block]]) -> bool:
    """Whether a column of links opens the row, and lines of text stand beside it."""
    menu, text = cells[0], cells[-1]
    return (
        len(menu) >= _MENU_LINKS["ul"]
        and all(line.linked == line.size for line in menu)
        and not all(line.linked for line in text)
    )


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _is_collapsed(element: Element) -> bool:
    """Whether a click shows it, as it does an answer or a tab."""
    if element.attr("hidden") == "until-found" or element.attr("role") == "tabpanel":
        return True
    if _PANEL.search(element.attr("class") or ""):
        return True
    opener = element.previous_sibling
    opener = opener.previous_sibling if type(opener) is Text else opener
    return type(opener) is Element and (
        opener.tag in _NAMED_FOR_SUBJECT or opener.text.rstrip().endswith(("?", "？"))
    )


def _part_words(left: Text, right: Text, left_tag: str, right_tag: str, box: Box) -> None:
    """A style sheet often parts neighbouring elements that no space does, as in `<span>Blue</span><span>$12</span>`."""
    end, start = left.data[-1:], right.data[:1]
    are_links = left_tag == right_tag == "a"
    # A counter has an element for each digit, and those are one number.
    are_numbers = end.isdigit() and start.isdigit() and len(left.data) > 1 and len(right.data) > 1
    if are_numbers or (left_tag == "time" and end.isalnum() and start.isalnum()):
        right.data = f" {right.data}"
        return
    if box.tag == "dt" or not (end.isalnum() and end < "\u2e80" and start < "\u2e80"):
        return
    is_new_word = start in tuple("$€£¥") or (start.isupper() and not end.isupper())
    if len(left.data) > 1 and (is_new_word or (are_links and start.isalnum())):
        right.data = f" {right.data}"
