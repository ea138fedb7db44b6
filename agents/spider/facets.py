"""How a link narrows the list that its page shows: by its query, or by more segments in its path."""

import re
from collections import Counter
from typing import NamedTuple

from ..content.pagers import PAGE_PARAMETER

_VALUES = re.compile(r"[,|+~]|%2C|%7C", re.IGNORECASE)
_AN_ITEM = re.compile(
    r"id|no|idx|seq|sku|[ptn]id|wr_id|(?:item|product|goods|article|post|entry|thread|topic|doc)[_-]?(?:id|no|cd|code)?",
    re.IGNORECASE,
)

Filters = dict[str, frozenset[str]]


class Change(NamedTuple):
    names: str  # of the parameters that it sets; empty if it only turns the page or takes filters off
    grows: bool  # it has more values than the page
    piles: bool  # it adds a value to a parameter that has one


def filters_of(query: str) -> Filters:
    filters: Filters = {}
    for pair in query.split("&"):
        name, _, value = pair.partition("=")
        if value and not PAGE_PARAMETER.fullmatch(name):
            filters[name] = filters.get(name, frozenset()).union(_VALUES.split(value))
    return filters


def change_of(own: Filters, query: str) -> Change | None:
    """For a link with its page's path. None if it leads to something else than another view of the list."""
    other = filters_of(query)
    names = sorted(name for name, values in other.items() if not values <= own.get(name, frozenset()))
    if names and (own.keys() - other.keys() or any(map(_AN_ITEM.fullmatch, names))):
        return None
    piles = any(name in own and own[name] < other[name] for name in names)
    return Change("&".join(names), piles or bool(other.keys() - own.keys()), piles)


def segments_of(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment]


def added_segments(own: list[str], other: list[str]) -> str:
    """What a path has beyond all of its page's segments, unless that is only numbers."""
    if not 0 < len(other) - len(own) <= 3 or other[: len(own[:1])] != own[:1]:
        return ""
    added = list((Counter(other) - Counter(own)).elements())
    return "/".join(added) if len(added) == len(other) - len(own) and not "".join(added).isdecimal() else ""
