"""`crawl`, `submit` and `run`: URLs in, stages running, or both."""

from typing import Annotated

import typer

from ....schemas.errors import InputError, TidecrawlError
from ....schemas.messages import Submission
from ....schemas.settings import Settings
from ... import crawling, submitting
from ...inputs.seeds import Seeds
from ...reports import summary
from ..crawl_options import with_choices
from ..display import Display
from ..options import Encoding, flag, option, with_settings
from ..printing import print_lines, say

Urls = Annotated[list[str] | None, typer.Argument(metavar="[URL]...", show_default=False)]
Source = Annotated[
    str | None, option("FILE", "Text, CSV, TSV, JSON lines or xlsx, or .gz of one; - is stdin.", "--from")
]
Column = Annotated[str | None, option("NAME", "The file's column of URLs, by name or number.")]
Headers = Annotated[
    list[str] | None,
    option(
        "'NAME: VALUE'",
        "Send it to these URLs' own origins; ${VARIABLE} is expanded. Repeat for more.",
        "--header",
    ),
]


@with_settings
@with_choices
def crawl(
    context: typer.Context,
    settings: Settings,
    choices: Submission,
    urls: Urls = None,
    source: Source = None,
    column: Column = None,
    encoding: Encoding = None,
    headers: Headers = None,
    console: Annotated[bool, flag("--console", "Serve the console while it runs.")] = False,
) -> None:
    seeds = Seeds(urls or [], source, column, choices, say, encoding, headers)
    with Display() as display:
        web_console = context.obj if console else crawling.no_console
        result = crawling.crawl(
            settings, seeds, tell=say, watch=display.update, console=web_console, job=choices.job
        )
    totals, seconds, stopped, backlog, parked, jobs, goes_on = result
    print_lines([*summary.results(totals, seconds), *summary.without_browser(totals, settings)])
    print_lines(line for job in jobs for line in summary.job_lines(job))
    if waiting := backlog.queued + backlog.retrying:
        print_lines(
            [f"{summary.counted(waiting, 'URL')} still waiting:", *summary.parked(parked, backlog.retrying)]
        )
    if stopped and not seeds.finished:
        raise TidecrawlError(
            f"stopped after the first {seeds.good:,} URLs: give the same input again for the rest"
        )
    if stopped or waiting:
        print_lines([summary.how_to_go_on(jobs, stopped=stopped, goes_on=goes_on)])
    elif totals.pages or any(job.pages for job in jobs):
        export = f"tidecrawl export pages{summary.job_option(jobs)}"
        say(f"`{export}` writes the pages, and `tidecrawl why URL` tells one URL's story.")
    else:
        say("`tidecrawl why URL` tells what became of a URL.")


@with_settings
@with_choices
def submit(
    settings: Settings,
    choices: Submission,
    urls: Urls = None,
    source: Source = None,
    column: Column = None,
    encoding: Encoding = None,
    headers: Headers = None,
) -> None:
    seeds = Seeds(urls or [], source, column, choices, say, encoding, headers)
    try:
        submitting.submit(settings, seeds, choices.job)
    except (InputError, KeyboardInterrupt):
        if seeds.started:
            print_lines([seeds.tally()])
        raise
    print_lines([seeds.tally()])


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
        crawling.run_stages(settings, stages or [], tell=say, watch=display.update, console=context.obj)
