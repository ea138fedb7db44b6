"""Does a stage's work again from the topics, with today's code and settings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, tzinfo
from hashlib import blake2b
from typing import NamedTuple

from ..agents.extract.replay import ExtractReplay
from ..agents.gate.replay import GateReplay
from ..agents.judge.replay import JudgeReplay
from ..agents.parse.replay import ParseReplay
from ..agents.render.replay import RenderReplay
from ..agents.replay.context import Findings, ReplayContext
from ..agents.replay.runner import Kind, Order, Runner
from ..agents.sink import binding
from ..agents.sink.replay import SinkReplay
from ..agents.spider.replay import SpiderReplay
from ..infra.browser.finding import missing
from ..schemas.errors import InputError
from ..schemas.settings import Settings
from ..schemas.state.status import Replay
from ..streams.admin.offsets import Offsets
from ..streams.admin.topics import READS, Topic
from ..streams.io.replay import Holding
from ..streams.io.replay_marks import list_replays
from .reports.filters import parse_moment, parse_site, report_zone, show_moment
from .reports.summary import counted
from .runtime.services import Services, connected
from .runtime.stages import check_clickhouse, supervised

# The stages that can be replayed. A new one takes a line here.
KINDS = {
    "gate": Kind(GateReplay, batch=2000, sample=50_000, admits=True),
    "spider": Kind(SpiderReplay, batch=100, sample=500, admits=True),
    "extract": Kind(ExtractReplay, batch=100, sample=100, replaces=True),
    "render": Kind(
        RenderReplay,
        batch=100,
        sample=500,
        through=("render", "extract", "spider", "parse", "judge", "sink"),
        only=(Topic.FETCHED,),
    ),
    "parse": Kind(ParseReplay, batch=100, sample=200, replaces=True, through=("judge", "sink")),
    "judge": Kind(JudgeReplay, batch=100, sample=100, replaces=True, only=(Topic.CANDIDATES,)),
    "sink": Kind(SinkReplay, batch=10_000, sample=5000),
}


class Ask(NamedTuple):
    """A replay as the user typed it. The same text resumes it, even if a time such as `12h` has moved on."""

    stage: str
    since: str | None = None
    until: str | None = None
    site: str | None = None
    allow_loss: bool = False  # go on without functions or settings that made the stored rows


def replays(settings: Settings) -> list[Replay]:
    """The newest first, each with its `state`, and `done` of `total` messages."""
    with connected(settings) as services:
        return list_replays(services.settings)


def run_replay(
    settings: Settings,
    ask: Ask,
    *,
    restart: bool = False,
    watch: Callable[[Replay], None] = lambda replay: None,
    tell: Callable[[str], None] = lambda notice: None,
) -> tuple[Replay, list[str]]:
    """Blocks until the results are in ClickHouse, and gives the replay with its `notices`.

    It needs a thread with no running event loop. `watch` is called often, and may raise to stop the replay.
    `tell` gets each notice before the work begins.
    """
    with prepared(settings, ask, restart=restart, watch=watch, may_move=True) as runner:
        said = list(notices(settings, runner))
        for notice in said:
            tell(notice)
        watch(runner.replay)
        runner.run()
        return runner.replay, said


def dry_run(
    settings: Settings, ask: Ask, *, restart: bool = False, tell: Callable[[str], None]
) -> tuple[Replay, Findings]:
    """Finds what the replay would change in a sample, and writes nothing."""
    with prepared(settings, ask, restart=restart, watch=lambda replay: None, dry=True) as runner:
        for notice in notices(settings, runner):
            tell(notice)
        return runner.replay, runner.sample()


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

    with connected(settings) as services, ExitStack() as stack:
        if not dry:
            check_clickhouse(settings)
            if may_move and ask.stage == "sink":
                binding.move(services.settings)
            stages = _stages_to_render(services) if ask.stage == "render" else kind_of(ask.stage).through
            supervisor = stack.enter_context(supervised(services, stages, share=True, tell=lambda note: None))
        offsets = Offsets(services.admin, services.settings)
        context = stack.enter_context(
            ReplayContext(services.settings, offsets, site, dry=dry, pulse=pulse, allow_loss=ask.allow_loss)
        )
        runner = Runner(context, order, kind_of(ask.stage), restart=restart)
        yield runner


def _stages_to_render(services: Services) -> Sequence[str]:
    """All of them, since the browser's requests go through the frontier. Raises InputError if nothing can render."""
    if not (lack := missing(services.settings.render)):
        return list(READS)
    if not Offsets(services.admin, services.settings).lags(["render"])["render"].workers:
        raise InputError(f"there is no browser here, and no render stage is running. {lack}")
    return [stage for stage in READS if stage != "render"]


def order_of(ask: Ask, zone: tzinfo) -> tuple[Order, str]:
    """Checks the request, and gives the runner's order and the site. Raises InputError."""
    kind_of(ask.stage)
    now = datetime.now(UTC)
    since, until = (
        None if text is None else parse_moment(option, text, zone, now)
        for option, text in (("--since", ask.since), ("--until", ask.until))
    )
    if since and until and since >= until:
        raise InputError(f"--since {ask.since} is not before --until {ask.until}")
    site = parse_site(ask.site)
    words = ascii((ask.since, ask.until, site))
    id = f"{ask.stage}-{blake2b(words.encode(), digest_size=6).hexdigest()}"
    return Order(id, ask.stage, since, until), site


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
    begins = holding.begins and show_moment(holding.begins, report_zone(settings))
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


def kind_of(stage: str) -> Kind:
    if stage == "fetch":
        raise InputError(
            "the fetch stage cannot be replayed, since that would request every page again. `replay extract` "
            "reads the stored responses; `crawl URL --force` and `failed --resend` fetch anew"
        )
    if stage not in KINDS:
        raise InputError(f"there is no stage {stage!r} to replay: choose from {', '.join(KINDS)}")
    return KINDS[stage]
