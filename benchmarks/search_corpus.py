"""Made-up pages of 5 KB in English and Japanese, whose words follow Zipf's law, and queries for them."""

import random

import numpy as np

from harness.scores.search import page_of
from tidecrawl.schemas.output.pages import Page

PAGE_BYTES = 5_000
SITES = 2_000
_WORDS = 200_000  # of each language
_TOPICAL = 0.2  # of a page's words repeat a few of its own, as real text does

_ENGLISH = "the of and to a in is that for it with as was on be by at this are from or an not have which"
_JAPANESE = "の 、 に は を た が 。 で て と し れ さ ある いる も する から な こと として い や など"


def _zipf(size: int, flatness: float = 2.7) -> np.ndarray:
    """A table in which each rank appears in proportion to its frequency."""
    shares = np.cumsum(1 / (np.arange(size) + flatness))
    return np.searchsorted(shares, np.linspace(0, shares[-1], 20 * size, endpoint=False)).astype(np.int32)


class Corpus:
    def __init__(self) -> None:
        chance = random.Random(0)
        self._ranks, self._sites = _zipf(_WORDS), _zipf(SITES)
        self._words = {"en": _english(chance), "ja": _japanese(chance)}

    def page(self, number: int) -> Page:
        """Even numbers are English. The same number gives the same page."""
        chance = np.random.default_rng(number)
        language, space = ("ja", "") if number % 2 else ("en", " ")
        ranks = self._ranks[chance.integers(len(self._ranks), size=1_200)]
        topic = ranks[ranks > 100][:30]
        repeats = chance.integers(len(ranks), size=int(_TOPICAL * len(ranks)))
        ranks[repeats] = topic[(len(topic) * chance.random(len(repeats)) ** 3).astype(int)]
        words = self._words[language]
        text = space.join(words[ranks].tolist()).encode()[:PAGE_BYTES].decode(errors="ignore")
        site = f"site{self._sites[chance.integers(len(self._sites))]}.example"
        return page_of(f"https://{site}/{number}", site, space.join(words[topic[:5]]), text, language)

    def queries(self, language: str, pages: int, chance: random.Random) -> dict[str, str]:
        """One of each kind."""
        words, space = self._words[language], " " if language == "en" else ""
        text = self.page(2 * chance.randrange(pages // 2) + (language == "ja")).text
        units = text.split() if language == "en" else [text[at : at + 2] for at in range(0, len(text), 2)]

        def pick(low: int, high: int, count: int = 1) -> list[str]:
            return [words[rank] for rank in chance.sample(range(low, high), count)]

        def passage(length: int) -> str:
            start = chance.randrange(len(units) - length)
            return space.join(units[start : start + length])

        return {
            "rare word": pick(5_000, 100_000)[0],
            "common word": pick(8, 100)[0],
            "three common words": " ".join(pick(8, 100, 3)),
            "mixed words": " ".join(pick(8, 100) + pick(100, 5_000, 2)),
            "sentence": passage(12),
            "phrase": f'"{passage(3)}"',
            "phrase of common words": f'"{space.join(pick(8, 30, 2))}"',
            "-word": "{} {} -{}".format(*pick(30, 1_000, 3)),
            "site:": f"{pick(8, 300)[0]} site:site{chance.randrange(50)}.example",
            "lang:": f"{' '.join(pick(8, 1_000, 2))} lang:{language}",
        }


def _english(chance: random.Random) -> np.ndarray:
    syllables = [first + vowel for first in "bcdfghlmnprstvw" for vowel in "aeiou"]
    words = dict.fromkeys(_ENGLISH.split())
    while len(words) < _WORDS:
        stem = "".join(chance.choices(syllables, k=2 if len(words) < 2_000 else chance.randint(2, 4)))
        words[stem + chance.choice(("", "", "n", "t", "s", "ted", "ting", "tion", "ly"))] = None
    return np.array(list(words), dtype=object)


def _japanese(chance: random.Random) -> np.ndarray:
    kanji = [chr(0x4E00 + 7 * rank) for rank in _zipf(2_500, 30)]
    hiragana = [chr(code) for code in range(0x3042, 0x3094)]
    katakana = [chr(code) for code in range(0x30A2, 0x30F4)] + ["ー"] * 8
    words = dict.fromkeys(_JAPANESE.split())
    while len(words) < _WORDS:
        kind = chance.random()
        if kind < 0.6:
            letters = chance.choices(kanji, k=chance.choice((2, 2, 2, 3)))
        elif kind < 0.85:
            letters = [chance.choice(kanji), *chance.choices(hiragana, k=chance.randint(1, 2))]
        else:
            letters = chance.choices(katakana, k=chance.randint(3, 6))
        words["".join(letters)] = None
    return np.array(list(words), dtype=object)
