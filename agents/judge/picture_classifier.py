"""Whether a picture shows an item alone: a logistic regression over the features that vision.py gives."""

import math
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Literal, Self

import msgspec

from ...schemas.errors import InputError
from ...schemas.messages import FORMAT

MODEL = "facebook/dinov2-small"
SHIPPED = str(files(__package__) / "head.json")
_FEATURES = 2 * 384


class Head(msgspec.Struct, kw_only=True):
    kind: Literal["tidecrawl pictures"]
    v: int = FORMAT
    model: str
    fitted_on: str
    bias: float
    weights: list[float]

    @classmethod
    def read(cls, path: str = "") -> Self:
        """The shipped one by default. Raises InputError."""
        try:
            head = msgspec.json.decode(Path(path or SHIPPED).expanduser().read_bytes(), type=cls)
        except OSError as error:
            raise InputError(f"cannot read the head {path}: {error.strerror}") from None
        except msgspec.MsgspecError as error:
            raise InputError(f"{path} is not a head from `tidecrawl classify fit`: {error}") from None
        if head.v > FORMAT or head.model != MODEL or len(head.weights) != _FEATURES:
            raise InputError(f"{path} was fitted by another version of tidecrawl: fit it again")
        return head

    def alone(self, features: Sequence[float]) -> float:
        """The chance that the picture shows the item alone."""
        margin = self.bias + sum(x * weight for x, weight in zip(features, self.weights, strict=True))
        return round(0.5 + 0.5 * math.tanh(margin / 2), 4)


def fit(features: Sequence[Sequence[float]], alone: Sequence[bool], about: str) -> Head:
    # Importing scikit-learn takes about two seconds, and only fitting needs it.
    from sklearn.linear_model import LogisticRegression

    if len(set(alone)) < 2:
        raise InputError("fitting needs pictures of both kinds, `alone` and `other`")
    fitted = LogisticRegression(C=30, class_weight="balanced", max_iter=2000).fit(features, alone)
    weights = [round(float(each), 4) for each in fitted.coef_[0]]
    return Head(
        kind="tidecrawl pictures",
        model=MODEL,
        fitted_on=about,
        bias=round(float(fitted.intercept_[0]), 4),
        weights=weights,
    )
