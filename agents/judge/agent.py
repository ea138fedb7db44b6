"""The judge stage: `candidates` in; `items` out."""

from pathlib import Path

from ...schemas.products import Candidate
from ...schemas.settings import Settings
from ...streams.codecs import decode
from ...streams.stage import Message, Stage
from ...streams.topics import Topic
from .judging import judge


def make_stage(settings: Settings, instance: str) -> Stage:
    return Stage(settings, "judge", instance, batch=500, linger=0.1)


async def run(stage: Stage, folder: Path) -> None:
    async def handle(messages: list[Message]) -> None:
        parcel = stage.outbox.parcel()
        for candidate in [decode(Candidate, message.value) for message in messages]:
            parcel.send(Topic.ITEMS, candidate.site, judge(candidate))
        await parcel.delivered()

    await stage.run(handle)
