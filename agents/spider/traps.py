"""Ends walks that would never end. Pure, and without memory: what it must know travels in each link's trail.

Length alone proves nothing, since honest lists and archives are long too. What gives a trap away is a run of pages
that bring nothing new. So a link that continues a series (the next page, a neighbouring number, another date)
carries digests of the last few pages, and how many in a row matched one before them.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple, Self
from urllib.parse import unquote
from zlib import crc32

from ...schemas.output.links import Kind, Link
from ...schemas.urls import host_of, route_as_path, target_of
from . import facets
from .calendars import MONTHS, year_of

MAX_COPIES = 5
MAX_EMPTY = 50
MAX_EMPTY_DATES = 36
MAX_LINKLESS = 1000
MAX_RUN = 10_000
MAX_FILTERS = 2
MAX_SEGMENTS = 30

_NEAR = 10
_PANEL = 4  # kinds of filter on one page, from which their combinations are too many
_MOST_GROWTH = 5
_YEARS_AHEAD, _MOST_YEARS_AHEAD, _FIRST_WEB_YEAR = 2, 10, 1990
_BLOOM_WORDS = 4

_DIGITS = re.compile(r"[0-9]{1,18}")
_CLOCKS_AND_TOKENS = re.compile(
    r"\b[0-9]{1,2}:[0-9]{2}:[0-9]{2}\b|\b(?=[a-z]{0,40}[0-9])(?=[0-9]{0,40}[a-z])[a-z0-9]{16,}",
    re.ASCII | re.I,
)
_OF_DATES = re.compile(
    rf"\d+(?:st|nd|rd|th)?|\b(?:{MONTHS}|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)\b"
    r"|[月火水木金土日]|令和|平成|昭和",
    re.IGNORECASE,
)
_REPEATS = re.compile(r"((?:/[^/]+){1,6}?)\1\1(?=/|$)")


class Run(NamedTuple):
    """Pages in a row whose digest was among the four before it. Four, since a calendar has several layouts."""

    length: int = 0
    digests: int = 0

    def after(self, digest: int) -> "Run":
        digest = digest % 0xFFFF + 1
        if any(self.digests >> shift & 0xFFFF == digest for shift in (0, 16, 32, 48)):
            return Run(self.length + 1, self.digests)
        return Run(0, (self.digests << 16 | digest) & (1 << 64) - 1)


class Trail(NamedTuple):
    steps: int = 0  # links in a row that continued a series
    linkless: Run = Run()  # pages with no new link
    empty: Run = Run()  # and no new text, their own number or date apart
    copies: Run = Run()  # and no new text at all
    filters: int = 0  # how many have been set on this list
    filtered: int = 0  # a bit for each one's name
    echoes: int = 0  # pages in a row that offered only the segments that their parent offered
    offered: int = 0  # a Bloom filter of those segments

    @classmethod
    def of(cls, numbers: Sequence[int]) -> Self:
        n = [abs(number) for number in (*numbers, *[0] * 14)]
        offered = sum(word << 64 * index for index, word in enumerate(n[10 : 10 + _BLOOM_WORDS]))
        return cls(n[0], Run(*n[1:3]), Run(*n[3:5]), Run(*n[5:7]), n[7], n[8], n[9], offered)

    def numbers(self) -> tuple[int, ...]:
        numbers = [self.steps, *self.linkless, *self.empty, *self.copies, *self[4:7]]
        numbers += [self.offered >> 64 * index for index in range(_BLOOM_WORDS)]
        while numbers and not numbers[-1]:
            numbers.pop()
        return tuple(number & (1 << 64) - 1 for number in numbers)


class _Step(NamedTuple):
    """How a link stands to its page."""

    target: str
    year: int | None
    continues: bool
    change: facets.Change | None
    added: str


class Traps:
    """Judges the links of one page. `links` are all those in scope, and `text` is what the page shows."""

    def __init__(self, url: str, trail: Sequence[int], links: list[Link], text: str, at: float) -> None:
        self._host, self._target = host_of(url), target_of(route_as_path(url))
        self._path, _, query = self._target.partition("?")
        self._shape, self._numbers = _shape(self._target), _numbers(self._target)
        self._segments, self._filters = facets.segments_of(self._path), facets.filters_of(query)
        self._year, self._this_year = year_of(self._target), datetime.fromtimestamp(at, UTC).year
        self._before = Trail.of(trail)
        self._steps = {link.target: self._step(link) for link in links}
        steps = self._steps.values()
        self._kinds = len({step.change.names for step in steps if step.change and step.change.names})
        self._onward = self._runs(text) if any(step.continues for step in steps) else Trail()
        offered = {step.added for step in steps if step.added}
        self._offered = _bloom_filter(offered)
        # A full filter holds everything, and proves nothing.
        echo = not self._offered & ~self._before.offered and self._before.offered.bit_count() < 200
        self._echoes = self._before.echoes + 1 if offered and echo else 0

    def judge(self, link: Link) -> tuple[str, tuple[int, ...]]:
        """The kind of trap that it leads into, if any, and otherwise its trail."""
        step = self._steps[link.target]
        trail = self._onward if step.continues else Trail()
        if _repeats(step.target.partition("?")[0]):
            return "repeating_path", ()
        if step.continues and (trap := self._endless(step)):
            return trap, ()
        if step.added and link.kind is not Kind.NEXT:
            if self._echoes >= (MAX_FILTERS if len(step.added) > 2 else 2 * MAX_FILTERS):
                return "repeating_path" if step.added in self._path else "facets", ()
            trail = trail._replace(echoes=self._echoes, offered=self._offered)
        if change := step.change:
            used, filtered = self._before.filters, self._before.filtered
            bit = 1 << crc32(change.names.encode()) % 64
            if change.names and link.kind is not Kind.NEXT and (change.grows or not filtered & bit):
                crowded = change.piles or self._kinds + used * change.grows >= _PANEL
                if (used >= MAX_FILTERS and crowded) or (used >= _MOST_GROWTH and change.grows):
                    return "facets", ()
                used, filtered = used + 1, filtered | bit
            trail = trail._replace(filters=used, filtered=filtered)
        return "", trail.numbers()

    def _step(self, link: Link) -> _Step:
        target = target_of(route_as_path(link.target))
        if host_of(link.target) != self._host:
            return _Step(target, None, False, None, "")
        path, _, query = target.partition("?")
        year = year_of(target)
        continues = link.kind is Kind.NEXT or year is not None or self._is_neighbour(target)
        change = facets.change_of(self._filters, query) if path == self._path and year is None else None
        added = facets.added_segments(self._segments, facets.segments_of(path))
        return _Step(target, year, continues, change, added)

    def _is_neighbour(self, target: str) -> bool:
        if _shape(target) != self._shape:
            return False
        pairs = zip(_numbers(target), self._numbers, strict=False)
        gaps = [abs(theirs - ours) for theirs, ours in pairs if theirs != ours]
        return len(gaps) <= 1 and (sum(gaps) <= _NEAR or _turns_page(self._target, target))

    def _runs(self, text: str) -> Trail:
        others = [
            url for url, step in self._steps.items() if not (step.continues or self._is_about_page(step))
        ]
        links = crc32(" ".join(sorted(others)).encode())
        text = _CLOCKS_AND_TOKENS.sub("", text)
        if self._year is None:
            bare = _DIGITS.sub(lambda number: "" if self._is_own(int(number[0])) else number[0], text)
        else:
            bare = _OF_DATES.sub("", text)
        before = self._before
        return Trail(
            before.steps + 1,
            before.linkless.after(links),
            before.empty.after(crc32(" ".join(sorted(set(bare.split()))).encode(), links)),
            before.copies.after(crc32(text.encode(), links)),
        )

    def _is_own(self, number: int) -> bool:
        return any(abs(number - own) <= _NEAR for own in self._numbers)

    def _is_about_page(self, step: _Step) -> bool:
        """Such as another order of the same page of a list, or a login that comes back here."""
        query = step.target.partition("?")[2]
        return bool(step.change) or (len(self._target) > 1 and self._target in unquote(query))

    def _endless(self, step: _Step) -> str:
        trail = self._onward
        endless = trail.steps > MAX_RUN or trail.linkless.length >= MAX_LINKLESS
        if step.year is None or self._year is None:
            endless = endless or trail.copies.length >= MAX_COPIES or trail.empty.length >= MAX_EMPTY
            return "endless_pages" if endless else ""
        ahead = step.year - self._this_year
        endless = endless or trail.empty.length >= MAX_EMPTY_DATES
        endless = endless or (ahead > _MOST_YEARS_AHEAD and trail.steps > 3)
        endless = endless or (ahead > _YEARS_AHEAD and trail.linkless.length >= 3)
        endless = endless or (0 < step.year < _FIRST_WEB_YEAR and trail.linkless.length >= MAX_EMPTY_DATES)
        return "calendar" if endless else ""


def _shape(target: str) -> str:
    return _DIGITS.sub("0", _CLOCKS_AND_TOKENS.sub("x", target)).replace("-0", "0")


def _numbers(target: str) -> list[int]:
    return [int(number) for number in _DIGITS.findall(_CLOCKS_AND_TOKENS.sub("x", target))[:20]]


def _turns_page(own: str, other: str) -> bool:
    """Whether two targets differ in a parameter like `offset` alone."""
    (path, _, query), (other_path, _, other_query) = own.partition("?"), other.partition("?")
    return path == other_path and facets.filters_of(query) == facets.filters_of(other_query)


def _repeats(path: str) -> bool:
    if path.count("/") < 3:
        return False
    if path.count("/") > MAX_SEGMENTS:
        return True
    words = [segment for segment in facets.segments_of(path) if not segment.isdecimal()]
    if len(set(words)) == len(words):
        return False
    # Short names repeat in honest trees, as in /a/a/aardvark or /c/1/c/1.
    thrice = _REPEATS.search(path)
    return bool(thrice and len(thrice[1]) > 3 and not thrice[1][1:].isdecimal()) or any(
        count > (3 if len(word) > 2 else 5) for word, count in Counter(words).items()
    )


def _bloom_filter(segments: Iterable[str]) -> int:
    bits = 0
    for segment in segments:
        digest = crc32(segment.encode())
        bits |= 1 << digest % (64 * _BLOOM_WORDS) | 1 << (digest >> 16) % (64 * _BLOOM_WORDS)
    return bits
