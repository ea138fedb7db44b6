"""The entry point. It hands the web console to the command line, so that neither imports the other."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..schemas.settings import Settings
from .cli import main as command_line

if TYPE_CHECKING:
    from .crawling import Serve


@contextmanager
def _web_console(settings: Settings) -> Iterator["Serve"]:
    # Flask and the pages take a second to import, and most commands serve no console.
    from .web.server import listening, serving

    with listening(settings.console) as listener:
        yield lambda services, has_sink: serving(listener, services, has_sink=has_sink)


def main() -> None:
    command_line.main(_web_console)


if __name__ == "__main__":
    main()
