"""How often the title, date and author agree with the labels of the public test data.

Run as `python -m benchmarks.metadata [FOLDER]`, where FOLDER holds `page-types` and `pages`.
"""

import sys
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

from harness.scores.extraction import DATA
from harness.scores.metadata import agrees, labelled_pages
from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.results import Content
from tidecrawl.schemas.bodies import pack


def main(data: Path) -> None:
    scores: dict[tuple[str, str], tuple[list[bool], list[bool]]] = defaultdict(lambda: ([], []))
    for page in labelled_pages(data):
        read = read_body(pack(page.body), datetime.now(UTC), page.url, "text/html", "")
        content = read if isinstance(read, Content) else read.known or Content()
        for field, label in page.labels.items():
            right = agrees(field, getattr(content, field), label)
            scores[page.collection, field if label else f"no {field}"][page.held_out].append(right)
    print("The share that is right, and of how many pages. The rules were written against the first half.")
    print(f"{'':22} {'half of the sites':>18} {'the other half':>18}")
    for (collection, field), halves in sorted(scores.items()):
        cells = (f"{fmean(half):.3f} of {len(half):3}" if half else "" for half in halves)
        print(f"{collection:11} {field:10}", *(f"{cell:>18}" for cell in cells))


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else DATA
    if not (folder / "page-types" / "truth.json.gz").is_file():
        sys.exit(f"{folder} does not hold the public test data; give its folder as the argument")
    main(folder)
