"""Finds a query's words in a page, and the passage that has most of them."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from . import tokens
from .query import Query, needed_for
from .stopwords import STOPWORDS

Range = tuple[int, int]  # of characters, without the end

_WIDTH = 200  # characters, or half as many of unspaced script
_MOST_MARKS = 2_000
# Also the control characters, and the marks that reverse text.
_BLANK = re.compile("[\\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


class _Mark(NamedTuple):
    start: int
    end: int
    term: str
    weight: float


class Highlighter:
    def __init__(self, query: Query, weights: dict[str, float]) -> None:
        phrases = query.wanted.phrases
        phrased = [piece for phrase in phrases for piece in phrase if piece not in STOPWORDS]
        terms = [term for piece in query.wanted.words + phrased for term in needed_for(piece)]
        self._words = {term: weights.get(term, 0) for term in terms if not tokens.is_unspaced(term)}
        # Of a run, the cores, and the pairs that join or lengthen them.
        self._cores = [core for core in query.cores() if tokens.is_unspaced(core)]
        self._pairs = {term for piece in query.wanted.words for term in needed_for(piece)} - set(self._words)
        self._phrases = [re.compile(_pattern(phrase)) for phrase in phrases]
        self._weights = weights

    def whole(self, text: str, language: str) -> tuple[str, list[Range]]:
        text = _BLANK.sub(" ", text).strip()
        return text, _merged(self._marks(text, language), 0, len(text), 0)

    def snippet(self, text: str, language: str) -> tuple[str, list[Range]]:
        text = _BLANK.sub(" ", text).strip()
        marks = self._marks(text, language)
        width = _WIDTH // 2 if language in ("ja", "zh") else _WIDTH
        start = max(0, min(_best_start(marks, width * 3 // 4) - width // 6, len(text) - width))
        end = min(len(text), start + width)
        # Neither end cuts a word, where words are of a usual length.
        if start and (space := text.find(" ", start - 1, start + width // 6)) >= 0:
            start = space + 1
        if end < len(text) and (space := text.rfind(" ", end - width // 12, end + 1)) >= 0:
            end = space
        before, after = "…" * (start > 0), "…" * (end < len(text))
        return before + text[start:end] + after, _merged(marks, start, end, len(before) - start)

    def _marks(self, text: str, language: str) -> list[_Mark]:
        folded, starts, ends = _folded(text)
        found: list[_Mark] = []
        if self._words:
            stem = tokens.stems(tokens.stemmer_of(language))
            wanted = {stem(word): weight for word, weight in self._words.items()}
            words = tokens.PIECE
            if folded.isascii() and language == "en":  # where a stem keeps its word's first letter
                words = re.compile(f"(?<![a-z0-9])[{''.join(term[0] for term in wanted)}][a-z0-9]*")
            for match in words.finditer(folded):
                if not tokens.is_unspaced(match[0]) and (term := stem(match[0])) in wanted:
                    found.append(_Mark(*match.span(), term, wanted[term]))
        for core in self._cores:
            weight = max(self._weights.get(term, 0) for term in needed_for(core))
            for match, _ in zip(re.finditer(re.escape(core), folded), range(_MOST_MARKS), strict=False):
                start, end = match.span()
                while end - start < _WIDTH and end < len(folded) and folded[end - 1 : end + 1] in self._pairs:
                    end += 1
                while end - start < _WIDTH and start and folded[start - 1 : start + 1] in self._pairs:
                    start -= 1
                found.append(_Mark(start, end, core, weight))
        for phrase in self._phrases:
            weight = 1 + sum(self._weights.values())
            found += [_Mark(*match.span(), phrase.pattern, weight) for match in phrase.finditer(folded)]
        return sorted(mark._replace(start=starts[mark.start], end=ends[mark.end - 1]) for mark in found)


def _pattern(phrase: list[str]) -> str:
    whole = [
        each if tokens.is_unspaced(each) else f"(?<![a-z0-9]){re.escape(each)}(?![a-z0-9])" for each in phrase
    ]
    return r"[\W_]{0,20}?".join(whole)


def _folded(text: str) -> tuple[str, Sequence[int], Sequence[int]]:
    """The text folded, and for each of its characters where its source starts and ends."""
    letters = set(text)
    joining = "".join(each for each in letters if _joins(each))
    growing = "".join(each for each in letters if len(tokens.fold(each)) > 1)
    if not joining and not growing and len(folded := tokens.fold(text)) == len(text):
        return folded, range(len(text)), range(1, len(text) + 1)
    odd = [f".?[{joining}]+"] * bool(joining) + [f"[{growing}]"] * bool(growing)
    parts: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    at = 0
    for source in re.split(f"({'|'.join(odd) or '(?s:.)'})", text):
        part, end = tokens.fold(source), at + len(source)
        same = len(part) == len(source)
        starts += range(at, end) if same else [at] * len(part)
        ends += range(at + 1, end + 1) if same else [end] * len(part)
        parts.append(part)
        at = end
    return "".join(parts), starts, ends


def _joins(letter: str) -> bool:
    """Whether folding may make it one with the character before, as it does the two of ｶﾞ."""
    first = tokens.fold(letter)[:1]
    return not first or unicodedata.category(first)[0] == "M" or "\u1160" <= first <= "\u11ff"


def _best_start(marks: list[_Mark], width: int) -> int:
    """Of the earliest stretch whose different terms weigh most."""
    inside: dict[str, int] = {}
    weight, most, best, first = 0.0, 0.0, 0, 0
    for mark in marks:
        inside[mark.term] = inside.get(mark.term, 0) + 1
        weight += mark.weight * (inside[mark.term] == 1)
        while marks[first].start < min(mark.start, mark.end - width):
            inside[marks[first].term] -= 1
            weight -= marks[first].weight * (inside[marks[first].term] == 0)
            first += 1
        if weight > most + 1e-9:
            most, best = weight, marks[first].start
    return best


def _merged(marks: list[_Mark], low: int, high: int, shift: int) -> list[Range]:
    ranges: list[Range] = []
    for mark in marks:
        start, end = max(mark.start, low) + shift, min(mark.end, high) + shift
        if start >= end:
            continue
        if ranges and start <= ranges[-1][1]:
            ranges[-1] = (ranges[-1][0], max(end, ranges[-1][1]))
        else:
            ranges.append((start, end))
    return ranges
