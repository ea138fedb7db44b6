"""The brands that a user wants, and their other spellings."""

import re
import unicodedata
from typing import Self

from ...infra.formats.records import read_records
from ...schemas.errors import InputError
from .words import fold, tokens

_COLUMNS = {"brand": ("name", "ブランド", "ブランド名"), "aliases": ("alias", "別名", "表記ゆれ")}
_LONGEST = 8  # words


def _key(text: str) -> str:
    decomposed = unicodedata.normalize("NFD", fold(text.replace("'", "").replace("’", "")))
    bare = re.sub("(?<=[a-z])[\u0300-\u036f]", "", decomposed)
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", bare))


class Brands:
    def __init__(self, spellings: dict[str, str]) -> None:
        self._spellings = spellings
        self.names = list(dict.fromkeys(spellings.values()))

    @classmethod
    def read(cls, file: str) -> Self:
        """It holds no brand if `file` is empty. Raises InputError."""
        spellings: dict[str, str] = {}
        for place, row in read_records(file, _COLUMNS, ("brand",)) if file else []:
            if not row["brand"]:
                raise InputError(f"{place}: it names no brand")
            for alias in filter(_key, [row["brand"], *re.split(r"[,、，;；|\n]", row["aliases"])]):
                if spellings.setdefault(_key(alias), row["brand"]) != row["brand"]:
                    raise InputError(
                        f"{place}: {alias.strip()!r} is already a name of {spellings[_key(alias)]}"
                    )
        return cls(spellings)

    def unified(self, brand: str, name: str) -> str:
        """A product with no brand gets the one that its name starts with. A later one may be what it is made for."""
        if not self._spellings:
            return brand
        if brand:
            parts = [brand, *re.split(r"[(（/／【]", brand)]
            return next(filter(None, (self._spellings.get(_key(part)) for part in parts)), brand)
        for start in (name, re.sub(r"^(?:\s*【[^】]*】)+", "", name)):
            folded = unicodedata.normalize("NFKC", start[:100]).lower()
            words = list(filter(None, map(_key, tokens(folded))))
            for count in range(min(_LONGEST, len(words)), 0, -1):
                if known := self._spellings.get("".join(words[:count])):
                    return known
        return ""
