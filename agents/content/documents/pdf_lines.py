"""Cuts a PDF page's characters into lines, and each line into cells at its wide gaps.

Positions are measured along and across the direction of writing, so that turned and vertical text need no other rules.
"""

import ctypes
import math
import re
import unicodedata

import pypdfium2.raw as raw
from msgspec import Struct

from .blocks import UNSPACED

SOFT_HYPHEN = "\ufffe"  # PDFium's mark for a hyphen at the end of a line
LEADER = " … "  # for the row of dots in a table of contents
WIDE_GAP = 0.9  # of the font's size

_LINE = re.compile(r"\S[^\r\n\ufffe]*\ufffe?")
_WORD = re.compile(r"[^ \t]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_KANA = re.compile(r"[\u3041-\u30ff ]+")
_DIGITS = re.compile(r"\d[-−]?\d+")
_LEADER = re.compile(r"(?: ?\.){6,} ?")
_FIXED_PITCH = re.compile(
    rb"mono(?!type)|courier|consol|menlo|typewriter|(?:cm|sf|tx)(?:sl|i)?tt|NimbusMon", re.I
)
# Fonts draw a radical, a ligature or a vertical form with the glyph of a plain character, and name it as the former.
_PLAIN: dict[int, str | int] = {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in (
        *range(0x2E80, 0x2FD6),
        *range(0xFB00, 0xFB07),
        *range(0xFE10, 0xFE19),
        *range(0xFE35, 0xFE45),
    )
}
_PLAIN.update(str.maketrans("⺟⺠⻁⻄⻑⻘⻝⻤⻨⻩⻫⻭⻯⻲⻣⼾⿊", "母民虎西長青食鬼麦黄斉歯竜亀骨戸黒"))
_PLAIN.update(str.maketrans("︐︵︶\xad\uf0b7\uf0a7\xa0", f"，（）{SOFT_HYPHEN}•• "))


class Cell(Struct):
    text: str
    start: float
    end: float


class Line(Struct):
    cells: list[Cell]
    height: float  # of its baseline: later lines are lower
    size: float
    is_code: bool
    direction: tuple[int, int]
    opens_small: bool
    text: str = ""

    @property
    def start(self) -> float:
        return self.cells[0].start

    @property
    def end(self) -> float:
        return self.cells[-1].end


def lines_of(page: object) -> list[Line]:
    """In the order in which the file draws them, which is nearly always the order of reading."""
    characters = _Characters(page)
    spans = [
        (match.start(), match.start() + len(match[0].rstrip())) for match in _LINE.finditer(characters.text)
    ]
    lines: list[Line] = []
    for piece in _without_ruby([characters.line(*span) for span in spans]):
        if not (lines and _extend(lines[-1], piece)):
            lines.append(piece)
    for line in lines:
        for cell in line.cells:
            cell.text = (
                cell.text.translate(_PLAIN).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            )
        line.text = " ".join([cell.text for cell in line.cells])
        if not line.is_code and (". . ." in line.text or "......" in line.text):
            line.text = _LEADER.sub(LEADER, line.text)
            line.cells = [Cell(line.text, line.start, line.end)]
    return lines


def is_unspaced(before: str, after: str) -> bool:
    return bool(_UNSPACED.match(before[-1:]) or _UNSPACED.match(after))


def _without_ruby(lines: list[Line]) -> list[Line]:
    """Ruby is kana at about half the size of a line that it stands just above."""

    def is_ruby(line: Line, at: int) -> bool:
        return all(_KANA.fullmatch(cell.text) for cell in line.cells) and any(
            line.size < 0.65 * base.size
            and 0.4 * base.size < line.height - base.height < 1.3 * base.size
            and base.start - base.size < line.end
            and line.start < base.end + base.size
            for base in lines[max(0, at - 100) : at + 100]
        )

    return [line for at, line in enumerate(lines) if not is_ruby(line, at)]


def _extend(line: Line, piece: Line) -> bool:
    """PDFium also breaks a line at raised text, at ruby, and between the characters of vertical text."""
    size, gap, rise = max(line.size, piece.size), piece.start - line.end, piece.height - line.height
    if line.direction != piece.direction or abs(rise) > 0.6 * size or gap < -0.6 * size:
        return False
    last, first = line.cells[-1], piece.cells[0]
    if gap > WIDE_GAP * size:
        line.cells += piece.cells
    else:
        joint = " " if gap > (0.5 if is_unspaced(last.text, first.text) else 0.15) * size else ""
        is_raised = rise > 0.2 * size or piece.opens_small
        if not joint and is_raised and last.text[-1].isdigit() and re.match(r"[-−]?\d", first.text):
            joint = "^"
        line.cells[-1:] = [Cell(last.text + joint + first.text, last.start, first.end), *piece.cells[1:]]
    if piece.size > line.size:
        line.size, line.height = piece.size, piece.height
    line.is_code &= piece.is_code
    return True


class _Characters:
    def __init__(self, page: object) -> None:
        self._page = page
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._font = ctypes.create_string_buffer(128)
        count = max(0, raw.FPDFText_CountChars(page))
        units = (ctypes.c_ushort * (2 * count + 1))()
        if raw.FPDFText_GetText(page, 0, count, units) == count + 1:
            self.text = "".join(map(chr, units[:count]))
        else:  # PDFium has left some out, so an index into its text would not be a character's.
            codes = (raw.FPDFText_GetUnicode(page, at) for at in range(count))
            self.text = "".join(SOFT_HYPHEN if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)
        self.text = self.text.replace("\0", "\ufffd")
        self._has_unspaced = bool(_UNSPACED.search(self.text))
        # Where the file draws the spaces between its words, a gap without one parts two cells.
        spaces = [match.start() for match in re.finditer(" ", self.text[:600])]
        self._draws_spaces = 2 * sum(map(self._is_made_up, spaces)) < len(spaces)

    def line(self, first: int, stop: int) -> Line:
        probes = [at for at in (first, (first + stop) // 2, stop - 1) if self.text[at] != " "]
        sizes = [self._size(at) for at in probes]
        size = sorted(sizes)[len(sizes) // 2]
        base = probes[sizes.index(size)]
        along = self._direction(first, stop - 1, size)
        is_vertical = along == (0, -1) and _UNSPACED.search(self.text, first, stop)
        cells = self._column(first, stop, size) if is_vertical else self._cells(first, stop, size, along)
        x, y = self._origin(base)
        is_code = all(map(self._is_fixed, probes))
        return Line(cells, y * along[0] - x * along[1], size, is_code, along, sizes[0] < 0.85 * size)

    def _column(self, first: int, stop: int, size: float) -> list[Cell]:
        """PDFium misplaces the digits and Latin words that lie on their side in vertical text."""
        drawn = (at for at in range(first, stop) if not self._is_made_up(at))
        characters = []
        for at in drawn:
            is_raised = self.text[at - 1 : at + 1].isdigit() and self._size(at) < 0.85 * self._size(at - 1)
            characters.append(Cell("^" * is_raised + self.text[at], *self._extent(at, (0, -1))))
        cells: list[Cell] = []
        for each in sorted(characters, key=lambda each: each.start + each.end):
            if cells and each.start - cells[-1].end < 1.5 * size:
                cells[-1].text, cells[-1].end = cells[-1].text + each.text, each.end
            elif each.text.strip():
                cells.append(each)
        return cells or self._cells(first, stop, size, (0, -1))

    def _cells(self, first: int, stop: int, size: float, along: tuple[int, int]) -> list[Cell]:
        cells: list[Cell] = []
        for word in _WORD.finditer(self.text, first, stop):
            start, end = self._extent(word.start(), along)[0], self._extent(word.end() - 1, along)[1]
            spelled = self._with_exponents(word)
            gap, space = (start - cells[-1].end) / size if cells else math.inf, word.start() - 1
            if gap > WIDE_GAP or (gap > 0.5 and self._draws_spaces and self._is_made_up(space)):
                cells.append(Cell(spelled, start, end))
                continue
            cell = cells[-1]
            # PDFium takes the thin gaps that Japanese is set with for spaces.
            is_thin = gap < 0.5 and self._has_unspaced and is_unspaced(cell.text, spelled)
            cell.text += spelled if is_thin and self._is_made_up(space) else f" {spelled}"
            cell.end = max(cell.end, end)
        return cells

    def _is_made_up(self, at: int) -> bool:
        """Whether PDFium has put the character in for a gap."""
        return bool(raw.FPDFText_IsGenerated(self._page, at) == 1)

    def _with_exponents(self, word: re.Match[str]) -> str:
        """Without a sign, 10 to the power of 6 would read as 106."""
        if not _DIGITS.search(word[0]):
            return word[0]
        parts, done = [], word.start()
        for run in _DIGITS.finditer(self.text, *word.span()):
            first, last = run.start(), run.end() - 1
            if self._origin(last)[1] > self._origin(first)[1] + 1:
                small = 0.85 * self._size(first)
                if raised := next((at for at in range(first, last + 1) if self._size(at) < small), 0):
                    parts.append(self.text[done:raised])
                    done = raised
        return "^".join([*parts, self.text[done : word.end()]])

    def _size(self, at: int) -> float:
        raw.FPDFText_GetMatrix(self._page, at, self._matrix)
        size: float = raw.FPDFText_GetFontSize(self._page, at) * math.hypot(self._matrix.c, self._matrix.d)
        return max(round(abs(size), 1), 0.1) if math.isfinite(size) else 1.0

    def _origin(self, at: int) -> tuple[float, float]:
        raw.FPDFText_GetCharOrigin(self._page, at, self._x, self._y)
        return self._x.value, self._y.value

    def _direction(self, first: int, last: int, size: float) -> tuple[int, int]:
        raw.FPDFText_GetMatrix(self._page, first, self._matrix)
        a, b = self._matrix.a, self._matrix.b
        if abs(b) > abs(a):
            return 0, 1 if b > 0 else -1
        # Vertical text has upright characters. One that stands alone takes its direction from its neighbours.
        x, y = self._origin(first)
        for other in (last,) if last > first else (last + 3, first - 3):
            if 0 <= other < len(self.text) and _UNSPACED.match(self.text[first]):
                to_x, to_y = self._origin(other)
                drop = (y - to_y) * (1 if other > first else -1)
                if abs(to_x - x) < 0.4 * size < drop and (last > first or drop < 1.15 * size):
                    return 0, -1
        return 1 if a >= 0 else -1, 0

    def _extent(self, at: int, along: tuple[int, int]) -> tuple[float, float]:
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._page, at, box)
        low, high = (box.left, box.right) if along[0] else (box.bottom, box.top)
        return (low, high) if sum(along) > 0 else (-high, -low)

    def _is_fixed(self, at: int) -> bool:
        self._font.value = b""
        raw.FPDFText_GetFontInfo(self._page, at, self._font, len(self._font), None)
        return bool(_FIXED_PITCH.search(self._font.value))
