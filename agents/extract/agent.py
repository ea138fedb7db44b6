"""The extract stage: `fetched` in; `pages` out, or an outcome that says why a response gave none."""

from itertools import starmap
from pathlib import Path

from ...schemas.errors import MessageError
from ...schemas.messages import Fetched, Outcome, Page, Purpose, Result
from ...schemas.outcomes import outcome_of
from ...schemas.settings import Settings
from ...streams.admin.topics import Topic
from ...streams.io.codecs import decode
from ...streams.io.outbox import Outbox
from ...streams.runner.concurrency import together
from ...streams.runner.stage import Message, Stage
from .extractor import Extractor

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
        reason, detail = "too_large_for_kafka", f"its text does not fit: {error}"
        return outcome_of(fetched.request, Result.UNREAD, reason, detail, at=fetched.at, key=fetched.id)
    return None


async def run(stage: Stage, folder: Path) -> None:
    async def send(fetched: Fetched, result: Page | Outcome) -> None:
        if outcome := await publish(stage.outbox, fetched, result) if isinstance(result, Page) else result:
            parcel = stage.outbox.parcel()
            parcel.send(Topic.OUTCOMES, outcome.url, outcome)
            await parcel.delivered()

    async def handle(messages: list[Message]) -> None:
        responses = [decode(Fetched, message.value) for message in messages]
        pages = [fetched for fetched in responses if fetched.request.purpose is Purpose.PAGE]
        held: list[tuple[Fetched, Page | Outcome]] = []

        async def read(fetched: Fetched) -> None:
            result = await extractor.read(fetched)
            if isinstance(result, Page) and len(result.text) > _LONGEST_HELD:
                await send(fetched, result)
            else:
                held.append((fetched, result))

        await together(map(read, pages))
        # All at once, since the broker's cost is by the request more than by the byte.
        await together(starmap(send, held))

    async with Extractor(stage.settings) as extractor:
        await stage.run(handle)
