"""Which responses go to the browser."""

from ...schemas.errors import MessageError
from ...schemas.messages import Fetched, Outcome
from ...schemas.policy.rulebook import Rulebook
from ...schemas.rendering import RenderJob, Why
from ...schemas.settings import Settings
from ...schemas.urls import host_of
from ...streams.admin.topics import Topic
from ...streams.io.outbox import Outbox
from ..content.text.results import Need
from .extractor import unread


def why_render(fetched: Fetched, need: Need, settings: Settings, book: Rulebook) -> Why | None:
    """An import makes no request, and a browser would make some."""
    if need is Need.NOT_HTML or fetched.rendered_from or fetched.imported:
        return None
    mode = book.render_mode(fetched.request.url) or settings.render.mode
    if mode == "auto":
        return {Need.SHELL: Why.SHELL, Need.SUSPECT: Why.SUSPECT}.get(need)
    return Why.FORCED if mode == "always" else None


async def send_job(outbox: Outbox, job: RenderJob) -> Outcome | None:
    """Delivers the job, or gives the outcome that says why Kafka cannot hold it."""
    parcel = outbox.parcel()
    parcel.send(Topic.RENDERS, host_of(job.fetched.request.url), job)
    try:
        await parcel.delivered()
    except MessageError as error:
        return unread(job.fetched, "too_large_for_kafka", f"it cannot be sent to the browser: {error}")
    return None
