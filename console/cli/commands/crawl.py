"""`crawl` and `submit`: URLs in, with and without running the stages."""

import time
from typing import Annotated

import typer

from ....schemas.errors import InputError, TidecrawlError
from ....schemas.messages import Submission
from ....schemas.settings import Settings
from ..crawl_options import with_choices
from ..options import with_settings
from ..printing import print_lines

Urls = Annotated[list[str] | None, typer.Argument(metavar="[URL]...", show_default=False)]
Source = Annotated[
    str | None,
    typer.Option(
        "--from", metavar="FILE", help="Text, CSV, TSV, JSON lines or xlsx, or .gz of one; - is stdin."
    ),
]
Column = Annotated[
    str | None, typer.Option(metavar="NAME", help="The file's column of URLs, by name or number.")
]


@with_settings
@with_choices
def crawl(
    settings: Settings,
    choices: Submission,
    urls: Urls = None,
    source: Source = None,
    column: Column = None,
    console: Annotated[bool, typer.Option("--console", help="Serve the console while it runs.")] = False,
) -> None:
    """Submit URLs and run every stage until nothing is due. With no URL, resume, or read source.topics."""
    from ....schemas.outcomes import moment
    from ....streams.admin.progress import Progress
    from ....streams.admin.topics import stages_of
    from ....streams.io.submitter import Submitter
    from ...exemptions import grant_exemptions
    from ...inputs.seeds import Seeds
    from ...reports import summary
    from ...runtime.services import check_clickhouse, check_source, connected, say, supervised
    from ...runtime.watching import final_totals, until_interrupted, watch
    from ...web.server import listening, serving
    from ..display import Display

    seeds = Seeds(urls or [], source, column, choices)
    if settings.source.topics:
        check_source(settings)
    check_clickhouse(settings)
    began, stopped = time.time(), list[bool]()
    with (
        listening(settings.console, wanted=console) as listener,
        connected(settings, create=seeds.given or bool(settings.source.topics)) as services,
        Progress(services.admin, services.settings) as progress,
    ):
        grant_exemptions(services.settings, seeds.typed_urls())
        submitter = Submitter(services.settings)
        with (
            supervised(services, stages_of(settings), share=True) as supervisor,
            serving(listener, services, has_sink=True),
            until_interrupted(stopped),
        ):
            with submitter:
                for submission in seeds:
                    submitter.submit(submission)
            if seeds.given:
                say(seeds.tally())
            display = Display(services.settings, progress, moment(min(began, submitter.first_at)))
            watch(supervisor, progress, display, progress.is_done)
        totals = final_totals(settings, moment(min(began, submitter.first_at)))
        progress.refresh()
    print_lines(summary.results(totals, time.time() - began))
    if waiting := progress.total("queued") + progress.total("retrying"):
        print_lines([f"{summary.counted(waiting, 'URL')} still waiting:", *summary.parked(progress)])
    if stopped and not seeds.finished:
        raise TidecrawlError(
            f"stopped after the first {seeds.good:,} URLs: give the same input again for the rest"
        )
    if stopped or waiting:
        print_lines([f"{'Stopped. ' * bool(stopped)}`tidecrawl crawl` resumes."])
    elif totals.pages:
        say("`tidecrawl export pages` writes the pages, and `tidecrawl why URL` tells one URL's story.")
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
) -> None:
    """Produce URLs to the `urls` topic, for a crawl that runs now or later."""
    from ....streams.io.submitter import Submitter
    from ...inputs.seeds import Seeds
    from ...runtime.services import connected

    seeds = Seeds(urls or [], source, column, choices)
    if not seeds.given:
        raise InputError("give URLs, --from FILE, or - to read standard input")
    with connected(settings, create=True) as services:
        try:
            with Submitter(services.settings) as submitter:
                for submission in seeds:
                    submitter.submit(submission)
        except (InputError, KeyboardInterrupt):
            print_lines([seeds.tally()])
            raise
    print_lines([seeds.tally()])
