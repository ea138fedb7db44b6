"""Finds headings, paragraphs, lists, code and tables in a PDF's lines, by their size, font and place."""

import re
import unicodedata
from collections import Counter, defaultdict
from itertools import pairwise

from .blocks import Block
from .pdf_lines import LEADER, SOFT_HYPHEN, Cell, Line, is_unspaced
from .pdf_tables import table_at

_BULLET = re.compile(r"[•◦▪▫■□●○◆‣⁃・∙]\s*(?=\S)|[-–*] +(?=\S)")
_NUMBERED = re.compile(r"\d{1,3}[.)] ")
_LABEL = re.compile(r"(?:\(\w{1,3}\)|\[\w{1,6}\]|[a-z][.)]) |[①-⑳]|（\w{1,2}）|第\w{1,4}[条章節] ")
_SECTION = re.compile(
    r"^(?:(?:chapter|appendix|part|section) \w+|第 ?\w+? ?[章節部]|[a-z]?[\d.]+|[a-z](?= ))"
)
_SENTENCE_END = re.compile(r"[.!?:。．！？：][\"'”’)）」』]?$")
_PAGE_NUMBER = re.compile(r"\d{1,6}")
_WORDS = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_HYPHENATED = re.compile(rf"(?<![^\W\d_])([^\W\d_]*+){SOFT_HYPHEN}([^\W\d_]*)")
_BROKEN = re.compile(rf"(?<!\S)[^\s{SOFT_HYPHEN}]*+{SOFT_HYPHEN} \S*")
_LARGE = 1.15  # times the size of the body's text
_LONGEST_HEADING = 200


