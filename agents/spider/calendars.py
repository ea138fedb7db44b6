"""Tells a calendar's URLs: those that name a date and nothing after it."""

import re

MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)

_YEAR = r"(?<![0-9])(1[89][0-9]{2}|2[01][0-9]{2})"
_MONTH_AND_DAY = rf"(?:[/_.-]|%2F)(?:0?[1-9]|1[0-2]|{MONTHS})(?:(?:[/_.-]|%2F)[0-3]?[0-9])?"
_DATE = re.compile(rf"{_YEAR}{_MONTH_AND_DAY}(?:/|\.\w{{3,4}}|/index\.\w{{3,4}})?(?:$|[?&])", re.IGNORECASE)
_NAMED = re.compile(
    r"(?:(?<![a-z])(?:cal|ical|schedule)(?![a-z])|calendar|kalender)\D*?[/=_-]-?[0-9]"
    r"|[?&](?:\w*[_-])?(?:year|month|week|day|date|ym|ymd|yy|yyyy)=-?[0-9]|[?&]y=[0-9]{4}&m=|[?&]m=[0-9]{6}(?:$|&)",
    re.IGNORECASE,
)
_ANY_YEAR = re.compile(rf"{_YEAR}(?:[01][0-9](?:[0-3][0-9])?)?(?![0-9])")


def year_of(target: str) -> int | None:
    """For a path and query. None if it is no calendar's, and 0 if it is but shows no year."""
    if date := _DATE.search(target):
        return int(date[1])
    if not _NAMED.search(target):
        return None
    year = _ANY_YEAR.search(target)
    return int(year[1]) if year else 0
