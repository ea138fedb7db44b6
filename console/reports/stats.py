"""How much the crawl did in a day and an hour, and how fast."""

from datetime import UTC, date, datetime, timedelta

from ...infra.store import open_store
from ...infra.store.reports import totals
from ...infra.store.reports.rates import DayReport, day_bounds, day_report
from ...schemas.errors import InputError
from ...schemas.settings import Settings
from .filters import report_zone


def day_stats(settings: Settings, day: str = "today", timezone: str | None = None) -> DayReport:
    """`day` is YYYY-MM-DD, today or yesterday."""
    zone = report_zone(settings, timezone)
    now = datetime.now(UTC)
    chosen = _parse_day(day, today=now.astimezone(zone).date())
    with open_store(settings) as store:
        counters = totals.minutes(store, *day_bounds(chosen, zone))
        first = totals.first_activity(store)
    return day_report(counters, chosen, zone, first, now)


def _parse_day(text: str, today: date) -> date:
    if text in ("today", "yesterday"):
        return today - timedelta(days=text == "yesterday")
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise InputError(f"--day: {text!r} is not a day such as 2026-03-04, today or yesterday") from None
    if not date(1980, 1, 1) <= day <= today:
        raise InputError(f"--day: {day} is not between 1980 and today, which is {today} in this time zone")
    return day
