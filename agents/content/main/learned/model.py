"""The fitted model: for each block the chance that it is main text, and the page's type.

`model.npz` holds plain arrays. `python -m harness.fitting` makes it; docs/extraction.md credits its data.
"""

from functools import cache
from importlib.resources import files
from typing import IO, NamedTuple

import numpy as np

from ..article import Article
from ..grams import Floats
from ..measures import Measures
from .features import Lexicon, Nesting, block_features, context_features
from .forest import Forest
from .page_types import type_chances

WEIGHT_STEP = 1 / 127  # the lexicon is stored as whole multiples of this


class Model(NamedTuple):
    lexicon: Lexicon
    page_types: Floats
    first: Forest
    second: Forest  # also sees what the first made of the other blocks

    def type_chances(self, page: Measures) -> Floats:
        return type_chances(page, self.page_types)

    def block_chances(self, page: Measures, page_types: Floats, article: Article) -> Floats:
        nesting = Nesting(page)
        features = block_features(page, nesting, self.lexicon, page_types, article)
        context = context_features(page, nesting, self.first.chances(features))
        return self.second.chances(np.concatenate([features, context]))

    def save(self, file: IO[bytes]) -> None:
        arrays = {
            name: (each / WEIGHT_STEP).round().astype(np.int8)
            for name, each in self.lexicon._asdict().items()
        }
        for name, forest in (("first", self.first), ("second", self.second)):
            arrays |= {f"{name}_{part}": each for part, each in forest._asdict().items()}
        np.savez_compressed(file, allow_pickle=False, page_types=self.page_types.astype(np.float16), **arrays)


def load(file: IO[bytes]) -> Model:
    with np.load(file, allow_pickle=False) as arrays:
        return Model(
            Lexicon(*(arrays[name] * np.float32(WEIGHT_STEP) for name in Lexicon._fields)),
            arrays["page_types"].astype(np.float32),
            *(Forest(*(arrays[f"{name}_{part}"] for part in Forest._fields)) for name in ("first", "second")),
        )


@cache
def shipped_model() -> Model:
    with (files(__package__) / "model.npz").open("rb") as file:
        return load(file)
