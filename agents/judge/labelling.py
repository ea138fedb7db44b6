"""Makes an item of a candidate, by its text: a category, and one spelling of its brand."""

from datetime import UTC, datetime

from msgspec.structs import asdict

from ...schemas.products import Candidate, Item
from ...schemas.settings import Judge
from ..replay.versions import judge_files
from .brands import Brands
from .dictionary import Dictionary
from .model import Model
from .picture_classifier import Head

# Raise the number when the same candidate and files would give a different item.
VERSION = "1"


def classifier_of(model: str, dictionary: str) -> Model | Dictionary:
    return Model.read(model) if model else Dictionary.read(dictionary)


class Labeller:
    """Raises InputError if one of the files that the settings name cannot be read."""

    def __init__(self, settings: Judge) -> None:
        self.classifier = classifier_of(settings.model, settings.dictionary)
        self.brands = Brands.read(settings.brands)
        self.head = Head.read(settings.head)
        self.version = VERSION + judge_files(settings)

    def item_of(self, candidate: Candidate) -> Item:
        item = Item(**asdict(candidate), judged_at=datetime.now(UTC), judge=self.version)
        if not candidate.answers:
            found = self.classifier.judge(item.name, item.description, item.breadcrumbs)
            item.category, item.category_confidence = found.category, found.confidence
            item.category_words, item.category_options = found.words, found.options
            item.brand = self.brands.unified(item.brand, item.name)
        return item
