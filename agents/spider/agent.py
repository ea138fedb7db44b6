"""The spider stage: `fetched` and `revisits` in; the links to follow out to `urls`, and all of them to `links`."""

import asyncio
import time
from pathlib import Path

from msgspec.structs import replace

from ...schemas.messages import Fetched, Revisit, Tally
from ...schemas.outcomes import moment
from ...schemas.policy.jobs import JOB
from ...schemas.policy.resubmission import onward
from ...schemas.settings import Settings
from ...streams.admin.topics import Topic
from ...streams.io.codecs import decode
from ...streams.io.follow import Follower
from ...streams.io.lookup import Copies
from ...streams.runner.concurrency import together
from ...streams.runner.stage import Message, Stage
from .recent_links import RecentLinks
from .spider import Found, Spider, revisited, send


def make_stage(settings: Settings, instance: str) -> Stage:
    return Stage(settings, "spider", instance, batch=500, linger=0.02, busy_linger=1.0)


async def run(stage: Stage, folder: Path) -> None:
    recent = RecentLinks(stage.settings.dedup.ttl)
    stage.spawn(forget_when_resumed(stage.settings, recent))

    async def read(message: Message) -> Found:
        if message.topic is Topic.FETCHED:
            return await spider.read(decode(Fetched, message.value))
        revisit = decode(Revisit, message.value)
        if copy := await asyncio.to_thread(copies.read, revisit.copy):
            return await spider.read(revisited(copy, revisit))
        # The copy has left the topic since the frontier looked, so the page is fetched after all.
        request = revisit.request
        again = onward(request, request.url, id=f"{request.id}:uncached", since=message.at, internal=True)
        return Found([again])

    async def handle(messages: list[Message]) -> None:
        parcel, draft = stage.outbox.parcel(), recent.draft(time.time())
        for message, found in zip(messages, await together(map(read, messages)), strict=True):
            page = f"{message.topic}:{message.place}"
            new = draft.unsent(page, found.submissions)
            send(parcel, stage.settings, replace(found, submissions=new))
            if repeated := len(found.submissions) - len(new):
                parcel.send(Topic.TALLIES, page, Tally(id=page, at=moment(message.at), duplicates=repeated))
        await parcel.delivered()
        draft.keep()

    with Copies(stage.settings) as copies:
        async with Spider(stage.settings) as spider:
            await stage.run(handle)


async def forget_when_resumed(settings: Settings, recent: RecentLinks) -> None:
    """The links that a cancellation dropped must be sent again if the job's walk is submitted again."""
    follower = Follower(settings, Topic.CONTROL, wait=10)
    while True:
        entries = await asyncio.to_thread(follower.poll, 2.0)
        if any(entry.key.startswith(JOB) for entry in entries):
            recent.sent.clear()
