"""`stats`: how much the crawl did in a day and an hour, and how fast."""

from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from ....schemas.errors import InputError
from ....schemas.settings import Settings
from ....schemas.units import show_bytes
from ...reports.times import report_zone
from ..options import with_settings
from ..printing import print_json, print_lines, table

if TYPE_CHECKING:
    from ....infra.store.reports.rates import DayReport


@with_settings
def stats(
    settings: Settings,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object, with each hour too.")] = False,
    timezone: Annotated[
        str | None,
        typer.Option(
            "--timezone", metavar="ZONE", help="Such as Asia/Tokyo; else stats.timezone, else this machine's."
        ),
    ] = None,
    day: Annotated[
        str, typer.Option("--day", metavar="DAY", help="YYYY-MM-DD, today or yesterday.")
    ] = "today",
) -> None:
    """Show totals for a day and an hour, and the median, mean, maximum and minimum per minute."""
    from ....infra.store import open_store
    from ....infra.store.reports import totals
    from ....infra.store.reports.rates import day_bounds, day_report

    zone = report_zone(settings, timezone)
    now = datetime.now(UTC)
    chosen = _parse_day(day, today=now.astimezone(zone).date())
    with open_store(settings) as store:
        counters = totals.minutes(store, *day_bounds(chosen, zone))
        first = totals.first_activity(store)
    report = day_report(counters, chosen, zone, first, now)
    if as_json:
        print_json(report)
    else:
        print_lines(_lines(report))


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


def _lines(report: "DayReport") -> list[str]:
    rows = [["", "day", f"{report.hour.start:%H:%M}-{report.hour.end:%H:%M}", "median", "mean", "max", "min"]]
    for name, spread in report.per_minute.items():
        figures = [report.day.totals[name], report.hour.totals[name]]
        rates = [spread.median, spread.mean, spread.maximum, spread.minimum]
        rows.append([name, *map(show_bytes if name == "bytes" else _number, [*figures, *rates])])
    span = f"{report.minutes:,} minute{'s' * (report.minutes != 1)}"
    return [
        f"{report.day.start:%Y-%m-%d}, {report.timezone}",
        "",
        *table(rows),
        "",
        f"Median, mean, max and min are per minute, over {span}, idle ones included."
        if report.hours
        else "Nothing happened on this day. --day shows another.",
    ]


def _number(value: float) -> str:
    return f"{value:,.{2 if value < 1 else 1}f}".rstrip("0").rstrip(".")
