"""`demo`: a crawl of a simulated web on loopback."""

from typing import Annotated

import typer

from ....schemas.settings import Settings
from ...demo import run_demo
from ...reports import summary
from ..display import Display
from ..options import option, with_settings
from ..printing import print_lines, say


@with_settings
def demo(
    context: typer.Context,
    settings: Settings,
    seconds: Annotated[float | None, option("N", "Stop this long after the first request.", min=0)] = None,
) -> None:
    with Display() as display:
        result = run_demo(settings, seconds, tell=say, watch=display.update, console=context.obj)
    print_lines(summary.results(result.totals, result.seconds))
