"""Whether a page is what a focused walk is after. It is extracted here, so as not to wait for that stage."""

import re
import unicodedata
from datetime import datetime

from ...schemas.messages import Walk
from ..content.text.body import read_body
from ..content.text.results import Unread

# Scripts that put spaces between words end here. In the others, a keyword may stand anywhere.
_LETTER = "0-9a-z\u00c0-\u052f"


def is_on_topic(packed: bytes, at: datetime, url: str, content_type: str, language: str, walk: Walk) -> bool:
    content = read_body(packed, at, url, content_type, language)
    if isinstance(content, Unread):
        if content.known is None:
            return False
        content = content.known
    if walk.languages and _primary(content.language) not in map(_primary, walk.languages):
        return False
    text = f"{content.title}\n{content.description}\n{content.text}"
    return not walk.keywords or mentions(text, walk.keywords)


def mentions(text: str, keywords: tuple[str, ...]) -> bool:
    text = _folded(text)
    return any(re.search(_pattern(word), text) for word in map(_folded, keywords) if word)


def _pattern(word: str) -> str:
    before = f"(?<![{_LETTER}])" if re.match(f"[{_LETTER}]", word[0]) else ""
    after = f"(?:e?s)?(?![{_LETTER}])" if re.match(f"[{_LETTER}]", word[-1]) else ""
    return before + re.escape(word) + after


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _primary(code: str) -> str:
    return code.lower().replace("_", "-").partition("-")[0]
