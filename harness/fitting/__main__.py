"""Fits the main-text model on the public labelled pages, and writes it into the package.

Run as `python -m harness.fitting [FOLDER]`, where FOLDER holds `page-types`, `articles` and `pages`.
`python -m benchmarks.extraction` measures the same steps on sites that a fit did not see.
"""

import sys
from pathlib import Path

from harness.fitting.examples import example_of
from harness.fitting.fit import fit
from harness.scores.extraction import DATA
from harness.scores.labelled_pages import labelled_pages

MODEL = Path(__file__).resolve().parents[2] / "agents" / "content" / "main" / "learned" / "model.npz"

if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else DATA
    if not (folder / "page-types").is_dir():
        sys.exit(f"{folder} does not hold the public test data; give its folder as the argument")
    model = fit([example for example in map(example_of, labelled_pages(folder)) if example])
    with MODEL.open("wb") as file:
        model.save(file)
    print(f"{MODEL}: {MODEL.stat().st_size:,} bytes")
