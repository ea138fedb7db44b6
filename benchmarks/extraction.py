"""Quality and cost of extraction on the public test data, beside plain trafilatura with `fast=True`.

Run as `python -m benchmarks.extraction [FOLDER]`, where FOLDER holds `articles` and `pages`.
"""

import gzip
import json
import re
import sys
import time
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import fmean, harmonic_mean
from typing import Any

from tidecrawl.agents.encodings import decode
from tidecrawl.schemas.bodies import pack

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "web"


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


def main(data: Path) -> None:
    import trafilatura

    from tidecrawl.agents.extract.content import Asked, Content
    from tidecrawl.agents.extract.reading import read_body, warm_up

    def ours(shortcuts: bool, body: bytes) -> str:
        content = read_body(pack(body), datetime.now(UTC), "", "text/html", "", Asked(shortcuts=shortcuts))
        return content.text if isinstance(content, Content) else ""

    def plain(body: bytes) -> str:
        found = trafilatura.bare_extraction(body, fast=True, include_comments=False, with_metadata=True)
        return getattr(found, "text", None) or ""

    warm_up()
    documents = pages(data)
    right = sum(decoded_right(body, entry) for body, entry in documents)
    print(f"decoded right: {right} of {len(documents)} ({right / len(documents):.1%})")

    news, others = articles(data), pages(data, "trafilatura/")
    readers: dict[str, Callable[[bytes], str]] = {
        "tidecrawl": partial(ours, True),
        "always trafilatura": partial(ours, False),
        "trafilatura": plain,
    }
    texts: dict[str, list[str]] = {name: [] for name in readers}
    spent = dict.fromkeys(readers, 0.0)
    plain(news[0][0])
    # Page by page in turn, so that a change in the machine's load falls on both.
    for body, _ in news + others:
        for name, read in readers.items():
            start = time.process_time()
            texts[name].append(read(body))
            spent[name] += time.process_time() - start

    labelled = [entry["file"] for _, entry in documents if not entry["file"].startswith("charsets")]
    held_out = set(labelled[(len(news) + 1) % 2 :: 2])  # numbered on from the articles
    print(f"{len(news)} articles and {len(others)} pages with snippets; all read metadata too")
    print("The rules were written against the even-numbered pages. In brackets: the others alone.")
    print(f"{'':18} {'article F1':>14} {'snippet F1':>14} {'CPU ms a page':>14} {'ratio':>6}")
    for name, found in texts.items():
        bodies = list(zip(found[: len(news)], (entry["articleBody"] for _, entry in news), strict=True))
        snippets = list(zip(found[len(news) :], (entry for _, entry in others), strict=True))
        unseen = [pair for pair in snippets if pair[1]["file"] in held_out]
        article = f"{article_f1(bodies):.3f} ({article_f1(bodies[1::2]):.3f})"
        snippet = f"{snippet_f1(snippets):.3f} ({snippet_f1(unseen):.3f})"
        cost, ratio = 1000 * spent[name] / len(found), spent[name] / spent["trafilatura"]
        print(f"{name:18} {article:>14} {snippet:>14} {cost:14.1f} {ratio:6.2f}")


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else DATA
    if not (folder / "pages" / "index.json").is_file():
        sys.exit(f"{folder} does not hold the public test data; give its folder as the argument")
    main(folder)
