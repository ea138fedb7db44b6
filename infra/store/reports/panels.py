"""The panels of the Grafana dashboard and of ClickHouse's own dashboard page, written once for both."""

from typing import Any, NamedTuple

from ..store import Store

DASHBOARD = "tidecrawl"


class Panel(NamedTuple):
    title: str
    table: str
    time: str
    value: str  # STEP stands for the seconds that one point covers
    condition: str = "true"


def _rate(title: str, counter: str) -> Panel:
    return Panel(f"{title} a minute", "stats_per_minute", "minute", f"sum({counter}) * 60 / STEP")


def _share(title: str, condition: str) -> Panel:
    return Panel(f"{title}, % of requests", "fetches", "fetched_at", f"100 * avg({condition})")


def _latency(name: str, share: float) -> Panel:
    return Panel(
        f"Latency, {name}, ms", "fetches", "fetched_at", f"quantile({share})(latency_ms)", "status != 0"
    )


PANELS = (
    _rate("Pages", "extracted"),
    _rate("Items", "items"),
    _rate("Requests", "requests"),
    _rate("Bytes", "bytes"),
    _rate("Failed URLs", "failed"),
    _rate("Filtered URLs", "dropped"),
    _rate("Duplicates", "duplicates"),
    _rate("Disallowed URLs", "disallowed"),
    _share("4xx", "status BETWEEN 400 AND 499"),
    _share("5xx", "status >= 500"),
    _share("No response", "status = 0"),
    _latency("median", 0.5),
    _latency("95th percentile", 0.95),
    Panel("Hosts requested", "fetches", "fetched_at", "uniq(host)"),
)


def _query(panel: Panel, prefix: str, seconds: str, span: str, time_type: str) -> str:
    step = f"(60 * intDiv({seconds} + 59, 60))"  # whole minutes, which is what the stats have
    return (
        f"SELECT {time_type}(intDiv(toUInt32({panel.time}), {step}) * {step}) AS t, "
        f"{panel.value.replace('STEP', step)} AS value FROM {prefix}{panel.table} "
        f"WHERE {panel.time} {span} AND {panel.condition} GROUP BY t ORDER BY t"
    )


def install(store: Store) -> None:
    """Fills `dashboards`. The page supplies the two parameters, and has no default database."""
    span = ">= now() - {seconds:UInt32}"
    rows = [
        {"position": position, "dashboard": DASHBOARD, "title": panel.title}
        | {"query": _query(panel, f"`{store.name}`.", "{rounding:UInt32}", span, "toUInt32")}
        for position, panel in enumerate(PANELS)
    ]
    store.insert("dashboard_rows", rows)


def grafana() -> dict[str, Any]:
    source = {"type": "grafana-clickhouse-datasource", "uid": DASHBOARD}
    span = "BETWEEN $__fromTime AND $__toTime"
    panels = [
        {
            "id": number + 1,
            "type": "timeseries",
            "title": panel.title,
            "datasource": source,
            "interval": "1m",
            "gridPos": {"x": 12 * (number % 2), "y": 7 * (number // 2), "w": 12, "h": 7},
            "options": {"legend": {"showLegend": False}},
            "targets": [
                {"refId": "A", "editorType": "sql", "format": 0}
                | {"rawSql": _query(panel, "", "$__interval_s", span, "toDateTime")}
            ],
        }
        for number, panel in enumerate(PANELS)
    ]
    about = {"uid": DASHBOARD, "title": DASHBOARD, "schemaVersion": 39, "refresh": "1m"}
    return about | {"time": {"from": "now-6h", "to": "now"}, "panels": panels}
