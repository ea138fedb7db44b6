"""Builds one paragraph, heading or cell from runs of text, each with the links and emphasis that are round it."""

import re
import unicodedata

from turbohtml import Element, Node, Text

Marks = tuple[tuple[str, str], ...]  # each a tag and, for a link, its target; outermost first
CODE = ("code", "")
# Beside a character outside ASCII, the converter writes emphasis as HTML. These tags always get delimiters.
DELIMITERS = {"b": "**", "i": "*", "s": "~~"}

_DELIMITED = {"strong": "b", "em": "i", "del": "s"}
_EMPHASES = ", ".join([*_DELIMITED, *DELIMITERS])
_BRACKETED = re.compile("[「『【（“][^「『【（“]*[」』】）”]")
_NO_BREAK_SPACES = re.compile("[\xa0\u2000-\u200a\u202f]")


class Line:
    """Neighbouring runs share the elements of their common marks, since `*a**b*` would not parse as two."""

    def __init__(self, element: Element) -> None:
        self._marks: Marks = ()
        self._open = [element]
        self._emphases: list[Element] = []

    def write(self, content: str | Element, marks: Marks) -> None:
        if CODE in marks:  # Markdown has no markup within code.
            marks = (*(mark for mark in marks if mark != CODE), CODE)
        self._close_all_but(marks)
        if isinstance(content, Element) or content.strip():
            for tag, target in marks[len(self._marks) :]:
                element = Element(tag, {"href": target} if target else None)
                self._open[-1].append(element)
                self._open.append(element)
                if tag in _DELIMITED:
                    self._emphases.append(element)
            self._marks = marks
        self._open[-1].append(
            Text(_NO_BREAK_SPACES.sub(" ", content)) if isinstance(content, str) else content
        )

    def part(self, marks: Marks, *, hard: bool) -> None:
        self._close_all_but(() if hard else marks)
        self._open[-1].append(Element("br") if hard else Text(" "))

    def finish(self) -> None:
        line = self._open[0]
        # The converter would write a wide space at the end as `&#12288;`.
        while len(line) and isinstance(last := line[len(line) - 1], Text):
            last.data = last.data.rstrip()
            if last.data:
                break
            last.extract()
        for emphasis in reversed(self._emphases):
            _move_punctuation_out(emphasis)
        for emphasis in self._emphases:
            if emphasis.parent is not None and _is_delimitable(emphasis):
                emphasis.tag = _DELIMITED[emphasis.tag]

    def _close_all_but(self, marks: Marks) -> None:
        while self._marks != marks[: len(self._marks)]:
            self._marks = self._marks[:-1]
            self._open.pop()


def _move_punctuation_out(emphasis: Element) -> None:
    """CommonMark sees no emphasis in `は**「潮」**の`, where a letter is outside and punctuation inside."""
    emphasis.normalize()
    before, after = emphasis.previous_sibling, emphasis.next_sibling
    first, last = emphasis[0], emphasis[len(emphasis) - 1]
    if not any(map(str.isalnum, emphasis.text)) and emphasis.select_one("img") is None:
        emphasis.unwrap()
        return
    ends = _edge(before, -1), _edge(after, 0)
    if any(map(str.isalnum, ends)) and _BRACKETED.fullmatch(emphasis.text):  # both brackets move, or neither
        ends = "a", "a"
    if isinstance(first, Text) and (cut := _misplaced(first.data, ends[0])):
        emphasis.insert_before(Text(first.data[:cut]))
        first.data = first.data[cut:]
    if isinstance(last, Text) and (cut := _misplaced(last.data[::-1], ends[1])):
        emphasis.insert_after(Text(last.data[-cut:]))
        last.data = last.data[:-cut]


def _is_delimitable(emphasis: Element) -> bool:
    """Whether it touches no other emphasis, and both delimiters would flank it as CommonMark demands."""
    if emphasis.select_one(_EMPHASES) is not None or emphasis.matches(f":is({_EMPHASES}) *"):
        return False
    for neighbour, end in ((emphasis.previous_sibling, 0), (emphasis.next_sibling, -1)):
        inside, outside = _edge(emphasis[end], end), _edge(neighbour, -1 - end)
        if not inside or inside.isspace() or not outside:
            return False
        if not (inside.isalnum() or outside.isspace() or unicodedata.category(outside)[0] == "P"):
            return False
    return True


def _edge(node: Node | None, end: int) -> str:
    """The first (0) or last (-1) character of a node's Markdown, as far as it matters to a delimiter beside it."""
    if not isinstance(node, Element):
        return (node.data and node.data[end]) if isinstance(node, Text) else " "
    if node.tag in ("a", "code", "img"):
        return " " if (node.text or "[")[end].isspace() else "["
    return " " if node.tag == "br" else ""


def _misplaced(inside: str, outside: str) -> int:
    """How many of the first characters inside an emphasis belong before its delimiter."""
    found = re.match(r"\s+|[\W_]+" if outside.isalnum() else r"\s+", inside)
    return found.end() if found else 0
