"""How well products are read with no parser, and how well parsers are learned from two pages.

Run as `python -m benchmarks.products [automatic|learned] [--errors]`. It needs ../shared/data. Every other shop, in
the order of their names, was held out while the rules were written, and its errors are not printed.
"""

import gzip
import json
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path

from tidecrawl.agents.parse import automatic
from tidecrawl.agents.parse.articles import is_only_an_article
from tidecrawl.agents.parse.document import Document, source_of, tidy
from tidecrawl.agents.parse.learning import Example, learn
from tidecrawl.agents.parse.selecting import value_of
from tidecrawl.agents.parse.signs import may_be_product
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.parsers import Field
from tidecrawl.schemas.urls import host_of

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SCORED = ("price", "sku", "availability")
HALVES = ("development", "held out")


def document_at(file: Path) -> Document:
    """With no URL, as `tidecrawl extract` has it."""
    return Document(source_of(pack(gzip.decompress(file.read_bytes())), "text/html", ""))


def reading_of(file: Path) -> automatic.Reading:
    """As the stage has it, behind its quick tests."""
    if not may_be_product(gzip.decompress(file.read_bytes())):
        return automatic.Reading("passed over", [], {})
    document = document_at(file)
    return (
        automatic.Reading("passed over", [], {})
        if is_only_an_article(document.source)
        else automatic.read(document)
    )


def automatic_counts(errors: bool = False) -> Counter:
    """By half, field and verdict."""
    folder, counts = DATA / "labelled" / "products", Counter()
    truth = json.loads((folder / "ground-truth.json").read_text())
    shops = sorted({host_of(each["url"]) for each in truth.values()})
    for id, wanted in truth.items():
        half = HALVES[shops.index(host_of(wanted["url"])) % 2]
        reading = reading_of(folder / "html" / f"{id}.html.gz")
        counts[half, "pages", reading.kind] += 1
        for name in SCORED:
            value = getattr(reading.products[0], name) if reading.kind == automatic.PRODUCT else None
            accepted = [Decimal(each.strip()) if name == "price" else each for each in wanted.get(name, [])]
            right = value in accepted
            counts[half, name, "right"] += right
            counts[half, name, "wrong"] += (bool(value) and not right) + (bool(accepted) and not right)
            counts[half, "out of stock", "found"] += right and value == "OutOfStock"
            if errors and half == HALVES[0] and not right and (value or accepted):
                print(
                    id[:6], wanted["url"][:40], reading.kind, name, value, accepted, reading.sources.get(name)
                )
    return counts


def f1(counts: Counter, name: str, halves: tuple[str, ...] = HALVES) -> float:
    right, wrong = (sum(counts[half, name, verdict] for half in halves) for verdict in ("right", "wrong"))
    return 2 * right / (2 * right + wrong)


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


def learned_counts(errors: bool = False) -> Counter:
    """By half, site and verdict. It learns from each site's first two pages, and their first accepted values."""
    counts = Counter()
    for number, file in enumerate(sorted((DATA / "labelled" / "shop-sites").glob("*/truth.json"))):
        half, pages = HALVES[number % 2], json.loads(file.read_text())["pages"]
        pages = [(document_at(file.with_name(f"{id}.html.gz")), each["fields"]) for id, each in pages.items()]
        for name in pages[0][1]:
            examples = [
                Example(document, fields[name][0]) for document, fields in pages[:2] if fields.get(name)
            ]
            field = learn(name, examples).field if examples else Field()
            for document, fields in pages[2:]:
                if accepted := [tidy(each) for each in fields.get(name, [])]:
                    value = value_of(document, name, field)
                    counts[half, file.parent.name, value in accepted] += 1
                    if errors and half == HALVES[0] and value not in accepted:
                        print(file.parent.name, name, repr(value), accepted, field.selectors)
    return counts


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
