"""Bytes to numbered lines, in whichever encoding the bytes turn out to be.

A list can be ASCII for a million lines before its first Japanese, so the encoding is judged as the evidence
comes. General detectors need more text than the few bytes in one URL; three candidates can be told apart.
Once there is enough text, a general detector checks that the file is not in some other encoding.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import chardetng_py

from ...schemas.errors import InputError
from .sources import Chunks

MAX_LINE_BYTES = 1024 * 1024
_EVIDENCE_BYTES = 16_384
_ENOUGH_TO_DETECT = 64  # bytes of distinct non-ASCII words. With half as many, kanji can pass for Chinese
_KNOWN = ("shift_jis", "cp932", "euc_jp", "cp1252")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LABELS = {"utf-8": "UTF-8", "cp932": "Shift_JIS", "euc_jp": "EUC-JP", "cp1252": "windows-1252"}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_MARKUP = re.compile(r"\ufeff?\s*(<\?xml|<!doctype|<html|<table|<urlset|\{\\rtf)", re.IGNORECASE)
_RUN = re.compile(r"([A-Za-z]?)([^\x00-\x7f]+)(?=([A-Za-z]?))")
_WESTERN = re.compile(r"[À-ÿŒœŠšŽž€£¥©®™°±²³µ·«»¿¡ªº§½¼¾´–—‘’“”„•…\xa0]{1,3}")
_JAPANESE = re.compile(r"[\u3000-\u30ff\u4e00-\u9fff\uff01-\uff9f]{2}")


class Line(NamedTuple):
    number: int
    text: str
    fault: str = ""
    more: bool = False  # a very long line comes in pieces, and this is not its last


# None means that a pipe has gone quiet.
Lines = Iterator[Line | None]


def read_lines(head: bytes, chunks: Chunks, name: str) -> Lines:
    head = head[:4096]
    wide = _wide_encoding(head)
    start = head.decode(wide or "utf-8", "replace")
    if len(_CONTROL.findall(start)) > len(start) / 25:
        raise InputError(f"{name} is not text: give a text, CSV, TSV, JSON lines or xlsx file")
    if _MARKUP.match(start):
        raise InputError(f"{name} is HTML, XML or RTF: save it as plain text, CSV or xlsx")
    decoder = _Decoder(is_unicode=bool(wide) or head.startswith(codecs.BOM_UTF8))
    number = 1
    for batch, more in _batches(_as_utf8(chunks, wide) if wide else chunks):
        if not batch:
            yield None
        decoder.learn(batch)
        for raw in batch:
            text, fault = decoder.decode(raw)
            # Joined files have a mark in the middle, and DOS ends a file with Ctrl-Z.
            yield Line(number, text.strip("\ufeff\x1a"), fault, more)
            number += not more


def _wide_encoding(head: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(3 * min(even, odd), len(head) / 50, 2):
        return "utf-16-be" if even > odd else "utf-16-le"
    return ""


def _as_utf8(chunks: Chunks, encoding: str) -> Chunks:
    """Damage comes out as invalid UTF-8, to be reported with its line."""
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    for chunk in chunks:
        if (text := decoder.decode(chunk)) or not chunk:
            yield text.encode().replace("\ufffd".encode(), b"\xff")
    if decoder.decode(b"", final=True):
        yield b"\xff"


def _batches(chunks: Chunks) -> Iterator[tuple[list[bytes], bool]]:
    """The lines that each chunk completes, or one piece of a long line; no lines when a pipe is quiet."""
    rest, after_cr = b"", False
    for chunk in chunks:
        if not chunk:
            yield [], False
            continue
        data = rest + (chunk.removeprefix(b"\n") if after_cr else chunk)
        after_cr = chunk.endswith(b"\r")
        lines = data.splitlines()
        rest = lines.pop() if lines and not data.endswith((b"\n", b"\r")) else b""
        if lines:
            yield lines, False
        if len(rest) > MAX_LINE_BYTES:
            # A comma is never part of a multi-byte character.
            cut = rest.rfind(b",", 1, -1) + 1 or len(rest) - 1
            yield [rest[:cut]], True
            rest = rest[cut:]
    if rest:
        yield [rest], False


class _Decoder:
    def __init__(self, is_unicode: bool) -> None:
        self._encoding = "utf-8"
        self._wanted = 0 if is_unicode else _EVIDENCE_BYTES
        self._utf8_lead = 0
        self._scores = {"cp932": 0.0, "euc_jp": 0.0, "cp1252": 0.0}
        self._rival = _Rival()

    def learn(self, lines: list[bytes]) -> None:
        for raw in lines:
            if self._wanted <= 0:
                break
            if raw.isascii():
                continue
            self._wanted -= min(len(raw), 256)
            if _decoded(raw, "utf-8"):
                self._utf8_lead += 1
            else:
                self._utf8_lead -= 1
                self._rival.learn(raw[:65_536])
            for encoding in self._scores:
                text = _decoded(raw, encoding)
                self._scores[encoding] += _plausibility(text[:65_536], encoding) if text else -5
            best = max(self._scores, key=self._scores.__getitem__)
            self._encoding = best if self._utf8_lead < 0 < self._scores[best] else "utf-8"

    def decode(self, raw: bytes) -> tuple[str, str]:
        """The text, and what is wrong with it."""
        text = _decoded(raw, "utf-8")
        if self._encoding != "utf-8" and not raw.isascii():
            # Files get joined: what reads well as UTF-8 is that, whatever the rest is.
            is_utf8 = text and (self._encoding == "cp1252" or _JAPANESE.search(text))
            if not is_utf8:
                text = _decoded(raw, self._encoding) or text
                if (rival := self._rival.encoding) and _decoded(raw, rival) != text:
                    fault = f"it seems to be in {rival}: save the whole file as UTF-8"
                    return raw.decode(rival, "replace"), fault
        if text is None:
            fault = f"it is not valid {_LABELS[self._encoding]}: save the whole file as UTF-8"
            return raw.decode(self._encoding, "replace"), fault
        return text, "it holds NUL bytes, so the file may be damaged" if "\0" in text else ""


class _Rival:
    """Notices an encoding that is not read. GBK, for one, is valid as EUC-JP, and would give wrong URLs."""

    def __init__(self) -> None:
        self.encoding = ""
        self._detector = chardetng_py.EncodingDetector()
        self._words: set[bytes] = set()
        self._size = 0

    def learn(self, raw: bytes) -> None:
        if not (new := set(_HIGH_BYTES.findall(raw)) - self._words):
            return
        self._words |= new
        self._size += sum(map(len, new))
        self._detector.feed(raw + b"\n", last=False)
        if self._size >= _ENOUGH_TO_DETECT:
            guess = self._detector.guess(tld=None, allow_utf8=False).replace("windows-874", "cp874")
            self.encoding = "" if codecs.lookup(guess).name in _KNOWN else guess


def _decoded(raw: bytes, encoding: str) -> str | None:
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError:
        if encoding == "euc_jp":
            with suppress(UnicodeDecodeError):
                return raw.decode("euc_jis_2004")  # has the circled digits that Windows adds
        return None


def _plausibility(text: str, encoding: str) -> float:
    """Western text has accents here and there; Japanese has runs of kana and common kanji."""
    score = 0.0
    for before, run, after in _RUN.findall(text):
        if encoding == "cp1252":
            score += len(run) if _WESTERN.fullmatch(run) else -len(run)
        elif len(run) == 1 and (before or after):
            score += min(_weight(run), 0.5)
        else:
            score += sum(map(_weight, run))
    return score


def _weight(character: str) -> float:
    if "\u3000" <= character <= "\u30ff" or "\uff01" <= character <= "\uff5e":
        return 3
    if "\uff61" <= character <= "\uff9f":  # half-width kana, which is also how EUC-JP looks in Shift_JIS
        return 0.6
    if "\ue000" <= character <= "\uf8ff" or character <= "\x9f":
        return -3
    is_common_kanji = b"\x88\x9f" <= character.encode("cp932", "replace") <= b"\x98\x72"
    return 2.5 if is_common_kanji else 0.3
