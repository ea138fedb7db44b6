"""Makes an item of a candidate, by its text: a category, and one spelling of its brand."""

from datetime import UTC, datetime
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from ...schemas.products import Candidate, Item
from ...schemas.settings import Judge
from .brands import Brands
from .dictionary import Dictionary
from .picture_classifier import Head

if TYPE_CHECKING:
    from .model import Model

# Raise the number when the same candidate and files would give a different item.
VERSION = "1"


def classifier_of(model: str, dictionary: str) -> "Model | Dictionary":
    if not model:
        return Dictionary.read(dictionary)
    from .model import Model

    return Model.read(model)


class Labeller:
    """Raises InputError if one of the files that the settings name cannot be read."""

    def __init__(self, settings: Judge) -> None:
        self._settings = settings
        self.classifier = classifier_of(settings.model, settings.dictionary)
        self.brands = Brands.read(settings.brands)
        self.head = Head.read(settings.head)

    @cached_property
    def version(self) -> str:
        files = (self._settings.model, self._settings.dictionary, self._settings.brands, self._settings.head)
        own = b"\0".join(Path(file).expanduser().read_bytes() for file in files if file)
        kinds = {"categories": any(files[:2]), "brands": self._settings.brands, "head": self._settings.head}
        named = "".join(f"+{kind}" for kind, used in kinds.items() if used)
        return VERSION + f"+files-{blake2b(own, digest_size=4).hexdigest()}{named}" * bool(own)

    def item_of(self, candidate: Candidate) -> Item:
        item = Item(**asdict(candidate), judged_at=datetime.now(UTC), judge=self.version)
        if not candidate.answers:
            verdict = self.classifier.judge(item.name, item.description, item.breadcrumbs)
            item.category, item.category_confidence = verdict.category, verdict.confidence
            item.category_words, item.category_options = verdict.words, verdict.options
            item.brand = self.brands.unified(item.brand, item.name)
        return item
