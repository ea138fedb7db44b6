"""Public test collections for search, and nDCG@10 on them."""

import csv
import json
import math
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from tidecrawl.infra.search import index, search
from tidecrawl.infra.store import Store
from tidecrawl.infra.store.tables import rows
from tidecrawl.schemas.output.pages import Page

DATA = Path(__file__).resolve().parents[3] / "shared" / "data" / "labelled" / "search"
LANGUAGES = {"cranfield": "en", "jsquad": "ja"}
_WHEN = datetime.now(UTC)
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


def page_of(url: str, site: str, title: str, text: str, language: str) -> Page:
    blank = dict.fromkeys(("date", "author", "description", "canonical_url", "encoding", "extractor"), "")
    return Page(
        fetch_id=url, fetched_at=_WHEN, extracted_at=_WHEN, url=url, submitted_url=url, host=site, site=site,
        depth=0, title=title, text=text, language=language, **blank,
    )  # fmt: skip
