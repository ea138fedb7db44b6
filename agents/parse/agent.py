"""The parse stage: `fetched` in; `candidates` out."""

import asyncio
from pathlib import Path

from ...schemas.messages import Fetched
from ...schemas.settings import Settings
from ...streams.io.codecs import decode
from ...streams.io.control import Control
from ...streams.runner.concurrency import together
from ...streams.runner.stage import Message, Stage
from .reader import Reader, send


def make_stage(settings: Settings, instance: str) -> Stage:
    return Stage(settings, "parse", instance, batch=500, linger=0.1, busy_linger=2.0)


async def run(stage: Stage, folder: Path) -> None:
    async def handle(messages: list[Message]) -> None:
        responses = [decode(Fetched, message.value) for message in messages]
        results = await together(map(reader.read, responses))
        parcel = stage.outbox.parcel()
        for fetched, found in zip(responses, results, strict=True):
            if fetched.imported:  # an import makes no request
                found.requests.clear()
            send(parcel, found)
        await parcel.delivered()

    control = await asyncio.to_thread(Control(stage.settings).load)
    stage.spawn(control.follow())
    async with Reader(stage.settings, control.parsers) as reader:
        await stage.run(handle)
