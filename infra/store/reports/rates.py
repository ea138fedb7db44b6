"""A day's totals and rates, from the counters of its minutes.

Time is stepped in UTC and only named in the reader's zone, so days of 23 or 25 hours need no special case.
"""

import statistics
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import groupby

from msgspec import Struct

from .totals import COUNTERS

_MINUTE = timedelta(minutes=1)

Counters = Mapping[datetime, Mapping[str, int]]


class Period(Struct):
    start: datetime
    end: datetime
    totals: dict[str, int]


class Spread(Struct):
    median: float = 0
    mean: float = 0
    maximum: int = 0
    minimum: int = 0


class DayReport(Struct):
    timezone: str
    day: Period
    hour: Period  # the current one; on another day, the one with most requests
    minutes: int  # how many `per_minute` is taken over
    per_minute: dict[str, Spread]
    hours: list[Period]  # those in which anything happened


def day_bounds(day: date, zone: tzinfo) -> tuple[datetime, datetime]:
    start, end = (datetime.combine(each, time(), zone) for each in (day, day + timedelta(days=1)))
    return start.astimezone(UTC), end.astimezone(UTC)


def day_report(
    counters: Counters, day: date, zone: tzinfo, first: datetime | None, now: datetime
) -> DayReport:
    """`counters` lacks idle minutes. `first` is when the crawl first did anything."""
    start, end = day_bounds(day, zone)
    minutes = [start + step * _MINUTE for step in range((end - start) // _MINUTE)]

    def period(span: list[datetime]) -> Period:
        totals = {name: sum(counters[at][name] for at in span if at in counters) for name in COUNTERS}
        return Period(_named(span[0], zone), _named(span[-1] + _MINUTE, zone), totals)

    def clock_hour(minute: datetime) -> tuple[int, timedelta | None]:
        local = minute.astimezone(zone)
        return local.hour, local.utcoffset()

    hours = [period(list(span)) for _, span in groupby(minutes, clock_hour)]
    busiest = max(hours, key=lambda hour: (hour.totals["requests"], any(hour.totals.values())))
    begun = [minute for minute in minutes if first is not None and first - _MINUTE < minute <= now]
    # The current minute is still filling, so it counts only if there is no other, or as a maximum.
    counted = [minute for minute in begun if minute + _MINUTE <= now] or begun

    def spread(name: str) -> Spread:
        values = {minute: counters[minute][name] if minute in counters else 0 for minute in begun}
        whole = [values[minute] for minute in counted]
        return Spread(statistics.median(whole), statistics.fmean(whole), max(values.values()), min(whole))

    return DayReport(
        timezone=str(zone),
        day=period(minutes),
        hour=next((hour for hour in hours if hour.start <= now < hour.end), busiest),
        minutes=len(counted),
        per_minute={name: spread(name) if counted else Spread() for name in COUNTERS},
        hours=[hour for hour in hours if any(hour.totals.values())],
    )


def _named(moment: datetime, zone: tzinfo) -> datetime:
    """With a fixed offset, since Python compares times of one zone by the clock, which can repeat."""
    return datetime.fromisoformat(moment.astimezone(zone).isoformat())
