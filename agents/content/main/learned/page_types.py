"""What kind of page it is, by a linear model of its class names, its declared types and its shape."""

import numpy as np

from ..grams import Floats, Ints
from ..measures import DIGITS, GROUP_OF, PROSE, Measures

PAGE_TYPES = ("article", "collection", "documentation", "forum", "listing", "product", "service")
NAME_BUCKETS = 1 << 13


def name_buckets(page: Measures) -> Ints:
    present = np.zeros(NAME_BUCKETS, bool)
    present[page.names.buckets & (NAME_BUCKETS - 1)] = True
    return np.flatnonzero(present)


def shape_of(page: Measures) -> Floats:
    size, prose = page.size, page.prose
    tags = np.bincount(page.group, minlength=len(GROUP_OF))[: max(GROUP_OF.values()) + 1]
    is_paragraph = page.group[page.owner] == GROUP_OF["p"]
    by_parent = np.bincount(page.parent[page.owner], prose * is_paragraph)
    is_short = size < PROSE
    counts = [
        len(size),
        prose.sum() / 100,
        by_parent.max() / 100,
        (prose > 300).sum(),
        page.prices.sum(),
        (is_short & (page.characters[DIGITS] > 3)).sum(),
        (page.repeats > 3).sum(),
        ((page.linked > 30) & (page.linked > 0.8 * size)).sum(),
        (page.controls > 0).sum(),
    ]
    shares = [by_parent.max() / (prose.sum() + 1), prose.sum() / size.sum(), page.linked.sum() / size.sum()]
    return np.concatenate(
        [np.log1p(tags) / 4, np.log1p(counts) / 3, shares, page.declared / 2], dtype=np.float32
    )


def type_chances(page: Measures, weights: Floats) -> Floats:
    """`weights` has a row for each name bucket, then for each measure of the shape, then the intercepts."""
    buckets = name_buckets(page)
    scores = np.ones(len(buckets), np.float32) @ weights.take(buckets, axis=0) / np.sqrt(len(buckets))
    scores = scores + shape_of(page) @ weights[NAME_BUCKETS:-1] + weights[-1]
    odds = np.exp(scores - scores.max())
    return np.asarray(odds / odds.sum(), np.float32)
