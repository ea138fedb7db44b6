from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tidecrawl.infra.store.reports.rates import Spread, day_bounds, day_report
from tidecrawl.infra.store.reports.totals import COUNTERS

NOON = datetime(2026, 3, 4, 12, tzinfo=UTC)


def at(minutes):
    return NOON + timedelta(minutes=minutes)


@pytest.mark.parametrize(
    ("counts", "first", "now", "minutes", "spread"),
    [
        pytest.param({0: 10, 1: 20, 3: 50}, 0.5, 4, 4, Spread(15, 20, 50, 0), id="idle minutes count"),
        pytest.param({0: 10, 1: 20, 2: 1}, 0, 2.1, 2, Spread(15, 15, 20, 10), id="unfinished is no minimum"),
        pytest.param({0: 1, 1: 90}, 0.9, 1.9, 1, Spread(1, 1, 90, 1), id="unfinished can be the maximum"),
        pytest.param({0: 7}, 0.1, 0.5, 1, Spread(7, 7, 7, 7), id="only an unfinished minute"),
        pytest.param({0: 1440}, -5000, 5000, 1440, Spread(0, 1, 1440, 0), id="a whole past day"),
        pytest.param({}, 2000, 5000, 0, Spread(), id="before the crawl began"),
        pytest.param({}, None, 5, 0, Spread(), id="an empty crawl"),
    ],
)
def test_per_minute(counts, first, now, minutes, spread):
    counters = {at(minute): dict.fromkeys(COUNTERS, count) for minute, count in counts.items()}
    report = day_report(counters, NOON.date(), UTC, None if first is None else at(first), at(now))
    assert (report.minutes, report.per_minute["fetched"]) == (minutes, spread)
    assert report.day.totals["fetched"] == sum(counts.values())


@pytest.mark.parametrize(
    ("zone", "day", "length", "now", "hour"),
    [
        ("Asia/Tokyo", "2026-03-04", 1440, "2026-03-03T15:10Z", "2026-03-04T00:00:00+09:00"),
        ("Asia/Kolkata", "2026-03-04", 1440, "2026-03-04T12:10Z", "2026-03-04T17:00:00+05:30"),
        ("Asia/Kathmandu", "2026-03-04", 1440, "2026-03-04T12:20Z", "2026-03-04T18:00:00+05:45"),
        ("America/New_York", "2026-03-08", 1380, "2026-03-08T07:10Z", "2026-03-08T03:00:00-04:00"),
        ("America/New_York", "2026-11-01", 1500, "2026-11-01T05:10Z", "2026-11-01T01:00:00-04:00"),
        ("America/New_York", "2026-11-01", 1500, "2026-11-01T06:10Z", "2026-11-01T01:00:00-05:00"),
        ("America/Sao_Paulo", "2018-11-04", 1380, "2018-11-04T03:10Z", "2018-11-04T01:00:00-02:00"),
        ("Australia/Lord_Howe", "2026-04-05", 1470, "2026-04-05T05:10Z", "2026-04-05T15:00:00+10:30"),
    ],
)
def test_days_and_hours_follow_the_zones_clock(zone, day, length, now, hour):
    zone, day = ZoneInfo(zone), date.fromisoformat(day)
    start, _ = day_bounds(day, zone)
    counters = {start + timedelta(minutes=n): dict.fromkeys(COUNTERS, 1) for n in range(-100, 1600)}
    report = day_report(counters, day, zone, start, datetime.fromisoformat(now))
    assert report.day.totals["fetched"] == sum(each.totals["fetched"] for each in report.hours) == length
    assert (report.hour.start.isoformat(), report.hour.totals["fetched"]) == (hour, 60)
