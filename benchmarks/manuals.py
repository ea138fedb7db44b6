"""The share of a manual's paragraphs that are in `text`, and of its headings and code blocks in `markdown`.

Run as `python -m benchmarks.manuals [FOLDER...]`. The default folders are those of the Debian packages
python3.11-doc, postgresql-doc-15 and debian-reference-ja.
"""

import argparse
import random
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from harness.scores.manuals import KINDS, missed, true_parts
from tidecrawl.agents.content.encodings import decode
from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.results import Asked, Content
from tidecrawl.schemas.bodies import pack

MANUALS = [
    Path("/usr/share/doc/python3.11/html"),
    Path("/usr/share/doc/postgresql-doc-15/html"),
    Path("/usr/share/debian-reference"),
]


def score(folder: Path, sample: int | None, list_misses: bool) -> str:
    files = sorted(file for file in folder.rglob("*.htm*") if file.suffix in (".html", ".htm"))
    if sample is not None and sample < len(files):
        files = sorted(random.Random(0).sample(files, sample))
    wanted: Counter[str] = Counter()
    lost: Counter[str] = Counter()
    for file in files:
        body, name = file.read_bytes(), file.relative_to(folder)
        if not body.strip():
            continue
        url = f"https://manual.example/{name}"
        read = read_body(pack(body), datetime.now(UTC), url, "text/html", "", Asked(markdown=True))
        content = read if isinstance(read, Content) else Content()
        parts = true_parts(decode(body).text)
        misses = missed(parts, content.text, content.markdown)
        wanted.update(part.kind for part in parts)
        lost.update(part.kind for part in misses)
        if list_misses:
            for part in misses:
                print(f"{name}: {part.kind}: {str(part)[:160]!r}")
    shares = [
        f"{kind} {wanted[kind] - lost[kind]} of {wanted[kind]} ({1 - lost[kind] / wanted[kind]:.2%})"
        for kind in KINDS
        if wanted[kind]
    ]
    return ", ".join([f"{folder}: {len(files)} pages", *shares])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=MANUALS, metavar="FOLDER")
    parser.add_argument(
        "--sample", type=int, metavar="N", help="read N pages of each folder, the same each time"
    )
    parser.add_argument("--misses", action="store_true", help="list each part that was not found")
    options = parser.parse_args()
    for folder in options.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
        print(score(folder, options.sample, options.misses), flush=True)


if __name__ == "__main__":
    main()
