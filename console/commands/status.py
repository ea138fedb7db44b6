"""`status`: each stage's lag, and the frontier's backlog."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from ...schemas.settings import Settings
from ..options import with_settings
from ..printing import print_json, print_lines, table


@with_settings
def status(
    settings: Settings, as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False
) -> None:
    """Show how far each stage is behind, and what waits in the frontier."""
    from ...streams.progress import Progress
    from .. import summary
    from ..services import connected

    with (
        connected(settings, create=False) as services,
        Progress(services.admin, services.settings) as progress,
    ):
        progress.refresh()
        lags = progress.offsets.lags()
    report = {
        "name": settings.name,
        "kafka": services.settings.kafka.servers,
        "stages": {
            name: {"workers": lag.workers, "lag": lag.behind, "lost": lag.lost} for name, lag in lags.items()
        },
        "backlog": {field: progress.total(field) for field in ("queued", "retrying", "in_flight", "hosts")},
        "next_due": progress.next_due(),
        "parked": progress.parked(),
    }
    if as_json:
        print_json(report)
    else:
        print_lines([*_lines(report), *summary.parked(progress)])


def _lines(report: dict[str, Any]) -> Iterator[str]:
    stages = report["stages"]
    yield f"Crawl {report['name']}, on Kafka at {report['kafka']}"
    rows = [[name, str(stage["workers"] or "stopped"), f"{stage['lag']:,}"] for name, stage in stages.items()]
    yield from table([["stage", "workers", "lag"], *rows])
    for name, stage in stages.items():
        if stage["lost"]:
            yield f"LOST: retention deleted {stage['lost']:,} messages before the {name} stage read them."
    yield "Backlog: {queued:,} queued on {hosts:,} hosts, {in_flight:,} in flight".format(**report["backlog"])
