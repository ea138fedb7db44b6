"""How well products are read with no parser, and how well parsers are learned from two pages.

Run as `python -m benchmarks.products [automatic|learned] [--errors]`. It needs ../shared/data. Every other shop, in
the order of their names, was held out while the rules were written, and its errors are not printed.
"""

import sys
from collections import Counter

from harness.scores.products import DATA, HALVES, SCORED, automatic_counts, f1, learned_counts, reading_of


def report_automatic(errors: bool) -> None:
    counts = automatic_counts(errors)
    for halves in (HALVES[:1], HALVES[1:], HALVES):
        scores = ", ".join(f"{name} {f1(counts, name, halves):.3f}" for name in SCORED)
        found = sum(counts[half, "out of stock", "found"] for half in halves)
        kinds = Counter(
            {kind: n for (half, what, kind), n in counts.items() if what == "pages" and half in halves}
        )
        kinds = {kind: sum(counts[half, "pages", kind] for half in halves) for kind in kinds}
        print(f"{' and '.join(halves)}: {scores}; {found} out of stock found; {kinds}")
    if errors:
        return
    files = sorted((DATA / "web").glob("**/*.html.gz"))
    print(f"{len(files)} articles and other pages: {dict(Counter(reading_of(file).kind for file in files))}")


def report_learned(errors: bool) -> None:
    counts = learned_counts(errors)
    for halves in (HALVES[:1], HALVES[1:], HALVES):
        right, total = (
            sum(n for key, n in counts.items() if key[0] in halves and key[2] >= least) for least in (1, 0)
        )
        print(f"{' and '.join(halves)}: {right} of {total} values, {right / total:.1%}")


def main() -> None:
    if "automatic" not in sys.argv:
        report_learned("--errors" in sys.argv)
    if "learned" not in sys.argv:
        report_automatic("--errors" in sys.argv)


if __name__ == "__main__":
    main()
