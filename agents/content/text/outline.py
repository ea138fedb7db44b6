"""A page's visible text as a flat list of blocks, and the elements that hold them. It takes one walk."""

import re

from selectolax.lexbor import LexborNode

_BLOCKS = frozenset(
    {"address", "article", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl", "dt"}
    | {"fieldset", "figcaption", "figure", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li"}
    | {"main", "ol", "p", "pre", "section", "summary", "table", "tbody", "tfoot", "thead", "tr", "ul"}
)
NEVER_TEXT = frozenset(
    {"script", "style", "template", "svg", "iframe", "noscript", "noembed", "select", "textarea", "button"}
    | {"nav", "footer", "aside", "dialog", "label", "rt", "rp", "video", "audio", "object", "canvas", "math"}
)
_CELLS = ("td", "th")
_LAYOUT = "p, div, table, ul, ol, h1, h2, h3, br + br"  # a row with one of these arranges a page, not data
_HIDDEN = re.compile("display: ?none|visibility: ?hidden")
_UNSHOWN_CLASSES = frozenset({"sr-only", "visually-hidden", "screen-reader-text", "visuallyhidden"})


class Block:
    """`size` and `linked` count bytes of UTF-8, by which a sentence is about as long in any script."""

    __slots__ = ("box", "linked", "size", "text")

    def __init__(self, text: str, linked: int, box: "Box") -> None:
        self.text = text
        self.size = len(text.encode(errors="replace"))
        self.linked = linked
        self.box = box


class Box:
    """An element, which holds the blocks from `start` up to `end`. `names` are its class, id and roles."""

    __slots__ = ("end", "names", "node", "start", "tag")

    def __init__(self, node: LexborNode, tag: str, names: str, start: int) -> None:
        self.node = node
        self.tag = tag
        self.names = names
        self.start = self.end = start


def _names(attributes: dict[str, str | None]) -> str:
    get = attributes.get
    return f"{get('class') or ''} {get('id') or ''} {get('role') or ''} {get('itemprop') or ''}"


class Outline:
    """Boxes come inner first, and only those with text. Raises RecursionError for very deep markup."""

    def __init__(self, body: LexborNode) -> None:
        self.blocks: list[Block] = []
        self.boxes: list[Box] = []
        self.blanks: list[LexborNode] = []  # blocks that show no text
        self._parts: list[str] = []
        self._linked = 0
        self._enter(body, "body", "", Box(body, "html", "", 0), False)

    def _enter(self, node: LexborNode, tag: str, names: str, outer: Box, in_link: bool) -> None:
        if self._parts:
            self._end_block(outer)
        box = Box(node, tag, names, len(self.blocks))
        if tag == "pre":
            node.strip_tags(["button"], recursive=True)
            for line_break in node.css("br"):
                line_break.replace_with("\n")
            if text := node.text().strip("\n").rstrip():
                self.blocks.append(Block(text, 0, box))
        elif tag == "tr" and node.css_first(_LAYOUT) is None:
            self._row(node, box, in_link)
        else:
            self._read(node, box, in_link)
        if self._parts:
            self._end_block(box)
        box.end = len(self.blocks)
        if box.end > box.start:
            self.boxes.append(box)
        elif tag not in _CELLS:
            self.blanks.append(node)

    def _row(self, node: LexborNode, box: Box, in_link: bool) -> None:
        cells = []
        for cell in node.iter():
            if cell.tag in _CELLS:
                self._read(cell, box, in_link)
                cells.append("".join(self._parts).strip())
                self._parts.clear()
        if sum(map(bool, cells)) > 1:
            self._parts.append(f"| {' | '.join(cells)} |")
        else:
            self._parts += cells

    def _read(self, node: LexborNode, box: Box, in_link: bool) -> None:
        parts = self._parts
        for child in node.iter(include_text=True):
            tag = child.tag
            if tag == "-text":
                text = child.text_content or ""
                if parts or not text.isspace():
                    parts.append(text)
                    if in_link:
                        self._linked += len(" ".join(text.split()).encode(errors="replace"))
            elif tag == "br":
                if box.tag == "tr":
                    parts.append(" ")
                elif parts:
                    self._end_block(box)
            elif tag in _BLOCKS or (tag not in NEVER_TEXT and child.first_child is not None):
                attributes = child.attributes
                if attributes and (
                    "hidden" in attributes
                    or attributes.get("class") in _UNSHOWN_CLASSES
                    or ("style" in attributes and _HIDDEN.search(attributes["style"] or ""))
                ):
                    continue
                if tag in _BLOCKS or tag in _CELLS:
                    self._enter(child, tag, _names(attributes) if attributes else "", box, in_link)
                else:
                    start = len(self.blocks)
                    self._read(child, box, in_link or (tag == "a" and "href" in attributes))
                    if len(self.blocks) > start + 1 and tag:  # custom elements and spans wrap whole parts too
                        wrapper = Box(child, tag, _names(attributes), start)
                        wrapper.end = len(self.blocks)
                        self.boxes.append(wrapper)

    def _end_block(self, box: Box) -> None:
        if text := " ".join("".join(self._parts).split()):
            self.blocks.append(Block(text, self._linked, box))
        self._parts.clear()
        self._linked = 0
