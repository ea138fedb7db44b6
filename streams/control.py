"""The `control` topic: what the operator has decided, read in full by every stage that obeys it."""

import asyncio
from collections.abc import Callable

from .follow import Entry, Follower
from .stage import Stage
from .topics import Topic


async def follow_control(stage: Stage, apply: Callable[[list[Entry]], None]) -> None:
    """Returns once all that is there has been applied, and goes on applying changes while the stage runs."""
    follower = Follower(stage.settings, Topic.CONTROL, live=True)
    apply(await asyncio.to_thread(lambda: [entry for chunk in follower.catch_up() for entry in chunk]))

    async def keep_up() -> None:
        while True:
            if entries := await asyncio.to_thread(follower.poll, 0.5):
                apply(entries)

    stage.spawn(keep_up())
