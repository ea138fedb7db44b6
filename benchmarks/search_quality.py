"""nDCG@10 of search, through the real index, on public test collections.

Run as `python -m benchmarks.search_quality [FOLDER]`, where FOLDER holds `cranfield` and `jsquad`.
"""

import csv
import json
import math
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from benchmarks.search_corpus import page_of
from tidecrawl.agents.sink import rows
from tidecrawl.infra.search import index, search
from tidecrawl.infra.store import Store, open_store
from tidecrawl.schemas.settings import Settings

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "labelled" / "search"
LANGUAGES = {"cranfield": "en", "jsquad": "ja"}
_SITE = "collection.example"


def records(file: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def judged(folder: Path) -> list[tuple[str, set[str]]]:
    """Each query with its relevant documents. Those at even places were tuned on."""
    relevant = defaultdict(set)
    with (folder / "qrels.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if int(row["relevance"]) > 0:
                relevant[row["query_id"]].add(row["doc_id"])
    return [(query["text"], relevant[query["id"]]) for query in records(folder / "queries.jsonl")]


def ndcg(found: list[str], relevant: set[str]) -> float:
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    gained = sum(gain for gain, id in zip(gains, found, strict=False) if id in relevant)
    return gained / sum(gains[: len(relevant)])


def load(store: Store, folder: Path) -> None:
    pages = [
        page_of(f"https://{_SITE}/{each['id']}", _SITE, each["title"], each["text"], LANGUAGES[folder.name])
        for each in records(folder / "docs.jsonl")
    ]
    rows.write(store, pages, [], [])
    index.write(store, pages, [])


def scores(store: Store, queries: list[tuple[str, set[str]]]) -> list[float]:
    """Queries are taken as typed, so a dash or a quotation mark in one is an operator."""
    return [
        ndcg([hit.url.rpartition("/")[2] for hit in search(store, text).hits], relevant)
        for text, relevant in queries
    ]


def main() -> None:
    data = Path(sys.argv[1]) if len(sys.argv) > 1 else DATA
    for name in LANGUAGES:
        with tempfile.TemporaryDirectory() as folder, open_store(Settings(data=folder), owner=True) as store:
            load(store, data / name)
            each = scores(store, judged(data / name))
        halves = f"tuning half {fmean(each[::2]):.3f}, held-out half {fmean(each[1::2]):.3f}"
        print(f"{name}: {len(each):,} queries, nDCG@10 {fmean(each):.4f}; {halves}", flush=True)


if __name__ == "__main__":
    main()
