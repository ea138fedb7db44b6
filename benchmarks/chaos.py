"""Faults in a seeded random order during one crawl. `python -m benchmarks.chaos`."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness.chaos.trial import run

parser = argparse.ArgumentParser(
    description="A crawl under faults. Run it as root to have a full disk among them."
)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--urls", type=int, default=20_000)
parser.add_argument("--hosts", type=int, default=80)
parser.add_argument("--faults", type=int, default=50)
parser.add_argument("--only", action="append", default=[], metavar="FAULT", help="repeat for several")
parser.add_argument(
    "--embedded", action="store_true", help="use the embedded ClickHouse, which is never away"
)
parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the commands' logs in this new folder")
options = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    report = run(
        options.keep or Path(scratch),
        seed=options.seed,
        urls=options.urls,
        hosts=options.hosts,
        faults=options.faults,
        outage=None if options.embedded else 60,
        only=options.only,
        say=lambda text: print(text, file=sys.stderr, flush=True),
    )
print(", ".join(f"{name} ({n})" for name, n in Counter(fault.name for fault in report.faults).items()))
print(f"{report.urls:,} URLs, {report.requests:,} requests, {report.repeats} of them repeated")
print(f"{len(report.complaints)} complaints", *report.complaints[:50], sep="\n")
sys.exit(bool(report.complaints))
