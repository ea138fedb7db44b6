"""The cost of indexing and the time of a query, on made-up pages of 5 KB in embedded ClickHouse.

Run as `python -m benchmarks.search_speed [--pages N] [--data DIR]`. A folder that is given keeps its index for
the next run.
"""

import argparse
import multiprocessing
import random
import tempfile
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache

import numpy as np

from benchmarks.search_corpus import Corpus
from tidecrawl.infra.search import index, search
from tidecrawl.infra.store import Store, open_store
from tidecrawl.infra.store.tables import rows
from tidecrawl.schemas.output.pages import Page
from tidecrawl.schemas.settings import Settings

BATCH = 2_000
ROUNDS = 15


@cache
def _corpus() -> Corpus:
    return Corpus()


def _batch(start: int, end: int) -> list[Page]:
    return [_corpus().page(number) for number in range(start, end)]


def batches(start: int, end: int) -> Iterator[list[Page]]:
    """Made in another process, a few ahead."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        ahead: deque[Future] = deque()
        for first in range(start, end, BATCH):
            ahead.append(pool.submit(_batch, first, min(end, first + BATCH)))
            if len(ahead) > 2:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def fill(store: Store, pages: int) -> None:
    have = store.rows("SELECT count() AS n FROM search_versions FINAL")[0]["n"]
    storing = indexing = 0.0
    for batch in batches(have, pages):
        began = time.perf_counter()
        store.insert("page_rows", [rows.page_row(page) for page in batch])
        middle = time.perf_counter()
        index.write(store, batch, [])
        storing, indexing = storing + middle - began, indexing + time.perf_counter() - middle
    if pages > have:
        each = 1000 / (pages - have)
        print(f"ms a page: storing {storing * each:.2f}, indexing {indexing * each:.2f}", flush=True)
    while store.rows("SELECT 1 FROM system.merges"):
        time.sleep(1)
    for row in store.rows(
        "SELECT table, count() AS parts, sum(bytes_on_disk) AS size FROM system.parts "
        "WHERE active AND table IN ('page_rows', 'search_rows') GROUP BY table"
    ):
        print(f"{row['table']}: {row['size'] / pages:,.0f} bytes a page, in {row['parts']} parts")


def measure(store: Store, pages: int) -> None:
    chance, times = random.Random(1), defaultdict(list)
    for _ in range(ROUNDS):
        for language in ("en", "ja"):
            for kind, query in _corpus().queries(language, pages, chance).items():
                began = time.perf_counter()
                search(store, query)
                times[f"{language} {kind}"].append(1000 * (time.perf_counter() - began))
    times["all"] = [each for group in times.values() for each in group]
    for kind, group in times.items():
        median, tail = np.percentile(group, [50, 95])
        print(f"{kind:<28}{len(group):>4} queries, median {median:>6.0f} ms, p95 {tail:>6.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--data")
    asked = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_store(Settings(data=asked.data or scratch), owner=True) as store,
    ):
        fill(store, asked.pages)
        measure(store, asked.pages)


if __name__ == "__main__":
    main()
