"""Boosted trees as plain arrays, evaluated for all of a page's blocks at once.

This is QuickScorer's method (Lucchese and others, 2015). Every test that sends a block to the right rules out the
leaves on its left, and the block ends in the first leaf that no test ruled out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..grams import Floats

LEAVES = 16
_AT_ONCE = 512  # blocks, which bounds the memory that a long page takes
_FIRST_BIT = np.log2(np.maximum(np.arange(1 << LEAVES) & -np.arange(1 << LEAVES), 1)).astype(np.uint8)


class Forest(NamedTuple):
    """The first three have a row for each of a tree's tests, and a column for each tree."""

    features: NDArray[np.int16]
    thresholds: Floats
    left_leaves: NDArray[np.uint16]  # a bit for each
    values: Floats  # a row of log-odds for each tree

    def chances(self, features: Floats) -> Floats:
        parts = [
            self._log_odds(features[:, at : at + _AT_ONCE]) for at in range(0, features.shape[1], _AT_ONCE)
        ]
        return np.asarray(1 / (1 + np.exp(-np.concatenate(parts))), np.float32)

    def _log_odds(self, features: Floats) -> Floats:
        ruled_out = np.zeros((len(self.values), features.shape[1]), np.uint16)
        for feature, threshold, leaves in zip(self.features, self.thresholds, self.left_leaves, strict=True):
            ruled_out |= (features.take(feature, axis=0) > threshold[:, None]) * leaves[:, None]
        leaf = _FIRST_BIT.take(~ruled_out) + np.arange(0, self.values.size, LEAVES)[:, None]
        return np.asarray(self.values.take(leaf).sum(axis=0))
