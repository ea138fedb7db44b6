"""`status`: each stage's lag, the frontier's backlog, what was lost, and disk use."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import Annotated, Any

import typer

from ....schemas.settings import Settings
from ....schemas.units import show_bytes, show_seconds
from ...reports.times import report_zone
from ..options import with_settings
from ..printing import print_json, print_lines, table


@with_settings
def status(
    settings: Settings, as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False
) -> None:
    """Show how far each stage is behind, what waits in the frontier, and what is on disk."""
    from msgspec.structs import asdict

    from ....streams.admin.progress import Progress
    from ....streams.admin.topics import Topic
    from ...reports import summary, usage
    from ...runtime.services import connected

    stored = usage.stored(settings)
    with (
        connected(settings, create=False) as services,
        Progress(services.admin, services.settings) as progress,
    ):
        progress.refresh()
        lags = progress.offsets.lags()
        unstored = progress.offsets.committed("sink").get((Topic.DEAD, 0), 0)
        notices = stored.notices | usage.notices_in_kafka(services.settings, 0 if stored.error else unstored)
        topics = usage.topic_use(settings, progress.offsets, local=not settings.kafka.servers)
        replayable = usage.replayable(services.settings, progress.offsets)
    reported = sum(notices.values())
    report = {
        "name": settings.name,
        "kafka": services.settings.kafka.servers,
        "stages": {
            name: {"workers": lag.workers, "lag": lag.behind, "lost": lag.lost} for name, lag in lags.items()
        },
        "backlog": {field: progress.total(field) for field in ("queued", "retrying", "in_flight", "hosts")},
        "next_due": progress.next_due(),
        "parked": progress.parked(),
        "flooded": [
            asdict(host) | {"drain_seconds": summary.drain_seconds(host)} for host in progress.flooded()
        ],
        "dead_letters": stored.dead_letters,
        "lost": {"unnoticed": sum(lag.lost for lag in lags.values()), "reported": reported},
        "replayable": replayable,
        "disk": {"topics": topics, "tables": stored.tables, **usage.folder_use(settings)},
        "clickhouse": {"error": stored.error, "free": stored.free, **stored.retention},
    }
    if as_json:
        print_json(report)
    else:
        print_lines([*_lines(report), *summary.parked(progress), *summary.flooded(progress.flooded())])
        print_lines(["", *_kept(report, report_zone(settings))])
        print_lines([*_unnoticed(report), *[summary.lost(reported)] * bool(reported)])


def _lines(report: dict[str, Any]) -> Iterator[str]:
    stages = report["stages"]
    yield f"Crawl {report['name']}, on Kafka at {report['kafka']}"
    rows = [[name, str(stage["workers"] or "stopped"), f"{stage['lag']:,}"] for name, stage in stages.items()]
    yield from table([["stage", "workers", "lag"], *rows])
    yield "Backlog: {queued:,} queued on {hosts:,} hosts, {in_flight:,} in flight".format(**report["backlog"])
    if report["dead_letters"]:
        yield f"Dead letters: {report['dead_letters']:,}; `tidecrawl dead` lists them."


def _unnoticed(report: dict[str, Any]) -> Iterator[str]:
    for name, stage in report["stages"].items():
        if stage["lost"]:
            yield f"LOST: retention deleted {stage['lost']:,} messages before the {name} stage read them."


def _kept(report: dict[str, Any], zone: tzinfo) -> Iterator[str]:
    disk, clickhouse, replayable = report["disk"], report["clickhouse"], report["replayable"]
    rows = [["topic", "messages", "disk"]]
    for name, use in disk["topics"].items():
        rows.append([name, f"{use['messages']:,}", "?" if use["bytes"] is None else show_bytes(use["bytes"])])
    if disk["tables"]:
        rows += [["", "", ""], ["table", "rows", "disk"]]
        rows += [[name, f"{use['rows']:,}", show_bytes(use["bytes"])] for name, use in disk["tables"].items()]
    yield from table(rows)
    yield ""
    if any(use["bytes"] is None for use in disk["topics"].values()):
        yield "Topics' sizes on your own Kafka are not known here; its kafka-log-dirs.sh tells them."
    yield f"Local state takes {show_bytes(disk['state'])}, and {show_bytes(disk['free'])} is free there."
    if clickhouse["error"]:
        yield f"Tables and dead letters are not shown: {clickhouse['error']}"
    elif disk["tables"]:
        rest, pages = (
            show_seconds(clickhouse[name]) if clickhouse[name] else "ever"
            for name in ("retention", "page_retention")
        )
        free = "" if clickhouse["free"] is None else f", and has {show_bytes(clickhouse['free'])} free"
        yield f"ClickHouse keeps pages for {pages} and other rows for {rest}{free}."
    if replayable["oldest"] is None:
        yield "There is no response to replay."
    else:
        oldest, whole = (
            f"{replayable[key].astimezone(zone):%Y-%m-%d %H:%M:%S %Z}" for key in ("oldest", "complete_since")
        )
        yield f"Responses are replayable from {oldest}{f', with gaps until {whole}' * (whole != oldest)}."
