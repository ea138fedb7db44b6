"""The render stage: `renders` in; the rendered document out to `fetched`, or an outcome that says why there is none.

A page may wait minutes for the frontier, so the handler only starts it. Its offset is committed once its result is
delivered, and a restart renders it again.
"""

import asyncio
from pathlib import Path

from ...schemas.rendering import RenderJob
from ...schemas.settings import Settings
from ...streams.io.codecs import decode
from ...streams.runner.stage import Message, Release, Stage
from .renderer import Renderer

# Enough pages to find other hosts' among one host's many.
_MOST_PAGES, _MOST_BYTES = 5000, 128 << 20


def make_stage(settings: Settings, instance: str) -> Stage:
    return Stage(settings, "render", instance, batch=100)


async def run(stage: Stage, folder: Path) -> None:
    started: dict[asyncio.Task[None], int] = {}  # with the size of each one's message

    async def finish(job: RenderJob, release: Release) -> None:
        await renderer.render(job)
        await release()

    async def handle(messages: list[Message]) -> None:
        jobs = [decode(RenderJob, message.value) for message in messages]
        if is_full():
            async with stage.waiting():
                while is_full():
                    await asyncio.sleep(0.5)
        for message, job in zip(messages, jobs, strict=True):
            task = stage.spawn(finish(job, stage.hold(message)))
            started[task] = len(message.value)
            task.add_done_callback(started.pop)

    def is_full() -> bool:
        return len(started) >= _MOST_PAGES or sum(started.values()) >= _MOST_BYTES

    def abandon() -> None:
        for task in started:
            task.cancel()

    stage.on_revoked = stage.on_rewound = abandon
    stage.gauges["pages_to_render"] = lambda: len(started)
    async with Renderer(stage.settings, stage.outbox) as renderer:
        await stage.run(handle)
