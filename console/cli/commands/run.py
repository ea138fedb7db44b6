"""`run`: stages that go on until they are stopped."""

from typing import Annotated

import typer

from ....schemas.settings import Settings
from ...crawling import run_stages
from ..display import Display
from ..options import with_settings
from ..printing import say


@with_settings
def run(
    context: typer.Context,
    settings: Settings,
    stages: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[STAGE]...",
            help="Such as gate, fetch, spider, extract, parse, judge, sink or console; all by default.",
        ),
    ] = None,
) -> None:
    with Display() as display:
        run_stages(settings, stages or [], tell=say, watch=display.update, console=context.obj)
