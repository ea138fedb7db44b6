"""The stages that can be replayed. A new one takes a line here, and a module of its name with a `make`."""

import importlib
from typing import NamedTuple

from ...schemas.errors import InputError
from ...streams.admin.topics import Topic
from .context import ReplayContext, Replayer


class Kind(NamedTuple):
    batch: int  # messages between two checkpoints
    sample: int  # the size of a dry run
    admits: bool = False  # it queues URLs, so it leaves alone what the live stage has yet to read
    replaces: bool = False  # its rows take the place of stored ones, so it checks what made those
    through: tuple[str, ...] = ("sink",)  # the stages that take its results to ClickHouse
    only: tuple[Topic, ...] = ()  # of the stage's topics


KINDS = {
    "gate": Kind(batch=2000, sample=50_000, admits=True),
    "spider": Kind(batch=100, sample=500, admits=True),
    "extract": Kind(batch=100, sample=100, replaces=True),
    "parse": Kind(batch=100, sample=200, replaces=True, through=("judge", "sink")),
    "judge": Kind(batch=100, sample=100, replaces=True, only=(Topic.CANDIDATES,)),
    "sink": Kind(batch=10_000, sample=5000),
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


def replayer_of(stage: str, context: ReplayContext) -> Replayer:
    replayer: Replayer = importlib.import_module(f"..{stage}.replay", __package__).make(context)
    return replayer
