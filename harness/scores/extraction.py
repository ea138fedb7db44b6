"""Saved pages with their true text, and the F1 of what is extracted from them."""

import gzip
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from statistics import fmean, harmonic_mean
from typing import Any

from tidecrawl.agents.content.encodings import decode

DATA = Path(__file__).resolve().parents[3] / "shared" / "data" / "web"


def articles(data: Path) -> list[tuple[bytes, dict[str, Any]]]:
    truth = json.loads((data / "articles" / "ground-truth.json").read_bytes())
    folder = data / "articles" / "html"
    return [(gzip.decompress((folder / f"{key}.html.gz").read_bytes()), truth[key]) for key in truth]


def pages(data: Path, prefix: str = "") -> list[tuple[bytes, dict[str, Any]]]:
    index = json.loads((data / "pages" / "index.json").read_bytes())
    chosen = [entry for entry in index if entry["file"].startswith(prefix)]
    return [(gzip.decompress((data / "pages" / entry["file"]).read_bytes()), entry) for entry in chosen]


def decoded_right(body: bytes, entry: dict[str, Any]) -> bool:
    text = decode(body).text
    return all(string in text for string in entry["decoded_contains"])


def article_f1(pairs: Iterable[tuple[str, str]]) -> float:
    """Over (found, true) texts: precision and recall of 4-token shingles, each averaged over pages."""
    precisions, recalls = [], []
    for found, true in ((_shingles(found), _shingles(true)) for found, true in pairs):
        common = (found & true).total()
        if found:
            precisions.append(common / found.total())
        if true:
            recalls.append(common / true.total())
    return harmonic_mean([fmean(precisions), fmean(recalls)])


def _shingles(text: str) -> Counter[tuple[str, ...]]:
    tokens = re.findall(r"\w+", text)
    return Counter(tuple(tokens[at : at + 4]) for at in range(max(len(tokens) - 3, bool(tokens))))


def snippet_f1(pairs: Iterable[tuple[str, dict[str, Any]]]) -> float:
    """Over (found text, labels): the strings that it should and should not contain."""
    right = wrong = 0
    for text, entry in pairs:
        found = _squeeze(text)
        hits = sum(_squeeze(string) in found for string in entry["with"])
        right += hits
        wrong += len(entry["with"]) - hits + sum(_squeeze(string) in found for string in entry["without"])
    return 2 * right / (2 * right + wrong)


def _squeeze(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).split())


def word_f1(found: str, true: str) -> float:
    """WCXB's measure: lower-case words as a multiset."""
    return _f1(*(Counter(re.findall(r"\w+", text.lower())) for text in (found, true)))


def character_pair_f1(found: str, true: str) -> float:
    """For scripts that put no spaces between words."""
    return _f1(*(Counter(pairwise(re.sub(r"\W", "", text))) for text in (found, true)))


def _f1(found: Counter[Any], true: Counter[Any]) -> float:
    total = found.total() + true.total()
    return 2 * (found & true).total() / total if total else 1.0
