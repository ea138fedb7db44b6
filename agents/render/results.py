"""Delivers what came of a job. Ids follow from the plain response's, so a repeat counts once."""

from dataclasses import dataclass

from msgspec.structs import replace

from ...schemas.admitted import Admitted, Rendered
from ...schemas.errors import MessageError
from ...schemas.messages import Copy, Result
from ...schemas.outcomes import outcome_of
from ...schemas.policy.resubmission import onward
from ...schemas.rendering import RENDERED_AFTER, RENDERED_MARK, RenderJob, Why, plain_stands
from ...schemas.settings import Settings
from ...schemas.urls import domain_of, host_of, try_normalise
from ...streams.admin.topics import Topic
from ...streams.io.outbox import Outbox

_OF_THE_BYTES = ("content-type", "content-length", "content-encoding", "etag", "last-modified", "refresh")
_SHOWN_FAILURES = 3


class NotRendered(Exception):
    """The browser was not given the page, or not to its end. The reason is that of its outcome."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail


@dataclass
class Results:
    _settings: Settings
    _outbox: Outbox

    async def store(self, job: RenderJob, packed: bytes, failures: list[str]) -> None:
        plain, url = job.fetched, job.fetched.request.url
        headers = [header for header in plain.headers if header[0] not in _OF_THE_BYTES]
        headers.append(("content-type", "text/html; charset=utf-8"))
        document = replace(
            plain,
            id=plain.id + RENDERED_MARK,
            at=plain.at + RENDERED_AFTER,
            headers=headers,
            body=packed,
            rendered_from=plain.id,
            has_plain_page=job.has_page,
        )
        document.failed_assets = failures[:_SHOWN_FAILURES]
        parcel = self._outbox.parcel()
        parcel.send(Topic.FETCHED, url, document)
        try:
            await parcel.delivered()
        except MessageError as error:
            await self.give_up(job, "too_large_for_kafka", f"its rendered document does not fit: {error}")
            return
        copy = Copy(
            fetch_id=document.id, at=document.at, partition=parcel.partitions[0], offset=parcel.offsets[0]
        )
        news = Admitted(rendered=[Rendered(url=url, plain_id=plain.id, copy=copy)])
        parcel.send(Topic.ADMITTED, domain_of(host_of(url)), news)
        await parcel.delivered()

    async def redirect(self, job: RenderJob, written: str) -> None:
        """A page with text of its own stays, as where a script sends some visitors elsewhere."""
        fetched, request = job.fetched, job.fetched.request
        chain, target = [*request.chain, request.url], try_normalise(written)
        if job.has_page:
            await self.keep_plain(job)
            return
        if not target or target in chain or len(chain) > self._settings.fetch.max_redirects:
            await self.give_up(
                job, "render_failed", f"its script leads in a circle, or to no URL: {written[:200]}"
            )
            return
        line = onward(request, target, id=f"{request.id.partition('>')[0]}>{len(chain)}", chain=chain)
        at = fetched.at + RENDERED_AFTER
        parcel = self._outbox.parcel()
        parcel.send(Topic.URLS, target, line)
        parcel.send_outcomes(
            [outcome_of(request, Result.REDIRECTED, "script", at=at, final_url=target, key=fetched.id)]
        )
        await parcel.delivered()

    async def give_up(self, job: RenderJob, reason: str, detail: str) -> None:
        """A page that only seemed to lack something needs no outcome if the pages like it lacked nothing."""
        await self.keep_plain(job)
        if job.why is Why.SUSPECT and reason == "render_skipped":
            return
        if job.has_page:
            detail = f"it was read without its scripts: {detail}"
        fetched, key = job.fetched, job.fetched.id + f":{reason}" * (job.why is Why.REPLAY)
        outcome = outcome_of(fetched.request, Result.UNREAD, reason, detail[:1000], at=fetched.at, key=key)
        outcome.has_page = job.has_page
        parcel = self._outbox.parcel()
        parcel.send_outcomes([outcome])
        await parcel.delivered()

    async def keep_plain(self, job: RenderJob) -> None:
        """The sink holds back the result of a page that awaits the browser, until it hears how that ended."""
        if job.has_page:
            parcel = self._outbox.parcel()
            parcel.send(Topic.TALLIES, job.fetched.request.url, plain_stands(job.fetched))
            await parcel.delivered()
