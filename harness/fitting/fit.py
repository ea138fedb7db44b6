"""The steps of a fit. Each later step is given what the earlier ones make of sites that they did not see."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from harness.fitting.examples import Example
from tidecrawl.agents.content.main.article import article_of
from tidecrawl.agents.content.main.grams import BUCKETS, Floats, Grams, Ints
from tidecrawl.agents.content.main.learned.features import Lexicon, block_features, context_features
from tidecrawl.agents.content.main.learned.forest import LEAVES, Forest
from tidecrawl.agents.content.main.learned.model import WEIGHT_STEP, Model
from tidecrawl.agents.content.main.learned.page_types import (
    NAME_BUCKETS,
    PAGE_TYPES,
    name_buckets,
    shape_of,
    type_chances,
)

_PARTS = 4
_FEWEST_SITES = 4  # that must share a run of bytes for it to get a weight, so that none is a site's own
_PRIOR_SITES = 5
# Trees, their learning rate, and the weight under which blocks are sampled.
_FIRST, _SECOND = (30, 0.2, 0.04), (110, 0.085, 0.006)


def fit(examples: Sequence[Example]) -> Model:
    sites = sorted({example.page.site for example in examples})
    part_of = {site: number % _PARTS for number, site in enumerate(sites)}
    parts = np.array([part_of[example.page.site] for example in examples])

    def without(part: int) -> list[Example]:
        return [example for example, own in zip(examples, parts, strict=True) if own != part]

    tallies = np.array(
        [_tallies([examples[at] for at in np.flatnonzero(parts == part)]) for part in range(_PARTS)]
    )
    lexicons = [_lexicon(tallies.sum(axis=0) - each) for each in tallies]
    types = [_page_types(without(part)) for part in range(_PARTS)]
    features = [
        block_features(
            each.measures,
            each.nesting,
            lexicons[part],
            type_chances(each.measures, types[part]),
            article_of(each.measures),
        )
        for each, part in zip(examples, parts, strict=True)
    ]
    halves = [np.flatnonzero(parts % 2 != half) for half in range(2)]
    firsts = [
        _forest([examples[at] for at in half], [features[at] for at in half], *_FIRST) for half in halves
    ]
    with_context = [
        np.concatenate([rows, context_features(each.measures, each.nesting, firsts[part % 2].chances(rows))])
        for each, rows, part in zip(examples, features, parts, strict=True)
    ]
    return Model(
        _lexicon(tallies.sum(axis=0)),
        _page_types(examples),
        _forest(examples, features, *_FIRST),
        _forest(examples, with_context, *_SECOND),
    )


def _tallies(examples: Sequence[Example]) -> Floats:
    """For wording and for names, and each bucket: the sites that have it, and the sum of their mean labels."""
    seen: dict[tuple[str, int], list[tuple[Ints, Floats]]] = defaultdict(list)
    for example in examples:
        page, known = example.measures, example.weights > 0
        seen[example.page.site, 0].append(_spread(page.wording, example.labels, known))
        sums = page.box_sums(np.array([example.labels * page.size * known, page.size * known]))
        names = np.concatenate([page.box_name, page.block_name])
        main = np.bincount(names, np.concatenate([sums[0], example.labels * page.size * known]))
        whole = np.bincount(names, np.concatenate([sums[1], page.size * known]))
        seen[example.page.site, 1].append(_spread(page.names, main / whole.clip(1), whole > 0))
    tallies = np.zeros((2, 2, BUCKETS), np.float32)
    for (_, kind), pairs in seen.items():
        buckets, labels = map(np.concatenate, zip(*pairs, strict=True))
        distinct, numbers = np.unique(buckets, return_inverse=True)
        tallies[kind, 0, distinct] += 1
        tallies[kind, 1, distinct] += np.bincount(numbers, labels) / np.bincount(numbers)
    return tallies


def _spread(grams: Grams, labels: Floats, known: Any) -> tuple[Ints, Floats]:
    lengths = np.diff([*grams.starts, len(grams.buckets)])
    wanted = known.repeat(lengths) & (grams.buckets > 0)
    return grams.buckets[wanted], labels.repeat(lengths)[wanted]


def _lexicon(tallies: Floats) -> Lexicon:
    def weights(sites: Floats, labels: Floats) -> Floats:
        usual = labels.sum() / sites.sum()
        chance = (labels + usual * _PRIOR_SITES) / (sites + _PRIOR_SITES)
        odds = (np.log(chance / (1 - chance)) - np.log(usual / (1 - usual))) / 4 * (sites >= _FEWEST_SITES)
        return np.asarray((odds.clip(-1, 1) / WEIGHT_STEP).round() * WEIGHT_STEP, np.float32)

    return Lexicon(*(weights(*each) for each in tallies))


def _page_types(examples: Sequence[Example]) -> Floats:
    typed = [example for example in examples if example.page.page_type]
    buckets = [name_buckets(example.measures) for example in typed]
    counts = np.array(list(map(len, buckets)))
    names = csr_array(
        ((counts**-0.5).repeat(counts), np.concatenate(buckets), [0, *counts.cumsum()]),
        (len(typed), NAME_BUCKETS),
    )
    rows = hstack([names, csr_array(np.array([shape_of(example.measures) for example in typed]))]).tocsr()
    kinds = [PAGE_TYPES.index(example.page.page_type) for example in typed]
    weights = (len(kinds) / len(PAGE_TYPES) / np.bincount(kinds)) ** 0.5
    fitted = LogisticRegression(C=10, tol=1e-3, max_iter=300).fit(rows, kinds, weights[kinds])
    return np.vstack([fitted.coef_.T, fitted.intercept_]).astype(np.float16).astype(np.float32)


def _forest(
    examples: Sequence[Example], features: Sequence[Floats], trees: int, rate: float, floor: float
) -> Forest:
    labels = np.concatenate([example.labels for example in examples])
    weights = np.concatenate([example.weights for example in examples])
    # Most blocks are short and weigh little, so a sample of those stands for all of them.
    random = np.random.default_rng(0)
    taken = random.random(len(weights)) < weights / floor
    booster = HistGradientBoostingClassifier(
        learning_rate=rate, max_iter=trees, max_leaf_nodes=LEAVES, min_samples_leaf=40, l2_regularization=20,
        max_features=0.3, max_bins=63, early_stopping=False, random_state=0,
    )  # fmt: skip
    rows = np.concatenate(features, axis=1)[:, taken]
    # Rounding each feature up to a quantile spares scikit-learn its slow weighted ones.
    edges = np.quantile(rows, np.linspace(0, 1, 60), axis=1, method="lower").T
    ranks = np.array([each.searchsorted(row) for each, row in zip(edges, rows, strict=True)], float)
    booster.fit(ranks.T, labels[taken] > 0.5, weights[taken].clip(floor) / floor)
    forest = _as_arrays(booster)
    return forest._replace(thresholds=edges[forest.features, forest.thresholds.astype(int).clip(0, 59)])


def _as_arrays(booster: HistGradientBoostingClassifier) -> Forest:
    """scikit-learn has no public way to read these trees."""
    trees = [tree.nodes for (tree,) in booster._predictors]
    shape = (LEAVES - 1, len(trees))
    forest = Forest(
        np.zeros(shape, np.int16), np.zeros(shape, np.float32), np.zeros(shape, np.uint16),
        np.zeros((len(trees), LEAVES), np.float32),
    )  # fmt: skip
    for number, nodes in enumerate(trees):
        leaves: list[float] = []
        tests: list[tuple[int, float, int]] = []
        _flatten(nodes, 0, leaves, tests)
        forest.values[number, : len(leaves)] = leaves
        for column, values in zip(forest[:3], zip(*tests, strict=True), strict=False):
            column[: len(tests), number] = values
    forest.values[0] += booster._baseline_prediction.item()
    return forest


def _flatten(nodes: Any, at: int, leaves: list[float], tests: list[tuple[int, float, int]]) -> None:
    node, first = nodes[at], len(leaves)
    if node["is_leaf"]:
        leaves.append(node["value"])
        return
    _flatten(nodes, node["left"], leaves, tests)
    tests.append((node["feature_idx"], node["num_threshold"], (1 << len(leaves)) - (1 << first)))
    _flatten(nodes, node["right"], leaves, tests)
