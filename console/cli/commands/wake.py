"""`wake`: ends the waits of hosts."""

from typing import Annotated

import typer

from ....schemas.settings import Settings
from ..options import with_settings
from ..printing import print_lines


@with_settings
def wake(
    settings: Settings,
    hosts: Annotated[list[str], typer.Argument(metavar="HOST...", help="A host, or any URL on it.")],
) -> None:
    """End a host's wait after Retry-After, the breaker or an unreadable robots.txt. Rules still hold."""
    from ...runtime.services import connected
    from ...waking import host_named, wake_hosts

    names = list(dict.fromkeys(map(host_named, hosts)))
    with connected(settings, create=False) as services:
        wake_hosts(services.settings, names)
    print_lines(f"Any wait of {name} ends now, or when the crawl next runs." for name in names)
