"""`python -m benchmarks.race [PART...]` runs tidecrawl and Scrapy in turn, and prints medians. Run it alone."""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.race import crawls, streams
from benchmarks.race.web import Authority, real_pages


def parts(options, authority: Authority) -> dict[str, dict]:
    """By part and row, a function that makes one run."""
    return {
        **{
            part: {
                name: partial(crawls.crawl_once, make, options.hosts, authority)
                for name, make in rows.items()
            }
            for part, rows in crawls.ROWS.items()
        },
        "slow": {
            f"{name}, {order}": partial(streams.slow_hosts, peer, order == "clustered", authority)
            for order in ("shuffled", "clustered")
            for name, peer in streams.SLOW_ROWS.items()
        },
        "gate": {
            f"{size} a message": partial(streams.duplicates, size, count, authority)
            for size, count in ((1, 100_000), (100, 300_000))
        },
        "soak": {
            name: partial(streams.soak, options.minutes, *feed, authority)
            for name, feed in streams.SOAK_FEEDS.items()
        },
        "idle": {"tidecrawl": partial(streams.idle, authority)},
    }


def show(figures: dict[str, float]) -> str:
    return "; ".join(
        f"{name} {value:,.{0 if value >= 1000 or value == int(value) else 2}f}"
        for name, value in figures.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help="main variants fetch tuning slow gate soak idle"
    )
    parser.add_argument("--hosts", type=int, default=2000, help="for main, variants, fetch and tuning")
    parser.add_argument("--minutes", type=int, default=30, help="for soak, which runs once")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="the rows whose names have this")
    parser.add_argument("--out", type=Path, help="a file to which each run is added, for `race.plot`")
    options = parser.parse_args()
    if not real_pages():
        print("The public test data is absent, so the pages are generated ones, which are easier to read.")
    with tempfile.TemporaryDirectory() as folder:
        known = parts(options, Authority(Path(folder)))
        if unknown := set(options.parts) - known.keys():
            parser.error(f"there is no part {unknown.pop()}: choose from {', '.join(known)}")
        for part in options.parts or known:
            runs = {name: [] for name in known[part] if options.only in name}
            # In turn, so that a change in the machine's speed falls on all.
            for name in [*runs] * (1 if part == "soak" else options.runs):
                runs[name].append(figures := known[part][name]())
                print(f"  {part}, {name}: {show(figures)}", flush=True)
                if options.out:
                    size = {"hosts": options.hosts} if part in crawls.ROWS else {}
                    with options.out.open("a") as out:
                        print(json.dumps({"part": part, "row": name, **size, **figures}), file=out)
            for name, each in runs.items():
                medians = {key: median(run.get(key, 0) for run in each) for key in each[0]}
                print(f"{part}, {name}, the median of {len(each)}: {show(medians)}", flush=True)


if __name__ == "__main__":
    main()
