"""Sends the browser each URL's newest response that needs it by today's settings and rules, and was not rendered."""

from collections import Counter

from ...infra.processes.workers import GivenUp, WorkerPool
from ...infra.store.reports import stored_rows
from ...schemas.errors import MessageError
from ...schemas.messages import Fetched, Purpose
from ...schemas.rendering import RenderJob, Why
from ...schemas.urls import host_of
from ...streams.admin.topics import Topic
from ...streams.io.codecs import decode
from ...streams.io.control import Control
from ...streams.runner.stage import Message
from ..content.render_choice import why_render
from ..content.text.results import Asked, Content, Unread
from ..replay.context import Difference, Findings, ReplayContext


class RenderReplay:
    def __init__(self, context: ReplayContext) -> None:
        self._context, settings = context, context.settings
        self._book = Control(settings).load().book
        self._asked = Asked(own_reader=settings.extract.method == "auto")
        self._pool = context.enter(
            WorkerPool(
                "tidecrawl.agents.content.text.body:read_body",
                prepare="tidecrawl.agents.content.text.body:warm_up",
                size=settings.extract.workers,
                deadline=settings.extract.deadline,
            )
        )
        self.version = f"render-{settings.render.mode}+rules-{self._book.digest:08x}"

    def _jobs(self, messages: list[Message]) -> tuple[int, list[RenderJob]]:
        """How many responses were looked at, and the jobs for those that need the browser."""
        context = self._context
        responses = [
            fetched
            for fetched in (decode(Fetched, message.value) for message in messages)
            if fetched.request.purpose is Purpose.PAGE
            and not fetched.rendered_from
            and context.selects(host_of(fetched.request.url))
        ]
        newest = context.ask(lambda store: stored_rows.newest_unrendered(store, responses))
        return len(responses), [job for job in context.gather(map(self._job, newest)) if job]

    async def _job(self, fetched: Fetched) -> RenderJob | None:
        try:
            found: Content | Unread = await self._pool.call(
                fetched.body, fetched.at, fetched.request.url, fetched.header("content-type"), "", self._asked
            )
        except GivenUp:
            return None
        known = found.known if isinstance(found, Unread) else found
        if known and why_render(fetched, known.need, self._context.settings, self._book):
            return RenderJob(fetched=fetched, why=Why.REPLAY, has_page=isinstance(found, Content))
        return None

    async def _send(self, job: RenderJob) -> str:
        parcel = self._context.outbox.parcel()
        parcel.send(Topic.RENDERS, host_of(job.fetched.request.url), job)
        try:
            await parcel.delivered()
        except MessageError:
            return "too_large"
        return "sent_to_browser"

    def replay(self, messages: list[Message]) -> Counter[str]:
        responses, jobs = self._jobs(messages)
        return Counter(self._context.gather(map(self._send, jobs))) + Counter(responses=responses)

    def compare(self, messages: list[Message]) -> Findings:
        responses, jobs = self._jobs(messages)
        differences = [Difference(job.fetched.request.url, ["would go to the browser"]) for job in jobs]
        return Findings(Counter(selected=responses, responses=responses, to_render=len(jobs)), differences)
