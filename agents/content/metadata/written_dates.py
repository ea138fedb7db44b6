"""Finds a calendar date in a line of text, however it is written."""

import re
from datetime import date
from enum import Enum, auto
from typing import NamedTuple

# English, German, French, Spanish, Portuguese, Italian, Dutch, Nordic, Polish, Czech, Turkish, Indonesian, Russian.
_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero ene janeiro gennaio gen januari stycznia ledna ocak января",
    "february feb februar février févr fév febrero fevereiro fev febbraio februari lutego února şubat февраля",
    "march mar märz mär mrz mars marzo março maart mrt marts marca března mart maret марта",
    "april apr avril avr abril abr aprile kwietnia dubna nisan апреля",
    "may mai mayo maio maggio mag mei maj maja května mayıs мая",
    "june jun juni juin junio junho giugno giu czerwca června haziran июня",
    "july jul juli juillet juil julio julho luglio lug lipca července temmuz июля",
    "august aug août agosto ago augustus augusti sierpnia srpna ağustos agustus августа",
    "september sep sept septembre septiembre setembro set settembre września září eylül сентября",
    "october oct oktober okt octobre octubre outubro out ottobre ott października října ekim октября",
    "november nov novembre noviembre novembro listopada listopadu kasım ноября",
    "december dec dezember dez décembre déc diciembre dic dezembro dicembre desember grudnia prosince aralık декабря",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_ERAS = {"平成": 1988, "令和": 2018}
_YEAR = r"(?P<year>199\d|20\d\d)"
_DAY = r"(?P<day>\d\d?)"
_NAME = r"(?P<name>[^\W\d]{3,12})"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?<![\d.])(?:{_YEAR}|(?P<era>平成|令和) ?(?P<nth>元|\d\d?)) ?[年년/.-] ?"
        rf"(?P<month>\d\d?) ?[月월/.-] ?{_DAY}(?:(?!\d)|(?=\d\d:))(?: ?[日일])?",
        rf"(?<![\d:]){_DAY}(?:st|nd|rd|th|er|º|\.)?[ -]?(?:de |of )?{_NAME}\.?,?[ -](?:de )?{_YEAR}(?!\d)",
        rf"\b{_NAME}\.? ?{_DAY} ?(?:st|nd|rd|th)?(?: ?, ?| ){_YEAR}(?!\d)",
        rf"(?<![\d.]){_DAY}(?P<mark>[./-]) ?(?P<month>\d\d?)(?P=mark) ?{_YEAR}(?!\d)",
        # With so short a year, only two digits each tell a date from a version number.
        r"(?<![\d./-])(?P<day>\d\d)(?P<mark>[./-])(?P<month>\d\d)(?P=mark)(?P<year>[012]\d|3[01])(?![\d./-])",
        r"^(?P<year>199\d|20\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:T?\d{4,6}Z?)?$",
    )
]
# A quick test that spares most lines the forms above.
MAY_HOLD_DATE = re.compile(r"\d(?:\d\d\d|\d[./-]\d\d[./-]\d|年)|元年")


class Order(Enum):
    """How to read 03/05/24."""

    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    YEAR_FIRST = auto()


class Written(NamedTuple):
    day: str  # YYYY-MM-DD
    start: int
    end: int


def date_in(text: str, order: Order = Order.DAY_FIRST) -> Written | None:
    """The first date in the text."""
    first = None
    for form in _FORMS:
        for match in form.finditer(text):
            if first and match.start() >= first.start:
                break
            if day := _day_of(match.groupdict(""), order):
                first = Written(day, *match.span())
                break
        if first and not first.start:
            break
    return first


def _day_of(parts: dict[str, str], order: Order) -> str:
    year = int(parts["year"]) if parts["year"] else _ERAS[parts["era"]] + int(parts["nth"].replace("元", "1"))
    month = MONTHS.get(parts["name"].lower(), 0) if "name" in parts else int(parts["month"])
    day = int(parts["day"])
    month_first = order is not Order.DAY_FIRST
    if order is Order.YEAR_FIRST and year <= 99:
        year, day = day, year
    elif "mark" in parts and day <= 12 and (month > 12 or (month_first and parts["mark"] != ".")):
        month, day = day, month
    try:
        return date(year if year > 99 else 2000 + year, month, day).isoformat()
    except ValueError:
        return ""
