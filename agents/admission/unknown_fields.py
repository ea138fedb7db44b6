"""Names the fields of a line that tidecrawl does not know, and the fields that were probably meant."""

import logging
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice

from cachetools import TTLCache

from ...schemas.credentials import hide_credentials
from ...schemas.messages import MAX_IGNORED_FIELDS, MAX_IGNORED_LENGTH, Submission

_KNOWN = frozenset(Submission.__struct_fields__)
_FOR_USERS = tuple(sorted(_KNOWN - {"ticket", "tidecrawl", "refusal", "ignored_fields", "v"}))
_ALIKE = 0.8  # At this ratio `score` would pass for `scope`.
_MOST_WARNINGS, _WARN_EVERY = 20, 600.0

log = logging.getLogger(__name__)


def unknown_fields(names: Iterable[str]) -> list[str]:
    """The first few, cut short and safe to print."""
    unknown = islice((name for name in names if name not in _KNOWN), MAX_IGNORED_FIELDS)
    return list(dict.fromkeys(map(_shown, unknown)))


def _shown(name: str) -> str:
    start = hide_credentials(name)[:MAX_IGNORED_LENGTH]
    return "".join(character if character.isprintable() else "?" for character in start)


@lru_cache(maxsize=1024)
def meant_field(name: str, among: tuple[str, ...] = _FOR_USERS) -> str:
    """The field of which this name seems to be a misspelling. Empty if there is none."""
    name = name.lower()
    for field in among:
        if sorted(field) == sorted(name) or SequenceMatcher(None, name, field).ratio() > _ALIKE:
            return field
    return ""


def with_hint(name: str) -> str:
    """As in "`dpeth` (did you mean `depth`?)"."""
    meant = meant_field(name)
    return f"`{name}` (did you mean `{meant}`?)" if meant else f"`{name}`"


class UnknownFieldLog:
    """Warns of each name once in ten minutes, and of only so many names in that time."""

    def __init__(self) -> None:
        self._warned: TTLCache[str, bool] = TTLCache(_MOST_WARNINGS, _WARN_EVERY)

    def note(self, names: list[str]) -> None:
        for name in names:
            if name not in self._warned and len(self._warned) < _MOST_WARNINGS:
                self._warned[name] = True
                log.warning("a URL came with the unknown field %s, which is ignored", with_hint(name))
