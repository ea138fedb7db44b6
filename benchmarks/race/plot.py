"""`python -m benchmarks.race.plot RUNS IMAGE` draws the runs that `--out` kept: bars are medians, and dots runs."""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

_OURS, _PEER = "#1f7a8c", "#a9a9a9"
_PANELS = [
    ("main", "a second", "Fetch, extract and store:\npages a second"),
    ("main", "a CPU second", "Fetch, extract and store:\npages a CPU second"),
    ("fetch", "a CPU second", "Fetch alone:\npages a CPU second"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("image", type=Path)
    options = parser.parse_args()
    runs = [json.loads(line) for line in options.runs.read_text().splitlines()]
    panels = [panel for panel in _PANELS if any(run["part"] == panel[0] for run in runs)]
    if not panels:
        parser.error(f"{options.runs} has no run of the parts main and fetch")
    figure = Figure(figsize=(3 * len(panels), 2.8), layout="constrained")
    row = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (part, measure, title) in zip(row, panels, strict=True):
        rows = defaultdict(list)
        for run in runs:
            if run["part"] == part:
                rows[run["row"]].append(run[measure])
        for name, values in rows.items():
            axes.bar(name, median(values), 0.6, color=_OURS if name.startswith("tidecrawl") else _PEER)
            axes.plot([name] * len(values), values, "k.", markersize=4)
            axes.annotate(
                f"{median(values):.0f}", (name, max(values)), (0, 4), textcoords="offset points", ha="center"
            )
        axes.set_title(title, fontsize=10)
        axes.margins(y=0.15)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(options.image, dpi=100)


if __name__ == "__main__":
    main()
