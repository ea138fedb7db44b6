"""`import`: WARC files into the cache and on to `pages`, with no request."""

from typing import Annotated

import typer

from ....schemas.errors import InputError, TidecrawlError
from ....schemas.settings import Settings
from ...importing.warc_import import import_files
from ...reports.summary import counted
from ..options import with_settings
from ..printing import print_lines, say


@with_settings
def import_warc(
    settings: Settings,
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="WARC files, plain or gzipped; - is stdin.")
    ],
) -> None:
    counts, stored, repeated, unread, stopped = import_files(settings, files, tell=say)
    lines = [f"Imported {counted(stored, 'response')} from {counted(counts.records, 'record')}."]
    if repeated:
        lines.append(f"{repeated:>9,}  had been imported before")
    lines += [f"{number:>9,}  cached, but gave no page: {reason}" for reason, number in unread.items()]
    print_lines([*lines, *counts.lines()])
    if stopped:
        raise TidecrawlError("stopped: import the same files again for the rest. Nothing will count twice")
    if counts.damaged:
        raise InputError(f"{counted(counts.damaged, 'damaged part')} could not be read; the rest was")