class Layout:
    def __init__(self, pages: list[list[Line]], outline: list[tuple[int, str, int]]) -> None:
        sizes = Counter[float]()
        for line in (line for page in pages for line in page):
            sizes[line.size] += 1 if line.is_code else len(line.text)
        self._body_size = max(sizes, key=sizes.__getitem__, default=0)
        self._pages = _without_running_lines(pages, self._body_size)
        lines = [line for page in self._pages for line in page]
        self._words = set(_WORDS.findall(_BROKEN.sub("", " ".join(line.text for line in lines).lower())))
        self._marked = {(page, _heading_key(title)): depth for page, title, depth in outline}
        steps = Counter(
            round(step, 1)
            for above, line in pairwise(lines)
            if line.size == above.size == self._body_size
            and 0.9 < (step := (above.height - line.height) / line.size) < 2.6
        )
        usual = [step for step, count in steps.items() if 3 * count >= max(steps.values())]
        self._leading = 1.15 * min(usual, default=1.2) + 0.05
        self._blocks: list[Block] = []
        self._headings: list[tuple[Block, float]] = []
        self._indents: list[float] = []  # of the open lists
        self._unfinished: Line | None = None  # the last line of a paragraph that may go on in the next column

    def blocks(self) -> list[Block]:
        for number, lines in enumerate(self._pages):
            at = 0
            while at < len(lines):
                at = self._read_from(lines, at, number)
        ranks = sorted({size for _, size in self._headings}, reverse=True)
        for block, size in self._headings:
            block.level = ranks.index(size) + 1
        for block in self._blocks:
            block.text = self._unhyphenated(block.text)
            block.rows = [list(map(self._unhyphenated, row)) for row in block.rows]
        return self._blocks

    def _read_from(self, lines: list[Line], at: int, page: int) -> int:
        """Reads the blocks that begin at a line, and returns where they end."""
        unfinished, self._unfinished = self._unfinished, None
        first = lines[at]
        is_heading = first.size >= _LARGE * self._body_size and _SECTION.fullmatch(
            first.cells[0].text.lower()
        )
        if (
            not (is_heading and len(first.cells) == 2)
            and not self._is_marked(first, page)
            and (table := table_at(lines, at))
        ):
            rows, stop = table
            if not all(line.is_code for line in lines[at:stop]):
                self._blocks.append(Block("table", rows=[list(map(_joined, row)) for row in rows]))
                return stop
        stop = at + 1
        while stop < len(lines) and self._follows(lines, stop, page, first):
            stop += 1
        run = lines[at:stop]
        text = _joined([line.text for line in run])
        is_large = first.size >= _LARGE * self._body_size and len(text) <= _LONGEST_HEADING
        is_words = any(map(str.isalpha, text)) and not _BULLET.match(text) and LEADER not in text
        if self._is_marked(first, page) or (is_large and is_words and not text.endswith(("。", ". "))):
            self._blocks.append(Block("heading", text))
            self._headings.append((self._blocks[-1], round(first.size)))
        elif first.is_code:
            self._blocks.append(Block("code", _code(run)))
        else:
            self._add_prose(run, unfinished, _margin(run, lines))
        return stop

    def _is_marked(self, line: Line, page: int) -> bool:
        """Whether a bookmark names the line."""
        if not self._marked or line.size < self._body_size or len(line.text) > _LONGEST_HEADING:
            return False
        if line.size == self._body_size and (line.is_code or line.text.endswith((".", "。", ","))):
            return False
        key = _heading_key(line.text)
        return bool(key) and (page, key) in self._marked

    def _follows(self, lines: list[Line], at: int, page: int, first: Line) -> bool:
        above, line = lines[at - 1], lines[at]
        step = (above.height - line.height) / line.size
        if line.direction != above.direction or abs(line.size - above.size) > 0.1 * line.size or step < 0.3:
            return False
        if first.is_code:
            return line.is_code and step < 2 * self._leading
        # Ruby and raised text push lines apart, and one document may have several spacings.
        is_cut = not _SENTENCE_END.search(above.text) and above.end - above.start > 15 * above.size
        goes_on = is_cut and (line.text[0].islower() or is_unspaced(above.text, ""))
        if step > (max(2.4, self._leading) if goes_on else self._leading) or self._is_marked(line, page):
            return False
        if line.is_code:
            # A sentence may wrap into a line that is all in the font of code.
            return line.start <= above.start + 1 and not _SENTENCE_END.search(above.text)
        if line.size < _LARGE * self._body_size and self._is_marked(above, page):
            return False
        return not table_at(lines, at)

    def _add_prose(self, run: list[Line], unfinished: Line | None, margin: float) -> None:
        """Lines that are set close together are one paragraph for as long as each reaches the margin."""
        above, is_open = unfinished, unfinished is not None
        texts: list[str] = []
        for at, line in enumerate(run):
            text = line.text
            if at and above:
                is_open = _is_wrapped(above, line, margin)
            elif above:
                is_prose = is_unspaced(above.text, text) and re.search("[、。，．]", above.text + text)
                is_next_column = line.height >= above.height - line.size or line.start > above.end
                goes_on = text[0].islower() or bool(is_prose and is_next_column)
                is_open = goes_on and abs(above.size - line.size) < 0.2
            bullet = _BULLET.match(text)
            is_item = bool(bullet or _NUMBERED.match(text))
            if is_open and not is_item and not _LABEL.match(text):
                texts = texts or [self._blocks[-1].text]
            else:
                if texts:
                    self._blocks[-1].text = _joined(texts)
                depth = self._depth(line) if is_item else 0
                self._blocks.append(Block("item" if is_item else "paragraph", level=depth))
                texts, text = [], text[bullet.end() :] if bullet else text
            texts.append(text)
            above = line
        self._blocks[-1].text = _joined(texts)
        last = run[-1]
        is_full = last.end > margin - 6 * last.size and last.end - last.start > 15 * last.size
        if is_full and not _SENTENCE_END.search(last.text) and LEADER not in last.text:
            self._unfinished = last

    def _depth(self, item: Line) -> int:
        if not self._blocks or self._blocks[-1].kind != "item":
            self._indents = []
        self._indents = [
            *(start for start in self._indents if start < item.start - 0.7 * item.size),
            item.start,
        ]
        return len(self._indents) - 1

    def _unhyphenated(self, text: str) -> str:
        """A hyphen at a line's end stays where the document's other words show that it belongs to the word."""

        def spelled(match: re.Match[str]) -> str:
            head, tail = match[1].lower(), match[2].lower()
            if not (head and tail):
                return f"{match[1]}-{match[2]}"
            are_words = min(len(head), len(tail)) > 3 and {head, tail} <= self._words
            is_compound = are_words or f"{head}-{tail}" in self._words or match[2].istitle()
            return match[1] + "-" * (is_compound and head + tail not in self._words) + match[2]

        return _HYPHENATED.sub(spelled, text).replace(SOFT_HYPHEN, "-") if SOFT_HYPHEN in text else text


