"""Turns a fetched response into a page, or into an outcome that says why it gave none."""

from datetime import UTC, datetime
from importlib.metadata import version
from typing import Self

from msgspec.structs import asdict

from ...schemas.messages import Fetched, Outcome, Page, Result
from ...schemas.outcomes import outcome_of
from ...schemas.settings import Settings
from ...schemas.urls import host_of, site_of
from ..workers import GivenUp, WorkerPool
from .content import Content, Unread

# Raise the number when the same body would give a different page.
VERSION = f"2+trafilatura-{version('trafilatura')}"


class Extractor:
    def __init__(self, settings: Settings) -> None:
        self._pool = WorkerPool(
            f"{__package__}.reading:read_body",
            prepare=f"{__package__}.reading:warm_up",
            size=settings.extract.workers,
            deadline=settings.extract.deadline,
        )

    async def __aenter__(self) -> Self:
        await self._pool.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.__aexit__()

    async def read(self, fetched: Fetched) -> Page | Outcome:
        """Raises MessageError if the body is corrupt, and ServiceError if no worker can be started."""
        request = fetched.request
        content = await self.read_body(
            fetched.body,
            at=fetched.at,
            url=request.url,
            content_type=", ".join(value for name, value in fetched.headers if name == "content-type"),
            content_language=fetched.header("content-language"),
        )
        if isinstance(content, Unread):
            return outcome_of(
                request, Result.UNREAD, content.reason, content.detail, at=fetched.at, key=fetched.id
            )
        host = host_of(request.url)
        return Page(
            fetch_id=fetched.id,
            fetched_at=fetched.at,
            extracted_at=datetime.now(UTC),
            extractor=VERSION,
            url=request.url,
            submitted_url=request.submitted_url,
            host=host,
            site=site_of(host),
            depth=request.hops,
            meta=request.meta,
            **asdict(content),
        )

    async def read_body(
        self,
        packed: bytes,
        *,
        at: datetime,
        url: str = "",
        content_type: str = "",
        content_language: str = "",
    ) -> Content | Unread:
        try:
            content: Content | Unread = await self._pool.call(packed, at, url, content_type, content_language)
        except GivenUp as error:
            mend = "; extract.deadline sets the limit" if error.reason == "deadline" else ""
            return Unread(error.reason, f"parsing was given up: {error.detail}{mend}")
        return content
