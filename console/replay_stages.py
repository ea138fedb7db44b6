"""The stages that can be replayed. A new one takes a line here."""

from ..agents.extract.replay import ExtractReplay
from ..agents.gate.replay import GateReplay
from ..agents.judge.replay import JudgeReplay
from ..agents.parse.replay import ParseReplay
from ..agents.replay.runner import Kind
from ..agents.sink.replay import SinkReplay
from ..agents.spider.replay import SpiderReplay
from ..schemas.errors import InputError
from ..streams.admin.topics import Topic

KINDS = {
    "gate": Kind(GateReplay, batch=2000, sample=50_000, admits=True),
    "spider": Kind(SpiderReplay, batch=100, sample=500, admits=True),
    "extract": Kind(ExtractReplay, batch=100, sample=100, replaces=True),
    "parse": Kind(ParseReplay, batch=100, sample=200, replaces=True, through=("judge", "sink")),
    "judge": Kind(JudgeReplay, batch=100, sample=100, replaces=True, only=(Topic.CANDIDATES,)),
    "sink": Kind(SinkReplay, batch=10_000, sample=5000),
}


def kind_of(stage: str) -> Kind:
    if stage == "fetch":
        raise InputError(
            "the fetch stage cannot be replayed, since that would request every page again. `replay extract` "
            "reads the stored responses; `crawl URL --force` and `failed --resend` fetch anew"
        )
    if stage not in KINDS:
        raise InputError(f"there is no stage {stage!r} to replay: choose from {', '.join(KINDS)}")
    return KINDS[stage]
