"""The extract stage: `fetched` in; `pages` out, or a job for the browser, or an outcome that says why neither."""

import asyncio
from itertools import starmap
from pathlib import Path

from ...schemas.errors import MessageError
from ...schemas.messages import Fetched, Outcome, Purpose
from ...schemas.output.pages import Page
from ...schemas.rendering import RenderJob, plain_stands
from ...schemas.settings import Settings
from ...schemas.urls import host_of
from ...streams.admin.topics import Topic
from ...streams.io.codecs import decode
from ...streams.io.control import Control
from ...streams.io.outbox import Outbox
from ...streams.runner.concurrency import together
from ...streams.runner.stage import Message, Stage
from ..content.render_choice import why_render
from .extractor import Extractor, Reading, incomplete, place_of, unread

_LONGEST_HELD = 100_000  # characters of a page that waits for the rest of its batch


def make_stage(settings: Settings, instance: str) -> Stage:
    return Stage(settings, "extract", instance, batch=200, linger=0.1, busy_linger=0.5)


async def publish(outbox: Outbox, fetched: Fetched, page: Page) -> Outcome | None:
    """Delivers the page, or gives the outcome that says why Kafka cannot hold it."""
    parcel = outbox.parcel()
    parcel.send(Topic.PAGES, page.url, page)
    try:
        await parcel.delivered()
    except MessageError as error:
        return unread(fetched, "too_large_for_kafka", f"its text does not fit: {error}")
    return None


async def send_job(outbox: Outbox, job: RenderJob) -> Outcome | None:
    """Delivers the job, or gives the outcome that says why Kafka cannot hold it."""
    parcel = outbox.parcel()
    parcel.send(Topic.RENDERS, host_of(job.fetched.request.url), job)
    try:
        await parcel.delivered()
    except MessageError as error:
        detail = f"it cannot be sent to the browser: {error}"
        return unread(job.fetched, "too_large_for_kafka", detail, has_page=job.has_page)
    return None


async def run(stage: Stage, folder: Path) -> None:
    async def report(fetched: Fetched, outcome: Outcome | None, *, ends_render: bool = False) -> None:
        if outcome:
            parcel = stage.outbox.parcel()
            parcel.send(Topic.OUTCOMES, outcome.url, outcome)
            if ends_render:
                parcel.send(Topic.TALLIES, outcome.url, plain_stands(fetched))
            await parcel.delivered()

    async def send(fetched: Fetched, reading: Reading) -> None:
        result, why = reading.result, why_render(fetched, reading.need, stage.settings, control.book)
        has_page = False
        if isinstance(result, Page):
            if why:
                # Two such pages can be alike until their scripts have run, which would mislead the learner.
                result.link_digests, result.awaits_render = [], True
            refusal = await publish(stage.outbox, fetched, result)
            has_page = refusal is None
            await report(
                fetched, refusal or incomplete(fetched), ends_render=fetched.has_plain_page and not has_page
            )
        elif not why:  # otherwise the render stage says how it ends
            await report(fetched, result, ends_render=fetched.has_plain_page)
        if why:
            job = RenderJob(fetched=fetched, why=why, has_page=has_page)
            await report(fetched, await send_job(stage.outbox, job), ends_render=has_page)

    async def handle(messages: list[Message]) -> None:
        responses = [(decode(Fetched, message.value), message) for message in messages]
        pages = [pair for pair in responses if pair[0].request.purpose is Purpose.PAGE]
        held: list[tuple[Fetched, Reading]] = []

        async def read(fetched: Fetched, message: Message) -> None:
            reading = await extractor.reading(fetched, place_of(fetched, message))
            if isinstance(reading.result, Page) and len(reading.result.text) > _LONGEST_HELD:
                await send(fetched, reading)
            else:
                held.append((fetched, reading))

        await together(starmap(read, pages))
        # All at once, since the broker's cost is by the request more than by the byte.
        await together(starmap(send, held))

    control = await asyncio.to_thread(Control(stage.settings).load)
    stage.spawn(control.follow())
    async with Extractor(stage.settings) as extractor:
        await stage.run(handle)
