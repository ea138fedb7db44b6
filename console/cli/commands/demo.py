"""`demo`: a crawl of a simulated web on loopback."""

import contextlib
import itertools
import tempfile
import time
from typing import Annotated

import typer
from msgspec.structs import replace

from ....schemas.settings import Settings, Source
from ..options import with_settings
from ..printing import print_lines

_BACKLOG = 1500
_URLS_A_SECOND = 50


@with_settings
def demo(
    settings: Settings,
    seconds: Annotated[
        float | None, typer.Option(min=0, metavar="N", help="Stop this long after the first request.")
    ] = None,
) -> None:
    """Crawl a simulated web on this machine, until Ctrl-C. Its data is kept only if you give --data."""
    from ....agents.sink import binding
    from ....infra.simweb import SimWeb
    from ....infra.simweb.demo import demo_hosts, demo_urls
    from ....schemas.outcomes import moment
    from ....streams.admin.progress import Progress
    from ....streams.admin.topics import READS, Topic
    from ....streams.io.submitter import Submitter
    from ...reports import summary
    from ...runtime.services import check_clickhouse, connected, say, supervised
    from ...runtime.watching import final_totals, until_interrupted, watch
    from ...web.server import listening, serving
    from ..display import Display

    began = time.time()
    with contextlib.ExitStack() as stack:
        # Made-up pages must not land among real ones.
        if settings.data == Settings().data:
            settings = replace(
                settings, data=stack.enter_context(tempfile.TemporaryDirectory(prefix="tidecrawl-"))
            )
        if shared := settings.name == Settings().name and (settings.kafka.servers or settings.clickhouse.url):
            settings = replace(settings, name="demo")
        settings = replace(settings, source=Source())
        check_clickhouse(settings)
        listener = stack.enter_context(listening(settings.console, wanted=True))
        web = stack.enter_context(SimWeb(demo_hosts(), keep_log=False))
        fetch = replace(
            settings.fetch, allow_networks=("127.0.0.0/8",), nameservers=(web.nameserver,), proxy=""
        )
        services = stack.enter_context(connected(replace(settings, fetch=fetch), create=True))
        if shared:  # an earlier demo on these servers had a database of its own
            binding.move(services.settings)
        progress = stack.enter_context(Progress(services.admin, services.settings))
        submitter, urls = Submitter(services.settings), demo_urls(web)
        crawling_since: float | None = None

        def feed() -> bool:
            nonlocal crawling_since
            if crawling_since is None and progress.total("queued"):
                crawling_since = time.time()
            elapsed = time.time() - crawling_since if crawling_since else 0
            # Slow hosts' queues grow for ever, so the stream is paced by time and not by the backlog.
            wanted = _BACKLOG + int(elapsed * _URLS_A_SECOND) - submitter.delivered
            with submitter:
                for line in itertools.islice(urls, max(0, wanted)):
                    submitter.send(Topic.URLS, b"demo", line.encode())
            return seconds is not None and crawling_since is not None and elapsed >= seconds

        say(f"Crawling {len(web.hosts)} simulated hosts on loopback. In another terminal, try:")
        where = f"--data {settings.folder}" + (
            f" --name {settings.name}" if settings.name != Settings().name else ""
        )
        say(f"  tidecrawl status {where}\n  tidecrawl stats {where}")
        with (
            supervised(services, READS, share=True) as supervisor,
            serving(listener, services, has_sink=True),
            until_interrupted([]),
        ):
            watch(supervisor, progress, Display(services.settings, progress, moment(began)), feed)
        print_lines(summary.results(final_totals(settings, moment(began)), time.time() - began))
