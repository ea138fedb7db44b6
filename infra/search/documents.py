"""What the index holds of one page.

ClickHouse's text index says which rows have a token, and not how often. So a token is a term followed by a
letter for its frequency, and ranking needs nothing but posting lists.
"""

from bisect import bisect_right
from collections import Counter
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import tokens

LONGEST_TEXT = 500_000  # characters
LONGEST_TITLE = 1_000
TITLE_WEIGHT = 3

# Finer where BM25 is steep. With 0 for absence, a level takes four bits.
FREQUENCIES = (1, 2, 3, 4, 5, 6, 7, 9, 11, 14, 18, 25, 36, 60, 120)
LEVELS = "ABCDEFGHIJKLMNO"

_BINS = 128
_SHINGLE = 4  # words, or characters of unspaced script
_ALIKE = 0.8  # the share of shingles that near-duplicates have in common
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SPACE = ord(" ")
_LEVEL_OF = " " + "".join(LEVELS[bisect_right(FREQUENCIES, n) - 1] for n in range(1, FREQUENCIES[-1] + 1))
_LEVEL_CODES = np.array([ord(letter) for letter in _LEVEL_OF], np.uint32)


class Document(NamedTuple):
    terms: str  # tokens, with spaces between
    sequence: str
    length: int
    sketch: str


def document_of(title: str, text: str, language: str) -> Document:
    head, body = tokens.pieces(title[:LONGEST_TITLE]), tokens.pieces(text[:LONGEST_TEXT])
    words, runs = head * TITLE_WEIGHT + body, []
    if tokens.has_unspaced("".join(words)):
        runs = list(filter(tokens.is_unspaced, words))
        words = [piece for piece in words if not tokens.is_unspaced(piece)] if runs else words
    sequence = f"{tokens.sequence(head)} {tokens.sequence(body)}"
    return Document(
        terms=_word_tokens(words, language) + _run_tokens(runs),
        sequence=sequence,
        length=len(words) + sum(map(len, runs)) // 2,  # a word of Japanese or Chinese is about two characters
        sketch=_sketch(sequence),
    )


def _word_tokens(words: list[str], language: str) -> str:
    counts = Counter(map(tokens.stems(tokens.stemmer_of(language)), words))
    top = FREQUENCIES[-1]
    return " ".join(map(add, counts, [_LEVEL_OF[n if n < top else top] for n in counts.values()]))


def _run_tokens(runs: list[str]) -> str:
    """Each character and each pair, counted as numbers since a page has thousands."""
    if not runs:
        return ""
    codes = _codes(" ".join(runs))
    letters = codes != _SPACE
    pairs = (codes[:-1] << 32 | codes[1:])[letters[:-1] & letters[1:]]
    keys, counts = np.unique(np.concatenate([codes[letters], pairs]), return_counts=True)
    table = np.full((len(keys), 4), _SPACE, "<u4")
    table[:, 1] = np.maximum(keys >> 32, _SPACE)
    table[:, 2] = keys & 0xFFFFFFFF
    table[:, 3] = _LEVEL_CODES[np.minimum(counts, FREQUENCIES[-1])]
    return table.tobytes().decode("utf-32-le")


def _codes(text: str) -> NDArray[np.uint64]:
    return np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.uint64)


def _sketch(sequence: str) -> str:
    """A one-permutation MinHash: a byte of the least hash in each bin, or 0 where the bin is empty."""
    codes = _codes(sequence.ljust(_SHINGLE))
    count = len(codes) - _SHINGLE + 1
    hashes = np.zeros(count, np.uint64)
    for start in range(_SHINGLE):
        hashes = (hashes + codes[start : start + count]) * _MIXER
        hashes ^= hashes >> 32
    empty = np.iinfo(np.uint64).max
    least = np.full(_BINS, empty, np.uint64)
    np.minimum.at(least, (hashes & (_BINS - 1)).astype(np.intp), hashes)
    return np.where(least == empty, 0, (least >> 8) % 255 + 1).astype(np.uint8).tobytes().hex()


class Originals:
    """Tells near-duplicates among the sketches that it is shown."""

    def __init__(self, most: int) -> None:
        self._sketches = np.zeros((most, _BINS), np.uint8)
        self.count = 0

    def place_of(self, sketch: str) -> int:
        """The number of the first one that is alike, else a new number. Past `most`, new ones are not kept."""
        bins = np.frombuffer(bytes.fromhex(sketch), np.uint8)
        known = self._sketches[: self.count]
        used = np.count_nonzero(known | bins, axis=1)
        alike = np.flatnonzero(np.count_nonzero(known != bins, axis=1) <= (1 - _ALIKE) * used)
        if len(alike):
            return int(alike[0])
        if self.count == len(self._sketches):
            return self.count
        self._sketches[self.count] = bins
        self.count += 1
        return self.count - 1
