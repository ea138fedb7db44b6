"""Finds the word that names a product, and looks it up. The head noun wins: the last of the first phrase."""

import re
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from itertools import accumulate
from typing import NamedTuple, Self

from msgspec import Struct

from ...infra.formats.records import read_records
from ...schemas.errors import InputError
from .words import Spellings, fold, phrases, tokens

SHIPPED = str(files(__package__) / "fashion.csv")
LEVELS = " > "

_COLUMNS = {
    "group": ("parent", "大分類", "グループ"),
    "category": ("カテゴリ", "カテゴリー", "小分類", "分類"),
    "words": ("word", "keywords", "単語", "キーワード"),
    "weak words": ("weak", "弱い単語"),
}
_IGNORE = "ignore"
_LIST = re.compile(r"[,、，;；|\n]")
_KATAKANA = re.compile("[ア-ンー]")
# ベルト付き, デニム風, shirt-style: the word before describes the thing.
_MODIFIES = re.compile(
    r"付|ツキ|用|風|柄|調|丈|対応|型|生地|素材|ライク|ナシ|無シ|ニ[モ合]|ト合| (?:style|look|print|free)\b"
)
_STUFFED = 4  # words in a title, from which it is a list of keywords and has no head
_MOST_TEXT = 1000


class Entry(Struct, frozen=True, array_like=True):
    category: str  # empty for a word that only hides those inside it
    weak: bool = False
    written: str = ""


class Match(NamedTuple):
    word: str
    entry: Entry


class Classification(Struct):
    category: str = ""
    confidence: float = 0
    words: list[str] = []  # that decided it
    options: list[str] = []  # the likeliest categories, this one first


class Dictionary:
    def __init__(self, entries: dict[str, Entry]) -> None:
        self.entries = entries
        self.categories = list(dict.fromkeys(entry.category for entry in entries.values() if entry.category))
        self._forms = {form: word for word in entries for form in _forms(word)}
        self._forms |= {word: word for word in entries}
        self._lengths = sorted(set(map(len, self._forms)), reverse=True)

    @classmethod
    def read(cls, file: str = "") -> Self:
        """The shipped one by default. Raises InputError."""
        entries: dict[str, Entry] = {}
        group, spellings = "", Spellings()
        for place, row in read_records(file or SHIPPED, _COLUMNS, ("category", "words")):
            group = spellings.of(row["group"]) or group  # a merged cell is filled only in its first row
            columns = {False: row["words"], True: row["weak words"]}
            listed = [
                (word, weak) for weak, cell in columns.items() for word in _LIST.split(cell) if fold(word)
            ]
            if not listed:
                continue
            if not row["category"]:
                raise InputError(f"{place}: its words have no category. To hide them, write {_IGNORE}")
            is_ignored = row["category"].lower() == _IGNORE
            category = "" if is_ignored else LEVELS.join(filter(None, [group, spellings.of(row["category"])]))
            for word, weak in listed:
                known = entries.setdefault(fold(word), Entry(category, weak, word.strip()))
                if known.category != category:
                    raise InputError(
                        f"{place}: {word.strip()!r} is already a word of {known.category or _IGNORE}"
                    )
        if not entries:
            raise InputError(f"{file} has no words")
        return cls(entries)

    def matches(self, phrase: str) -> list[Match]:
        """From its end to its start. A word ends where one of MeCab's does, or where another match begins."""
        parts = tokens(phrase)
        text, bounds = "".join(parts), {0, *accumulate(map(len, parts))}
        found, end, joined = [], len(text), -1
        while end:
            word = self._ending_at(text, end, bounds) if end in bounds or end == joined else ""
            if not word:
                end -= 1
                continue
            entry = self.entries[self._forms[word]]
            if entry.category:
                described = _MODIFIES.match(text, end) is not None
                found += [] if described else [Match(entry.written, entry)]
            joined = end = end - len(word)
        return found

    def _ending_at(self, text: str, end: int, bounds: set[int]) -> str:
        for length in self._lengths:
            start = end - length
            # MeCab leaves a compound of loanwords that it does not know in one piece.
            inside = length > 2 and _KATAKANA.match(text, start)
            if start >= 0 and (start in bounds or inside) and text[start:end] in self._forms:
                return text[start:end]
        return ""

    def _heads(self, text: str) -> Iterator[tuple[Match, float]]:
        """Each word with its weight, which is 1 for the head."""
        outside, inside = phrases(text[:_MOST_TEXT])
        groups = [
            (1.0 if at < len(outside) else 0.3, self.matches(each))
            for at, each in enumerate(outside + inside)
        ]
        strong = [match for _, found in groups for match in found if not match.entry.weak]
        if len(strong) >= _STUFFED and len(text) > 40:
            yield from ((match, 0.5) for match in strong)
            return
        headed = False
        for weight, found in groups:
            for match in found:
                if match.entry.weak:
                    yield match, weight * (0.02 if strong else 0.2)
                else:
                    yield match, weight * (0.08 if headed else 1)
                headed |= not match.entry.weak

    def judge(
        self, title: str, description: str = "", breadcrumbs: tuple[str, ...] | list[str] = ()
    ) -> Classification:
        scores, words = Counter[str](), dict[str, list[str]]()
        crumbs = [each for each in breadcrumbs if each != title][-3:]
        sources = [
            (title, 1.0),
            *((each, 0.45 / 2**at) for at, each in enumerate(reversed(crumbs))),
            (description[:300], 0.15),
        ]
        for text, trust in sources:
            heads = list(self._heads(text))
            scale = trust / max(1.0, sum(weight for _, weight in heads))
            for rank, (match, weight) in enumerate(heads):
                scores[match.entry.category] += scale * weight * 0.999**rank  # type: ignore[assignment]
                words.setdefault(match.entry.category, []).append(match.word)
        if not scores:
            return Classification()
        ranked = [category for category, _ in scores.most_common(5)]
        confidence = scores[ranked[0]] / (sum(scores.values()) + 0.1)
        return Classification(
            ranked[0], round(confidence, 3), list(dict.fromkeys(words[ranked[0]]))[:5], ranked
        )


def _forms(word: str) -> Iterator[str]:
    """A plural, or a loanword with or without its last long vowel."""
    if word.isascii():
        yield from (word + "s", word + "es")
    elif len(word) > 3:
        yield word.removesuffix("ー")
        yield word + "ー"
        yield word + "ズ"
