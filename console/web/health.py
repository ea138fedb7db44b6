"""The crawl as it stands now, and one sentence on what limits its rate."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from ...schemas.state.status import CrowdedAddress, FloodedHost, ParkedHost
from ...streams.admin.progress import Progress
from ..reports.status import queue_sizes, shown_stages
from ..reports.summary import counted

# A stage that lags by more messages than this is not keeping up. The sink's figure allows for its large batches.
_MOST_LAG = {"sink": 20_000, "gate": 5000, "fetch": 1000}
_MOST_LAG_OF_OTHERS = 500
_FETCH_LIMITS = {
    "slots": "Slots limit the rate: all are in use while hosts are due. Raise fetch.concurrency.",
    "rate": "The setting fetch.rate limits the rate. Raise it, or set it to 0.",
    "cpu": "The fetch stage cannot start requests as fast as hosts are due. Run another fetch worker.",
}


class StageNow(Struct):
    workers: int
    lag: int


class Live(Struct, kw_only=True):
    stages: dict[str, StageNow]
    queued: int = 0
    retrying: int = 0
    in_flight: int = 0
    hosts: int = 0
    limits: list[str] = []  # as the fetch workers report them
    parked: list[ParkedHost] = []
    flooded: list[FloodedHost] = []
    crowded: list[CrowdedAddress] = []


class Limit(NamedTuple):
    cause: str
    sentence: str
    trouble: bool = False


def live_of(progress: Progress) -> Live:
    progress.refresh()
    return Live(
        stages={
            name: StageNow(lag.workers, lag.behind)
            for name, lag in shown_stages(progress.offsets.lags()).items()
        },
        **asdict(queue_sizes(progress)),
        limits=sorted({each.limit for each in progress.backlogs.values() if each.limit}),
        parked=progress.parked()[:5],
        flooded=progress.flooded()[:5],
        crowded=progress.crowded()[:5],
    )


def limit_of(live: Live) -> Limit:
    waiting = live.queued + live.retrying
    for name, stage in live.stages.items():
        if not stage.workers and (stage.lag or (name == "fetch" and waiting)):
            left = counted(stage.lag, "message") if stage.lag else counted(waiting, "URL")
            sentence = f"The {name} stage is not running, with {left} waiting. Start it: tidecrawl run {name}"
            return Limit("stopped", sentence, trouble=True)
    lateness = {
        name: stage.lag / _MOST_LAG.get(name, _MOST_LAG_OF_OTHERS) for name, stage in live.stages.items()
    }
    name = max(lateness, key=lateness.__getitem__, default="")
    if name and (lateness[name] > 1 or "pressure" in live.limits):
        subject = "Extraction" if name == "extract" else f"The {name} stage"
        mend = (
            "Check that ClickHouse is up and has disk."
            if name == "sink"
            else "Give it more cores or workers."
        )
        behind = counted(live.stages[name].lag, "message")
        cause = "extraction" if name == "extract" else name
        return Limit(cause, f"{subject} limits the rate: it is {behind} behind. {mend}", trouble=True)
    if not waiting:
        return Limit("no_input", "There is no input: every URL has had its turn.")
    for cause, sentence in _FETCH_LIMITS.items():
        if cause in live.limits:
            return Limit(cause, sentence)
    if live.crowded and 2 * sum(each.hosts for each in live.crowded) >= live.hosts:
        most = live.crowded[0]
        waits = f"{counted(most.hosts, 'host')} waiting for the server address {most.address}"
        return Limit("politeness", f"Politeness limits the rate: {waits}, which {most.cause}.")
    if not live.queued:
        sentence = f"Politeness limits the rate: {counted(waiting, 'URL')} set aside to try later."
        return Limit("politeness", sentence)
    return Limit(
        "politeness",
        f"Politeness limits the rate: {counted(live.queued, 'URL')} queued on {counted(live.hosts, 'host')}, "
        "each asked at its own pace. Only more hosts make it faster.",
    )
