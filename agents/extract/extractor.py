"""Turns a fetched response into a page, or into an outcome that says why it gave none."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

from msgspec.structs import asdict, replace

from ...infra.processes.workers import GivenUp, WorkerPool
from ...schemas.messages import Copy, Fetched, Outcome, Request, Result
from ...schemas.outcomes import moment, outcome_of
from ...schemas.output.pages import Page
from ...schemas.rendering import own_failures
from ...schemas.settings import Settings
from ...schemas.urls import host_of, route_in, site_of
from ..content.text.results import Asked, Content, Need, Unread
from .analyses import AnalysedPage, Analyses

if TYPE_CHECKING:  # It brings the Kafka clients, which `get` and `extract` do not need.
    from ...streams.io.message import Message

# Raise it when the same body would give a different page.
VERSION = 8


def unread(fetched: Fetched, reason: str, detail: str, *, has_page: bool = False) -> Outcome:
    """Dated as the response's own outcome is, which for an old capture is by its import."""
    at = moment(fetched.request.at) if fetched.imported else fetched.at
    if fetched.failed_assets:
        detail += f"; requests that failed: {'; '.join(fetched.failed_assets)}"
    outcome = outcome_of(fetched.request, Result.UNREAD, reason, detail, at=at, key=fetched.id)
    outcome.has_page = has_page or fetched.has_plain_page
    return outcome


def incomplete(fetched: Fetched) -> Outcome | None:
    """For a rendered document that gave a page, though its site did not answer all of its requests."""
    if not own_failures(fetched.request.url, fetched.failed_assets):
        return None
    return unread(fetched, "render_incomplete", "the page is stored, but may lack content", has_page=True)


def _is_evidence(request: Request) -> bool:
    """Whether the learner may compare this page: it has parameters, has lost some, or was forced, as a probe is.

    A page behind a login is left out, since a probe may have none, or an expired one, and be shown something else.
    """
    if route_in(request.url):  # Its content depends on more than its path and its parameters.
        return False
    return ("?" in request.url or bool(request.unstripped) or request.force) and not request.identity


def place_of(fetched: Fetched, message: "Message") -> Copy:
    return Copy(fetch_id=fetched.id, at=fetched.at, partition=message.partition, offset=message.offset)


class Reading(NamedTuple):
    result: Page | Outcome
    need: Need


class Extractor:
    """Raises SettingError, when made or entered, if an analysis cannot be imported."""

    def __init__(self, settings: Settings, *, language: bool = True) -> None:
        extract = settings.extract
        self._pool = WorkerPool(
            "tidecrawl.agents.content.text.body:read_body",
            prepare="tidecrawl.agents.content.text.body:warm_up",
            prepare_arguments=(language,),
            size=extract.workers,
            deadline=extract.deadline,
        )
        self._analyses = Analyses(settings, extract.workers) if extract.analyses else None
        self._asked = Asked(
            own_reader=extract.method == "auto",
            markdown=extract.markdown,
            language=language,
            html=bool(extract.analyses),
            user_agent=settings.fetch.user_agent,
        )
        # Decoded pages would otherwise pile up in front of a slow analysis.
        self._turns = asyncio.Semaphore(4 * self._pool.size)
        self._stack = AsyncExitStack()
        self._learns = settings.rules.learn

    @cached_property
    def version(self) -> str:
        from importlib.metadata import version  # It is slow to import, and only a stored page needs it.

        options = "+always" * (not self._asked.own_reader) + "+markdown" * self._asked.markdown
        analyses = self._analyses.version if self._analyses else ""
        return f"{VERSION}+trafilatura-{version('trafilatura')}{options}{analyses}"

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self._pool)
            if self._analyses:
                await stack.enter_async_context(self._analyses)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def read(self, fetched: Fetched) -> Page | Outcome:
        return (await self.reading(fetched)).result

    async def reading(self, fetched: Fetched, place: Copy | None = None) -> Reading:
        """Raises MessageError if the body is corrupt, and ServiceError if no worker can be started."""
        request = fetched.request
        content = await self.read_body(
            fetched.body,
            at=fetched.at,
            url=request.url,
            headers=fetched.headers,
            meta=request.meta,
            link_digests=self._learns and _is_evidence(request),
            rendered=bool(fetched.rendered_from),
        )
        if isinstance(content, Unread):
            need = content.known.need if content.known else Need.NOT_HTML
            return Reading(unread(fetched, content.reason, content.detail), need)
        host = host_of(request.url)
        page = Page(
            fetch_id=fetched.id,
            fetched_at=fetched.at,
            extracted_at=datetime.now(UTC),
            extractor=self.version,
            imported=fetched.imported,
            rendered=bool(fetched.rendered_from),
            document=place if fetched.rendered_from else None,
            url=request.url,
            submitted_url=request.submitted_url,
            host=host,
            site=site_of(host),
            depth=request.hops,
            meta=request.meta,
            **{name: value for name, value in asdict(content).items() if name not in ("html", "need")},
        )
        return Reading(page, content.need)

    async def read_body(
        self,
        packed: bytes,
        *,
        at: datetime,
        url: str = "",
        headers: Sequence[tuple[str, str]] = (),
        meta: Mapping[str, str] | None = None,
        link_digests: bool = False,
        rendered: bool = False,
    ) -> Content | Unread:
        def values(wanted: str) -> tuple[str, ...]:
            return tuple(value for name, value in headers if name == wanted)

        content_type, language = ", ".join(values("content-type")), "".join(values("content-language")[:1])
        asked = replace(
            self._asked, robots_tags=values("x-robots-tag"), link_digests=link_digests, rendered=rendered
        )
        async with self._turns:
            try:
                content: Content | Unread = await self._pool.call(
                    packed, at, url, content_type, language, asked
                )
            except GivenUp as error:
                mend = "; extract.deadline sets the limit" if error.reason == "deadline" else ""
                return Unread(error.reason, f"parsing was given up: {error.detail}{mend}")
            if self._analyses is None or isinstance(content, Unread):
                return content
            host = url and host_of(url)
            page = AnalysedPage(
                url=url,
                host=host,
                site=host and site_of(host),
                fetched_at=at,
                headers={name: ", ".join(values(name)) for name in dict(headers)},
                meta=dict(meta or {}),
                **{
                    name: value
                    for name, value in asdict(content).items()
                    if name not in ("link_digests", "need")
                },
            )
            return replace(content, html="", fields=await self._analyses.fields_of(page))
