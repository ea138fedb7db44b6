"""`run`: stages that go on until they are stopped."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from ....schemas.errors import InputError
from ....schemas.settings import Settings
from ..options import with_settings


@with_settings
def run(
    settings: Settings,
    stages: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[STAGE]...",
            help="Such as gate, fetch, spider, extract, parse, judge, sink or console; all by default.",
        ),
    ] = None,
) -> None:
    """Run stages until stopped. The same command on more machines makes a cluster."""
    from ....streams.admin.progress import Progress
    from ....streams.admin.topics import BRIDGE, READS, Topic, stages_of
    from ...runtime.services import check_clickhouse, check_source, connected, say, supervised
    from ...runtime.watching import until_interrupted, watch
    from ...web.server import listening, serving
    from ..display import Display

    if unknown := [stage for stage in stages or [] if stage not in (BRIDGE, *READS, "console", "all")]:
        raise InputError(
            f"there is no stage {unknown[0]!r}: choose from {', '.join([BRIDGE, *READS, 'console'])}"
        )
    everything = not stages or "all" in stages
    named = [*stages_of(settings), "console"] if everything or not stages else stages
    chosen = [stage for stage in named if stage != "console"]
    if BRIDGE in chosen:
        check_source(settings)
    if "sink" in chosen:
        check_clickhouse(settings)
    since = datetime.now(UTC)
    with (
        listening(settings.console, wanted="console" in named) as listener,
        connected(settings, create=True) as services,
        Progress(services.admin, services.settings, patience=1.5) as progress,
        supervised(services, chosen, share=everything) as supervisor,
        serving(listener, services, has_sink="sink" in chosen),
        until_interrupted([]),
    ):
        servers = services.settings.kafka.servers
        say(f"Running {', '.join(named)}. Produce URLs to the topic {Topic.URLS.of(settings)} at {servers}.")
        watch(supervisor, progress, Display(services.settings, progress, since), None)