def _margin(run: list[Line], page: list[Line]) -> float:
    """Where the run's column ends. If its own lines do not show that, the page's other lines may."""
    first, ends = run[0], sorted(line.end for line in run)
    if len(ends) > 2 and ends[-1] - ends[-2] < first.size:
        return ends[-1]
    alike = (
        line
        for line in page[:200]
        if line.size == first.size and abs(line.start - first.start) < 3 * first.size
    )
    usual = Counter(round(line.end / 2) * 2 for line in alike if len(line.cells) == 1).most_common(1)
    return max([ends[-1], *(end for end, count in usual if count > 2)])


def _is_wrapped(above: Line, line: Line, margin: float) -> bool:
    """Whether the line's first word would not have fitted on the line above."""
    if above.text.endswith(SOFT_HYPHEN):
        return True
    text, is_ended = line.text, _SENTENCE_END.search(above.text)
    if is_ended and line.start > above.start + 0.7 * line.size and not _BULLET.match(above.text):
        return bool(_NUMBERED.match(above.text) or _LABEL.match(above.text))
    word = re.match(r"[^\s\u2e80-\uffef]*", text)
    width = max(0.6 * len(word[0] if word else "") + 1, 1 if is_ended else 2.5) * line.size
    is_long = margin - above.start > 12 * line.size or text[0].islower() or "、" in above.text + text
    return is_long and above.end + width > margin and LEADER not in above.text


def _joined(texts: list[str]) -> str:
    parts = texts[:1]
    for before, text in pairwise(texts):
        is_tight = (
            before.endswith(SOFT_HYPHEN) or re.search(r"\w[-—]$", before[-2:]) or is_unspaced(before, text)
        )
        parts.append(text if is_tight else f" {text}")
    return "".join(parts)


def _code(lines: list[Line]) -> str:
    """With the indentation that the places of its characters show."""
    longest: Cell = max((cell for line in lines for cell in line.cells), key=lambda cell: len(cell.text))
    pitch = max((longest.end - longest.start) / len(longest.text), 0.4 * lines[0].size, 1)
    left = min(line.start for line in lines)
    written = []
    for line in lines:
        text = ""
        for cell in line.cells:
            column = min(round((cell.start - left) / pitch), 200)
            text = (f"{text} " if text else "").ljust(column) + cell.text
        written.append(text.replace(SOFT_HYPHEN, "-"))
    return "\n".join(written)


def _heading_key(text: str) -> str:
    text = _SECTION.sub("", unicodedata.normalize("NFKC", text).lower().strip())
    return "".join(filter(str.isalnum, text))


def _without_running_lines(pages: list[list[Line]], body_size: float) -> list[list[Line]]:
    """A line set apart at the top or foot of several pages, the same but for the page's number, is kept once."""
    places: defaultdict[tuple[object, ...], list[tuple[int, Line]]] = defaultdict(list)
    for number, lines in enumerate(pages):
        ordered = sorted(lines, key=lambda line: line.height)
        for line, inner in (ordered[:2], ordered[:-3:-1]) if len(ordered) > 1 else ():
            if abs(line.height - inner.height) < 1.8 * line.size or line.size >= _LARGE * body_size:
                continue
            text, height = line.text, round(line.height / 3)
            places[height, text].append((number, line))
            for digits in list(_PAGE_NUMBER.finditer(text))[-4:]:
                # A number that is ahead of the page's, beside words, may count invoices or questions.
                if int(digits[0]) > number + 1 and any(map(str.isalpha, text)):
                    continue
                rest = text[: digits.start()], text[digits.end() :]
                places[height, rest, int(digits[0]) - number].append((number, line))
    dropped = set()
    for (_, _, *offset), found in places.items():
        if len(found) >= (2 if offset else 3):
            is_bare = bool(offset) and not any(map(str.isalpha, found[0][1].text))
            dropped |= {id(line) for _, line in found[0 if is_bare else 1 :]}
    return [[line for line in lines if id(line) not in dropped] for lines in pages]
