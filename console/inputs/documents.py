"""Lines to JSON documents: one a line, pretty-printed, or the elements of an array of any size.

Only the boundaries are found here, so that one broken document does not lose the others.
"""

import re
from collections.abc import Iterable, Iterator

from ...infra.formats.tables import is_comment
from ...infra.formats.text import MAX_LINE_LENGTH, Line

_START = re.compile(r'\s*(?:\{\s*(?:["\'}]|$)|\[\s*(?:[{"\]]|null\b|$))')
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[{}\[\],]|[^"{}\[\],]+')
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+(["\\]?)')
_NESTING = {"{": 1, "[": 1, "}": -1, "]": -1}


def starts_json(text: str) -> bool:
    return _START.match(text) is not None


def split_documents(lines: Iterable[Line | None]) -> Iterator[Line]:
    """Each document's text, with the number of its first line. A line that is no JSON comes as it is."""
    scanner = _Scanner()
    continued = False
    for line in filter(None, lines):
        text = line.text.strip()
        if not continued:
            if scanner.depth and scanner.is_cut_off_by(line.text):
                yield scanner.take()
            if not scanner.depth and (not text or is_comment(text)):
                continue
        is_alone = not (continued or line.more or scanner.depth or scanner.in_array)
        if is_alone and (text[0] not in '{["' or (text[0] + text[-1] == "{}" and text.count("{") == 1)):
            yield line
        else:
            yield from scanner.scan(line)
        continued = line.more
        if scanner.in_array or scanner.depth:
            scanner.last = line.number
    if scanner.depth:
        yield scanner.take()
    elif scanner.in_array:
        yield Line(scanner.last, "", "the JSON array is never closed, so the file may be cut short")


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _placeholder(token: str) -> str:
    """Replaces the start of an oversized token with a short one that leaves the scanner in the same state."""
    if string := _STRING.fullmatch(token):
        return '"' + string[1]
    return token.strip()[:1]


class _Scanner:
    def __init__(self) -> None:
        self.depth = self.last = 0
        self.in_array = False
        self._parts: list[str] = []
        self._size = self._number = self._indent = 0
        self._fault = self._carried = self._carried_fault = ""

    def is_cut_off_by(self, text: str) -> bool:
        """Whether this line starts a new document, although the last one is still open."""
        return _indent(text) <= self._indent and text.lstrip().startswith(("{", "http"))

    def scan(self, line: Line) -> Iterator[Line]:
        tokens = _TOKEN.findall(self._carried + line.text)
        # A piece of a long line can end inside a token, so its last one waits for the next piece.
        self._carried = tokens.pop() if line.more and tokens else ""
        fault = line.fault or self._carried_fault
        self._carried_fault = fault if "\ufffd" in self._carried else ""
        for token in tokens:
            if not self.depth:
                if token == ("]" if self.in_array else "["):
                    self.in_array = not self.in_array
                    continue
                if token == "," or token.isspace():
                    continue
                self._number, self._indent = line.number, _indent(line.text[:200])
            self._size += len(token)
            self._fault = self._fault or (fault if "\ufffd" in token else "")
            if self._size <= MAX_LINE_LENGTH:
                self._parts.append(token)
            self.depth += _NESTING.get(token, 0)
            if self.depth <= 0:
                yield self.take()
        if len(self._carried) > MAX_LINE_LENGTH:
            self._size += 0 if self._carried.isspace() else len(self._carried)
            self._carried = _placeholder(self._carried)

    def take(self) -> Line:
        if self._size > MAX_LINE_LENGTH:
            self._fault = "the JSON value is longer than 1 MiB: write one URL or object a line"
        document = Line(self._number, "".join(self._parts), self._fault)
        self._parts, self._fault = [], ""
        self._size = self.depth = 0
        return document
