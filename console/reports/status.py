"""Where a crawl stands: each stage's lag, the frontier's backlog, what was lost, and disk use."""

from collections.abc import Set

from msgspec import Struct
from msgspec.structs import asdict

from ...schemas.settings import Settings
from ...schemas.state.status import CrowdedAddress, FloodedHost, ParkedHost
from ...streams.admin.offsets import Lag
from ...streams.admin.progress import Progress
from ...streams.admin.topics import Topic
from ..runtime.services import connected
from . import usage
from .summary import drain_seconds


class StageStatus(Struct):
    workers: int
    lag: int
    lost: int


class QueueSizes(Struct):
    queued: int
    retrying: int
    in_flight: int
    hosts: int


class Flood(FloodedHost, kw_only=True):
    drain_seconds: float | None


class Losses(Struct):
    """Messages that retention deleted unread."""

    unnoticed: int  # by a stage that has not run since
    reported: int


class ClickHouseStatus(Struct, omit_defaults=True):
    error: str | None
    free: int | None
    retention: float | None = None
    page_retention: float | None = None


class Status(Struct, kw_only=True):
    """Its fields are those of `status --json`."""

    name: str
    kafka: str
    stages: dict[str, StageStatus]
    backlog: QueueSizes
    next_due: float | None
    parked: list[ParkedHost]
    flooded: list[Flood]
    crowded: list[CrowdedAddress]
    dead_letters: int | None
    ignored_fields: dict[str, int]  # how many submissions had each unknown field
    lost: Losses
    replayable: usage.Replayable
    disk: usage.DiskUse
    clickhouse: ClickHouseStatus


def shown_stages(lags: dict[str, Lag]) -> dict[str, Lag]:
    """The render stage starts at its first page, so until then it is not missing."""
    return {name: lag for name, lag in lags.items() if name != "render" or any(lag)}


def queue_sizes(progress: Progress, jobs: Set[str] = frozenset()) -> QueueSizes:
    """With `jobs`, only their URLs count as queued or retrying."""
    sizes = QueueSizes(*map(progress.total, QueueSizes.__struct_fields__))
    if jobs:
        own = [backlog for job, backlog in progress.jobs().items() if job in jobs]
        sizes.queued, sizes.retrying = sum(each.queued for each in own), sum(each.retrying for each in own)
    return sizes


def crawl_status(settings: Settings) -> Status:
    """It needs Kafka. If ClickHouse gives no answer, `clickhouse.error` says why."""
    stored = usage.stored(settings)
    with (
        connected(settings) as services,
        Progress(services.admin, services.settings) as progress,
    ):
        progress.refresh()
        lags = progress.offsets.lags()
        unstored = progress.offsets.committed("sink").get((Topic.DEAD, 0), 0)
        notices = stored.notices | usage.notices_in_kafka(services.settings, 0 if stored.error else unstored)
        disk = usage.disk_use(settings, progress.offsets, stored.tables)
        replayable = usage.replayable(services.settings, progress.offsets)
    return Status(
        name=settings.name,
        kafka=services.settings.kafka.servers,
        stages={
            name: StageStatus(lag.workers, lag.behind, lag.lost) for name, lag in shown_stages(lags).items()
        },
        backlog=queue_sizes(progress),
        next_due=progress.next_due(),
        parked=progress.parked(),
        flooded=[Flood(**asdict(host), drain_seconds=drain_seconds(host)) for host in progress.flooded()],
        crowded=progress.crowded(),
        dead_letters=stored.dead_letters,
        ignored_fields=stored.ignored_fields,
        lost=Losses(sum(lag.lost for lag in lags.values()), sum(notices.values())),
        replayable=replayable,
        disk=disk,
        clickhouse=ClickHouseStatus(stored.error, stored.free, **stored.retention),
    )
