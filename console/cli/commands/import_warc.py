"""`import`: WARC files into the cache and on to `pages`, with no request."""

from pathlib import Path
from typing import Annotated

import typer

from ....schemas.errors import InputError, TidecrawlError
from ....schemas.settings import Settings
from ..options import with_settings
from ..printing import print_lines


@with_settings
def import_warc(
    settings: Settings,
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="WARC files, plain or gzipped; - is stdin.")
    ],
) -> None:
    """Read the responses in WARC files as if they had been fetched. It makes no request."""
    from ....agents.extract.analyses import check_analyses
    from ....infra.formats.warc.records import opened
    from ....infra.store import open_store
    from ....infra.store.tables.copies import import_results
    from ....schemas.outcomes import moment
    from ...importing.warc_import import STAGES, Import
    from ...reports.summary import counted
    from ...runtime.services import check_clickhouse, connected, supervised
    from ...runtime.watching import until_interrupted

    for file in files:
        path = Path(file).expanduser()
        if file != "-" and not (path.is_fifo() or path.is_char_device()):  # those can be read only once
            with opened(file):
                pass
    check_analyses(settings)
    check_clickhouse(settings)
    stopped = list[bool]()
    with connected(settings, create=True) as services, supervised(services, STAGES, share=True) as supervisor:
        run = Import(services, supervisor)
        with until_interrupted(stopped):
            for file in files:
                try:
                    run.feed(file)
                except InputError as error:
                    run.counts.damage("not read", error)
            run.finish()
    counts = run.counts
    lines = [f"Imported {counted(run.stored, 'response')} from {counted(counts.records, 'record')}."]
    if run.stored and not stopped:
        with open_store(settings) as store:
            new, unread = import_results(store, moment(run.began))
        if run.stored > new:
            lines.append(f"{run.stored - new:>9,}  had been imported before")
        lines += [f"{number:>9,}  cached, but gave no page: {reason}" for reason, number in unread.items()]
    print_lines([*lines, *counts.lines()])
    if stopped:
        raise TidecrawlError("stopped: import the same files again for the rest. Nothing will count twice")
    if counts.damaged:
        raise InputError(f"{counted(counts.damaged, 'damaged part')} could not be read; the rest was")
