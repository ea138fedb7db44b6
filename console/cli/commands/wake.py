"""`wake`: ends the waits of hosts."""

from typing import Annotated

import typer

from ....schemas.settings import Settings
from ... import waking
from ..options import with_settings
from ..printing import print_lines


@with_settings
def wake(
    settings: Settings,
    hosts: Annotated[list[str], typer.Argument(metavar="HOST...", help="A host, or any URL on it.")],
) -> None:
    names = waking.wake(settings, hosts)
    print_lines(f"Any wait of {name} ends now, or when the crawl next runs." for name in names)
