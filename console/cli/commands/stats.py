"""`stats`: how much the crawl did in a day and an hour, and how fast."""

from typing import Annotated

from ....infra.store.reports.rates import DayReport
from ....schemas.settings import Settings
from ....schemas.units import show_bytes
from ...reports.stats import day_stats
from ..options import flag, option, with_settings
from ..printing import print_json, print_lines, table


@with_settings
def stats(
    settings: Settings,
    as_json: Annotated[bool, flag("--json", "One JSON object, with each hour too.")] = False,
    timezone: Annotated[
        str | None,
        option("ZONE", "Such as Asia/Tokyo; else stats.timezone, else this machine's.", "--timezone"),
    ] = None,
    day: Annotated[str, option("DAY", "YYYY-MM-DD, today or yesterday.", "--day")] = "today",
) -> None:
    report = day_stats(settings, day, timezone)
    if as_json:
        print_json(report)
    else:
        print_lines(_lines(report))


def _lines(report: DayReport) -> list[str]:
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
