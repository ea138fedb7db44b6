"""Replays with no terminal: what the `replay` command and the web pages share."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, tzinfo
from hashlib import blake2b
from typing import NamedTuple

from ..agents.replay.context import ReplayContext
from ..agents.replay.runner import Order, Runner
from ..agents.sink import binding
from ..schemas.errors import InputError, UrlError
from ..schemas.settings import Settings
from ..schemas.state.status import Replay
from ..schemas.urls import host_of, normalise
from ..streams.admin.offsets import Offsets
from ..streams.admin.topics import Topic
from ..streams.io.replay import Holding
from ..streams.io.replay_marks import list_replays
from .replay_stages import kind_of
from .reports.summary import counted
from .reports.times import parse_moment, report_zone
from .runtime.services import check_clickhouse, connected, supervised


class Ask(NamedTuple):
    """As a person words it. The same words resume a replay, though `12h` has moved on since."""

    stage: str
    since: str | None = None
    until: str | None = None
    site: str | None = None
    allow_loss: bool = False  # go on without functions or settings that made the stored rows


def replays(settings: Settings) -> list[Replay]:
    """The newest first, each with its `state`, and `done` of `total` messages."""
    with connected(settings, create=False) as services:
        return list_replays(services.settings)


def run_replay(
    settings: Settings,
    ask: Ask,
    *,
    restart: bool = False,
    watch: Callable[[Replay], None] = lambda replay: None,
) -> tuple[Replay, list[str]]:
    """Blocks until the results are in ClickHouse, and gives the replay with its `notices`.

    It needs a thread with no running event loop. `watch` is called often, and may raise to stop the replay.
    """
    with prepared(settings, ask, restart=restart, watch=watch, may_move=True) as runner:
        said = list(notices(settings, runner))
        runner.run()
        return runner.replay, said


@contextmanager
def prepared(
    settings: Settings,
    ask: Ask,
    *,
    watch: Callable[[Replay], None],
    restart: bool = False,
    dry: bool = False,
    may_move: bool = False,
) -> Iterator[Runner]:
    """Runs the sink meanwhile, unless another command in this folder does or the run is dry.

    With `may_move`, a replay of the sink binds the crawl to the database of these settings.
    """
    order, site = order_of(ask, report_zone(settings))
    runner = supervisor = None

    def pulse() -> None:
        if supervisor:
            supervisor.check()
        if runner:
            runner.beat()
            watch(runner.replay)

    with connected(settings, create=False) as services, ExitStack() as stack:
        if not dry:
            check_clickhouse(settings)
            if may_move and ask.stage == "sink":
                binding.move(services.settings)
            supervisor = stack.enter_context(
                supervised(services, kind_of(ask.stage).through, share=True, quiet=True)
            )
        offsets = Offsets(services.admin, services.settings)
        context = stack.enter_context(
            ReplayContext(services.settings, offsets, site, dry=dry, pulse=pulse, allow_loss=ask.allow_loss)
        )
        runner = Runner(context, order, kind_of(ask.stage), restart=restart)
        yield runner


def order_of(ask: Ask, zone: tzinfo) -> tuple[Order, str]:
    """With the site. Raises InputError."""
    kind_of(ask.stage)
    now, site = datetime.now(UTC), ""
    since, until = (
        None if text is None else parse_moment(option, text, zone, now)
        for option, text in (("--since", ask.since), ("--until", ask.until))
    )
    if since and until and since >= until:
        raise InputError(f"--since {ask.since} is not before --until {ask.until}")
    if ask.site is not None:
        try:
            site = host_of(normalise(ask.site if "://" in ask.site else f"http://{ask.site.strip()}"))
        except UrlError:
            raise InputError(f"--site: {ask.site!r} is not a site such as example.com") from None
    words = ascii((ask.since, ask.until, site))
    return Order(
        f"{ask.stage}-{blake2b(words.encode(), digest_size=6).hexdigest()}", ask.stage, since, until
    ), site


def notices(settings: Settings, runner: Runner) -> Iterator[str]:
    """What to know before it starts: whether it resumes, and what it cannot cover."""
    replay, earlier = runner.replay, runner.earlier
    if earlier is replay:
        yield f"Resuming at {replay.done:,} of {counted(replay.total, 'message')}; --restart starts over."
    elif earlier and earlier.version != replay.version:
        yield f"Starting over: the unfinished replay ran {earlier.version}, and this one runs {replay.version}."
    elif earlier:
        yield "Starting over: the topics were made again after the unfinished replay."
    for holding in runner.holdings:
        yield _missing(settings, holding)
    if count := runner.without_copy():
        yield f"Missing: the stored response of {counted(count, 'URL')}. Only a new fetch brings one back."
    if any(each.topic is Topic.PAGES and each.deleted for each in runner.holdings):
        yield "`tidecrawl replay extract` brings back older pages, as far as their responses are kept."
    if runner.left_to_live:
        left = counted(runner.left_to_live, "message")
        yield f"Left to the {replay.stage} stage, which has yet to read them: {left}."


def _missing(settings: Settings, holding: Holding) -> str:
    name = holding.topic.of(settings)
    begins = holding.begins and f"{holding.begins.astimezone(report_zone(settings)):%Y-%m-%d %H:%M:%S %Z}"
    if not holding.deleted:
        return f"{name} holds nothing from before {begins}, when it began; retention has deleted nothing."
    limits = (
        "cache.retention and cache.max_bytes set"
        if holding.topic is Topic.FETCHED
        else "kafka.retention sets"
    )
    extent = f"It is whole only from {begins}" if begins else "In some partitions that is all there was"
    return (
        f"Missing: retention has deleted the oldest {counted(holding.deleted, 'message')} of {name}. "
        f"{extent}; {limits} how much is kept."
    )
