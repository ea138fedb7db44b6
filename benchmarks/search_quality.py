"""nDCG@10 of search, through the real index, on public test collections.

Run as `python -m benchmarks.search_quality [FOLDER]`, where FOLDER holds `cranfield` and `jsquad`.
"""

import sys
import tempfile
from pathlib import Path
from statistics import fmean

from harness.scores.search import DATA, LANGUAGES, judged, load, scores
from tidecrawl.infra.store import open_store
from tidecrawl.schemas.settings import Settings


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
