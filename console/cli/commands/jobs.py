"""`jobs`: each job's progress, and waiting for, pausing, resuming and cancelling one."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from ....schemas.errors import InputError
from ....schemas.settings import Settings
from ....schemas.units import parse_seconds, show_seconds
from ...jobs import listing, orders, waiting
from ...reports import summary
from ..options import Json, option, with_settings
from ..printing import print_json_lines, print_lines, say, table

jobs = typer.Typer()

Name = Annotated[str, typer.Argument(metavar="NAME", show_default=False)]
_COUNTS = ("waiting", "results", "pages", "unread", "failed", "disallowed", "dropped")


@jobs.command("list")
@with_settings
def list_jobs(settings: Settings, as_json: Json = False) -> None:
    """Show each job's state, counts, rate and estimated end."""
    found = listing.list_jobs(settings)
    if as_json:
        print_json_lines(found)
    elif not found:
        say("There is no job. `crawl` and `submit` make one with --job NAME.")
    else:
        print_lines(table([["job", "state", *_COUNTS, "a minute", "ends in"], *map(_row, found)]))
        print_lines(
            f"{job.job}: {line}" for job in found for line in summary.ignored_fields(job.ignored_fields)
        )


def _row(job: listing.JobStatus) -> list[str]:
    left = job.estimated_end and max(1, round((job.estimated_end - datetime.now(UTC)).total_seconds()))
    counts = (f"{getattr(job, name):,}" for name in _COUNTS)
    rate = f"{job.per_minute:,.0f}" if job.per_minute else "-"
    return [job.job, job.state, *counts, rate, show_seconds(left) if left else "-"]


@jobs.command()
@with_settings
def wait(
    settings: Settings,
    job: Name,
    timeout: Annotated[str | None, option("TIME", "Give up after this, such as 90 or 10m.")] = None,
) -> None:
    """Return when the job is done and its rows can be read. It fails if the job was cancelled."""
    try:
        seconds = None if timeout is None else parse_seconds(timeout)
    except ValueError as error:
        raise InputError(f"--timeout {timeout}: {error}") from None
    waiting.wait_for_job(settings, job, seconds, tell=say)


@jobs.command()
@with_settings
def pause(settings: Settings, job: Name) -> None:
    """Make no more requests for the job, and keep its queue."""
    orders.pause_job(settings, job)
    print_lines([f"Paused {job}."])


@jobs.command()
@with_settings
def resume(settings: Settings, job: Name) -> None:
    """Let a paused job go on, or free a cancelled job's name."""
    orders.resume_job(settings, job)
    print_lines([f"Resumed {job}."])


@jobs.command()
@with_settings
def cancel(settings: Settings, job: Name) -> None:
    """Make no more requests for the job, and drop its queue. What it has fetched stays."""
    orders.cancel_job(settings, job)
    print_lines([f"Cancelled {job}."])
