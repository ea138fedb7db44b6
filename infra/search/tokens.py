"""Turns text into terms, the same way for pages and for queries.

Scripts that put spaces between words give stems. The others give each character and each pair of neighbours,
which needs no dictionary and so finds any name, however new.
"""

import re
import threading
import unicodedata
from collections.abc import Callable
from functools import cache
from operator import add
from zlib import crc32

import re2
import Stemmer

LONGEST_WORD = 64  # characters; longer ones are told apart by their start
_REMEMBERED = 100_000  # words of one language

_HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_HIRAGANA = "\u3041-\u3096\u309d\u309e"
_KATAKANA = "\u30a1-\u30fa\u30fc-\u30fe"
_HANGUL = "\uac00-\ud7a3"  # Korean has spaces, but joins its particles to the word
_UNSPACED = f"{_HAN}{_HIRAGANA}{_KATAKANA}{_HANGUL}\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
# Accents and vowel signs, which \w leaves out.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0670\u0900-\u0963\u0981-\u0df3"
_LETTER = f"[^\\W_{_UNSPACED}]"

PIECE = re.compile(f"[{_UNSPACED}]+|{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*")
_ASCII_WORDS = bytes(code if code < 128 and chr(code).isalnum() else 32 for code in range(256))
_ASCII_BREAKS = _ASCII_WORDS[:128] + bytes(range(128, 256))
_WIDE_LETTER = re.compile(f"[^\\x00-\\x7f](?<=[\\w{_MARKS}{_UNSPACED}])")
_UNSEEN = re.compile("[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]")
_ANY_UNSEEN = re2.compile(_UNSEEN.pattern.encode())
_ACCENT = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_stemming = threading.Lock()  # a Snowball stemmer has state

_SCRIPT = re.compile(f"([{_HAN}]+)|([{_KATAKANA}]{{2,}})|([{_HANGUL}]+)")

is_unspaced = re.compile(f"[{_UNSPACED}]").match
_ANY_UNSPACED = re2.compile(f"[{_UNSPACED}]".encode())


def has_unspaced(text: str) -> bool:
    return not text.isascii() and _ANY_UNSPACED.search(text.encode(errors="replace")) is not None


class _WordCache(dict[str, str]):
    """It is asked for every word of every page. A hit takes 0.07 microseconds, against 1 in cachetools."""

    def __init__(self, compute: Callable[[str], str]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> str:
        if len(self) >= _REMEMBERED:
            self.clear()
        value = self._compute(key)
        if len(key) <= LONGEST_WORD:
            self[key] = value
        return value


def fold(text: str) -> str:
    """Folds width and case."""
    if text.isascii():
        return text.lower()
    if _ANY_UNSEEN.search(text.encode(errors="replace")):
        text = _UNSEEN.sub("", text)
    # By the line, since one character that is not in the normal form makes all of its text take the slow way.
    return "\n".join([unicodedata.normalize("NFKC", line) for line in text.split("\n")]).casefold()


def pieces(text: str) -> list[str]:
    """Words, and runs of unspaced script, folded."""
    folded = fold(text)
    if folded.isascii() or not _WIDE_LETTER.search(folded):  # several times faster than the pattern
        return folded.encode("ascii", "replace").translate(_ASCII_WORDS).decode().split()
    if has_unspaced(folded):
        return PIECE.findall(folded)
    chunks = folded.encode(errors="replace").translate(_ASCII_BREAKS).decode().split()
    return [piece for chunk in chunks for piece in ((chunk,) if chunk.isalnum() else PIECE.findall(chunk))]


def pairs(run: str) -> list[str]:
    return list(map(add, run, run[1:]))


def cores(run: str) -> list[str]:
    """The stretches of a query's run that are likely to be words, or enough of one to count as a match.

    Without them, any page with a common particle, or with two letters of a loanword, would match.
    """
    found = []
    for han, katakana, hangul in _SCRIPT.findall(run):
        found += _windows(katakana, 4) if katakana else _windows(han or hangul, 2)
    return found or _windows(run, 3)


def _windows(run: str, width: int) -> list[str]:
    return [run[at : at + width] for at in range(max(1, len(run) - width + 1))]


@cache
def stemmer_of(language: str) -> str:
    """English for a language that has none, since the Latin words in its pages mostly are."""
    code = {"nb": "no", "nn": "no"}.get(language, language)
    if not re.fullmatch("[a-z]{2}", code):
        return "en"
    try:
        Stemmer.Stemmer(code)
    except KeyError:
        return "en"
    return code


@cache
def stems(stemmer: str) -> Callable[[str], str]:
    """From a word to its term. That names the stemmer, so one language's stem never meets another's word."""
    snowball = Stemmer.Stemmer(stemmer, 0)
    prefix = "" if stemmer == "en" else f"{stemmer}:"

    def stem(word: str) -> str:
        with _stemming:
            stemmed = snowball.stemWord(word[:LONGEST_WORD])
        return prefix + _unaccented(stemmed or word[:LONGEST_WORD])

    return _WordCache(stem).__getitem__


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word)))


def _symbol(word: str) -> str:
    return chr(0x40000 + crc32(_unaccented(word).encode()) % 0xD0000)  # above every script


_symbols = _WordCache(_symbol).__getitem__


def sequence(found: list[str]) -> str:
    """Each word hashed to one character, so that a phrase is a substring, and is short to scan for."""
    if not has_unspaced("".join(found)):
        return "".join(map(_symbols, found))
    return "".join([piece if is_unspaced(piece) else _symbols(piece) for piece in found])
