"""Texts as hashed runs of five bytes, by which a model weighs wording and class names in any script."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

BUCKETS = 1 << 17
Flags = NDArray[np.bool_]
Floats = NDArray[np.float32]
Ints = NDArray[np.intp]

_LENGTH = 5
_PAD = "    \0"
# Case and the value of a digit tell nothing. In a name, neither does the way that its words are joined.
WORDING = bytes(range(256)).lower().translate(bytes.maketrans(b"123456789", b"0" * 9))
NAMES = bytes(code if not code or bytes([code]).isalpha() else 32 for code in range(256)).lower()


class Grams:
    """`buckets` has each text's runs, from its entry in `starts` on. Even an empty text has one."""

    def __init__(self, texts: Sequence[str], alphabet: bytes) -> None:
        joined = f" {f'{_PAD} '.join(texts)}{_PAD}"
        if joined.count("\0") != len(texts):
            joined = " " + "".join([text.replace("\0", "") + _PAD + " " for text in texts])[:-1]
        data = joined.encode(errors="replace").translate(alphabet) + bytes(8)
        eights = np.ndarray((len(data) - 8,), "<u8", data, strides=(1,))
        hashes = (eights << np.uint64(64 - 8 * _LENGTH) >> np.uint64(24)) * np.uint64(0x9E3779B97F4A7C15)
        self.buckets: Ints = (hashes >> np.uint64(64 - 17)).view(np.intp)
        ends = np.flatnonzero(np.frombuffer(data, np.uint8, len(data) - 8) == 0)
        self.starts: Ints = np.concatenate(([0], ends[:-1] + 1))
        self.counts: Ints = np.maximum(ends - self.starts - 6, 1)
        # The runs that reach into the padding or the next text go to bucket 0, which has no weight.
        self.buckets[(ends[:, None] - np.arange(7)).clip(0)] = 0

    def weighed(self, weights: Floats) -> Floats:
        """Three rows: each text's mean, least and greatest weight."""
        each = weights[self.buckets]
        found = np.empty((3, len(self.starts)), np.float32)
        np.divide(np.add.reduceat(each, self.starts), self.counts, out=found[0])
        np.minimum.reduceat(each, self.starts, out=found[1])
        np.maximum.reduceat(each, self.starts, out=found[2])
        return found
