"""Names a page's language in ISO 639-1: the declared one, unless the text plainly says otherwise."""

import re
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

_SLICE = 400
_GLANCE = 60
_LIKELY = 0.4  # names the language of a page that declares none
_CERTAIN = 0.95  # overrules a declaration
_ENGLISH = 150  # characters to each `the` or `and`; English prose has about 70
_ENOUGH = 60  # bytes of letters, without which nothing overrules one

_TAG = re.compile(r"\s*([a-z]{2,3})(?![a-z])")
# Country codes, withdrawn codes and three-letter codes that pages give as their language.
_MEANT = {"jp": "ja", "cn": "zh", "cz": "cs", "dk": "da", "gr": "el", "ua": "uk", "kr": "ko", "vn": "vi"}
_MEANT |= {"iw": "he", "in": "id", "jpn": "ja", "eng": "en", "fil": "tl"}
# The detector confuses the members of each, so it never overrules one with another.
_SIBLINGS = ({"no", "nb", "nn", "da"}, {"bs", "hr", "sr"}, {"id", "ms"}, {"es", "gl", "an"})
_JAPANESE_ENCODINGS = ("shift_jis", "euc-jp", "iso-2022-jp")
_KANA = re.compile(r"[\u3041-\u3096\u30a1-\u30fa\uff66-\uff9d]")
_HAN = re.compile(r"[\u4e00-\u9fff]")
_NOT_WORDS = re.compile(r"https?://\S+|[\d_]+")


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for code in identifier.labels if len(code) == 2])
    return identifier


def language_of(text: str, declared: str, encoding: str) -> str:
    """Empty if nothing is declared and the text is too short to tell."""
    tag = _TAG.match(declared.lower())
    code = _MEANT.get(tag[1], tag[1]) if tag else ""
    code = code if len(code) == 2 else ""
    # Most pages say English and are. No other language has these words so often.
    if code == "en" and text.count(" the ") + text.count(" and ") > max(3, len(text) / _ENGLISH):
        return code
    # The detector's cost grows with the text, and a glance mostly settles it.
    if len(text) > 6 * _GLANCE:
        glanced = _language_in(_sample(text, _GLANCE), "", encoding, _LIKELY if code else _CERTAIN)
        if glanced and code in ("", glanced):
            return glanced
    return _language_in(_sample(text, _SLICE), code, encoding)


def _language_in(sample: str, code: str, encoding: str, likely: float = _LIKELY) -> str:
    sample = _NOT_WORDS.sub(" ", sample)
    letters = "".join(filter(str.isalpha, sample))
    if not letters:
        return code
    kana, han = len(_KANA.findall(letters)), len(_HAN.findall(letters))
    # One of these characters says as much as three Latin letters, such as those of quoted code.
    if 4 * (kana + han) > len(letters) and (
        8 * kana > han or (_is_kanji(letters) and (code == "ja" or encoding in _JAPANESE_ENCODINGS))
    ):
        return "ja"
    best: str
    best, odds = _identifier().classify(sample)
    if not code:
        return best if odds >= likely else ""
    confusable = any({best, code} <= siblings for siblings in _SIBLINGS)
    return best if odds >= _CERTAIN and len(letters.encode()) >= _ENOUGH and not confusable else code


def _sample(text: str, length: int) -> str:
    """From three places, since a page may open with a notice in another language."""
    if len(text) <= 3 * length:
        return text
    return " ".join(text[len(text) * third // 3 :][:length] for third in range(3))


def _is_kanji(letters: str) -> bool:
    """Whether Japan's character set has nearly all of them. The detector reads any Han text as Chinese."""
    return letters.encode("cp932", "replace").count(b"?") <= len(letters) // 50
