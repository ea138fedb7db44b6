"""Reads what a person typed. There are no syntax errors: anything that is not an operator is searched for."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from ...schemas.errors import InputError
from ...schemas.urls import host_of, target_of, try_normalise
from ..store.engines.statement import valid_text
from . import tokens
from .stopwords import STOPWORDS

LONGEST_QUERY = 500  # characters
MOST_OPERATORS = 20

_QUOTES = str.maketrans(dict.fromkeys("“”„〝〞〟", '"') | {"−": "-"})
_PART = re.compile(r'(-?)(?:"([^"]*)"?|(site|lang):([^\s"]+)|([^\s"]+))', re.IGNORECASE)


class Place(NamedTuple):
    host: str  # with those under it
    path: str  # a prefix


@dataclass
class Clauses:
    words: list[str] = field(default_factory=list)  # pieces
    phrases: list[list[str]] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    languages: list[str] = field(default_factory=list)


class Query(NamedTuple):
    wanted: Clauses
    unwanted: Clauses

    def terms(self) -> list[str]:
        """What ranks a page, before stemming."""
        phrased = [piece for phrase in self.wanted.phrases for piece in phrase]
        return list(dict.fromkeys(term for piece in phrased + self.wanted.words for term in _terms_of(piece)))

    def cores(self) -> list[str]:
        """A page matches the words if it has one of these."""
        words = self.wanted.words
        found = [
            core for each in words for core in (tokens.cores(each) if tokens.is_unspaced(each) else [each])
        ]
        return list(dict.fromkeys(found))


def parse(text: str) -> Query:
    """Raises InputError only past the limits."""
    if len(text) <= LONGEST_QUERY:
        text = unicodedata.normalize("NFKC", valid_text(text)).translate(_QUOTES)
    if len(text) > LONGEST_QUERY:
        raise InputError(f"the query has {len(text):,} characters: shorten it to {LONGEST_QUERY}")
    query = Query(Clauses(), Clauses())
    operators = 0
    for minus, phrase, operator, value, word in _PART.findall(text):
        clauses = query.unwanted if minus else query.wanted
        found = tokens.pieces(phrase or word)
        if operator.lower() == "lang":
            clauses.languages.append(re.split("[-_]", value.lower())[0])
        elif operator:
            clauses.places.append(_place(value))
        elif not found:
            continue
        elif phrase or (minus and (len(found) > 1 or tokens.is_unspaced(found[0]))):
            clauses.phrases.append(found)
        else:
            clauses.words += found
        operators += bool(minus or phrase or operator)
    if operators > MOST_OPERATORS:
        raise InputError(
            f"the query has {operators} phrases, exclusions and filters: keep to {MOST_OPERATORS}"
        )
    if (telling := [word for word in query.wanted.words if word not in STOPWORDS]) or query.wanted.phrases:
        query.wanted.words = telling
    return query


def needed_for(piece: str) -> list[str]:
    """The terms that any page with the piece has."""
    return (tokens.is_unspaced(piece) and tokens.pairs(piece)) or [piece]


def _terms_of(piece: str) -> list[str]:
    if not tokens.is_unspaced(piece):
        return [piece]
    # One hiragana says next to nothing, and has the longest posting lists.
    return [*tokens.pairs(piece), *(each for each in piece if len(piece) == 1 or not "ぁ" <= each <= "ゖ")]


def _place(text: str) -> Place:
    if not (url := try_normalise(text if "://" in text else "http://" + text.lstrip("*."))):
        return Place(text.lower(), "/")
    return Place(host_of(url), target_of(url))
