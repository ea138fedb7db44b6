"""Names a page's language in ISO 639-1: the declared one, unless the text plainly says otherwise."""

import re
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

_SAMPLE = 1200
_TAG = re.compile(r"\s*([a-z]{2})(?![a-z])")
# Country codes and withdrawn codes that pages give as their language.
_MEANT = {"jp": "ja", "cn": "zh", "iw": "he", "in": "id", "cz": "cs", "dk": "da", "gr": "el", "ua": "uk"}


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for code in identifier.labels if len(code) == 2])
    return identifier


def language_of(text: str, declared: str) -> str:
    tag = _TAG.match(declared.lower())
    code = _MEANT.get(tag[1], tag[1]) if tag else ""
    odds = dict(_identifier().rank(text[:_SAMPLE]))
    best = max(odds, key=odds.__getitem__)
    if code:
        return best if odds[best] > 0.9 else code
    return best if odds[best] > 0.3 else ""
