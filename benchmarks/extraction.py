"""Quality and cost of extraction on the public test data, beside plain trafilatura with `fast=True`.

Run as `python -m benchmarks.extraction [FOLDER]`, where FOLDER holds `articles` and `pages`.
"""

import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from harness.scores.extraction import DATA, article_f1, articles, decoded_right, pages, snippet_f1
from tidecrawl.schemas.bodies import pack


def main(data: Path) -> None:
    import trafilatura

    from tidecrawl.agents.content.text.body import read_body, warm_up
    from tidecrawl.agents.content.text.results import Asked, Content

    def ours(shortcuts: bool, body: bytes) -> str:
        content = read_body(pack(body), datetime.now(UTC), "", "text/html", "", Asked(shortcuts=shortcuts))
        return content.text if isinstance(content, Content) else ""

    def plain(body: bytes) -> str:
        found = trafilatura.bare_extraction(body, fast=True, include_comments=False, with_metadata=True)
        return getattr(found, "text", None) or ""

    warm_up()
    documents = pages(data)
    right = sum(decoded_right(body, entry) for body, entry in documents)
    print(f"decoded right: {right} of {len(documents)} ({right / len(documents):.1%})")

    news, others = articles(data), pages(data, "trafilatura/")
    readers: dict[str, Callable[[bytes], str]] = {
        "tidecrawl": partial(ours, True),
        "always trafilatura": partial(ours, False),
        "trafilatura": plain,
    }
    texts: dict[str, list[str]] = {name: [] for name in readers}
    spent = dict.fromkeys(readers, 0.0)
    plain(news[0][0])
    # Page by page in turn, so that a change in the machine's load falls on both.
    for body, _ in news + others:
        for name, read in readers.items():
            start = time.process_time()
            texts[name].append(read(body))
            spent[name] += time.process_time() - start

    labelled = [entry["file"] for _, entry in documents if not entry["file"].startswith("charsets")]
    held_out = set(labelled[(len(news) + 1) % 2 :: 2])  # numbered on from the articles
    print(f"{len(news)} articles and {len(others)} pages with snippets; all read metadata too")
    print("The rules were written against the even-numbered pages. In brackets: the others alone.")
    print(f"{'':18} {'article F1':>14} {'snippet F1':>14} {'CPU ms a page':>14} {'ratio':>6}")
    for name, found in texts.items():
        bodies = list(zip(found[: len(news)], (entry["articleBody"] for _, entry in news), strict=True))
        snippets = list(zip(found[len(news) :], (entry for _, entry in others), strict=True))
        unseen = [pair for pair in snippets if pair[1]["file"] in held_out]
        article = f"{article_f1(bodies):.3f} ({article_f1(bodies[1::2]):.3f})"
        snippet = f"{snippet_f1(snippets):.3f} ({snippet_f1(unseen):.3f})"
        cost, ratio = 1000 * spent[name] / len(found), spent[name] / spent["trafilatura"]
        print(f"{name:18} {article:>14} {snippet:>14} {cost:14.1f} {ratio:6.2f}")


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else DATA
    if not (folder / "pages" / "index.json").is_file():
        sys.exit(f"{folder} does not hold the public test data; give its folder as the argument")
    main(folder)
