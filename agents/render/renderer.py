"""Takes one job to its end: a rendered document, a redirect, or an outcome."""

import asyncio
import logging
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING, Self
from weakref import WeakValueDictionary

from ...infra.browser.finding import missing
from ...infra.browser.messages import Answer, Ask, Drawn, RenderError
from ...infra.processes.workers import GivenUp, LazyPool
from ...schemas.bodies import pack, unpack
from ...schemas.errors import MessageError, ServiceError
from ...schemas.rendering import RenderJob, Why, own_failures
from ...schemas.settings import Settings
from ...schemas.urls import host_of, site_of
from ...streams.io.outbox import Outbox
from ..content.encodings import decode
from .assets import Assets, Stalled
from .charsets import with_charset
from .gains import Gains
from .logins import is_logged_out
from .results import NotRendered, Results

if TYPE_CHECKING:
    from ...infra.browser.pool import Browser

_TABS, _TABS_A_HOST = 6, 3  # most of a tab's time goes to waiting for the frontier
_PATIENCE = 30.0  # seconds that a page keeps its tab while one of its requests waits

log = logging.getLogger(__name__)


class Renderer:
    def __init__(self, settings: Settings, outbox: Outbox) -> None:
        self._settings = settings
        self._assets = Assets(settings, outbox)
        self._results = Results(settings, outbox)
        self._gains = Gains()
        self._comparing = LazyPool(
            "tidecrawl.agents.content.text.render_gain:adds_content",
            size=1,
            deadline=settings.extract.deadline,
        )
        self._tabs = asyncio.Semaphore(_TABS)
        self._tabs_of_hosts = WeakValueDictionary[str, asyncio.Semaphore]()
        self._no_browser = missing(settings.render)
        self._browser: Browser | None = None
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._stack.push_async_exit(self._comparing)
        await self._stack.enter_async_context(self._assets)
        if not self._no_browser:
            from ...infra.browser.pool import Browser

            self._browser = await self._stack.enter_async_context(Browser(self._settings))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def render(self, job: RenderJob) -> None:
        """Raises only for an outage, which is no fault of the page's."""
        if job.why is Why.REPLAY:  # What it leads to is the operator's doing, so it is owed no result.
            job.fetched.request.job, job.fetched.request.internal = "", True
        try:
            await self._render(job)
        except (RenderError, NotRendered) as error:
            await self._results.give_up(job, error.reason, error.detail)
        except MessageError as error:
            await self._results.give_up(job, "render_failed", str(error))
        except (ServiceError, OSError):
            raise
        except Exception as error:  # left unfinished, it would end the stage after every restart
            log.exception("rendering %s failed", job.fetched.request.url)
            await self._results.give_up(job, "render_failed", f"{type(error).__name__}: {error}")

    async def _render(self, job: RenderJob) -> None:
        if self._browser is None:
            raise NotRendered("needs_browser", f"the page needs JavaScript. {self._no_browser}")
        failures: list[str] = []
        drawn = await self._draw(self._browser, job, failures)
        if drawn.redirect:
            await self._results.redirect(job, drawn.redirect)
            return
        if is_logged_out(job.fetched.request, failures, drawn.html):
            raise NotRendered(
                "login_expired", "its API refused the login: renew it, and run `tidecrawl replay render`"
            )
        failures += drawn.denied
        body = await asyncio.to_thread(pack, drawn.html.encode(errors="replace"))
        has_gained = await self._adds_content(job, body)
        url = job.fetched.request.url
        # A page whose own site failed it shows nothing about the pages like it.
        if has_gained or not any(site_of(host_of(url)) in each for each in failures):
            self._gains.note(url, has_gained)
        own = own_failures(url, failures)
        if has_gained or job.why is not Why.SUSPECT:
            await self._results.store(job, body, list(dict.fromkeys([*own, *failures])))
        elif own:
            await self._results.give_up(job, "render_incomplete", f"requests that failed: {'; '.join(own)}")
        else:
            await self._results.keep_plain(job)

    async def _draw(self, browser: "Browser", job: RenderJob, failures: list[str]) -> Drawn:
        """A page whose request stands long in a host's queue gives up its tab, and starts again with the answer."""
        fetched, patience = job.fetched, _PATIENCE
        url, host = fetched.request.url, host_of(fetched.request.url)
        tabs_of_host = self._tabs_of_hosts.setdefault(host, asyncio.Semaphore(_TABS_A_HOST))
        while True:
            try:
                async with tabs_of_host, self._tabs:
                    if patience == _PATIENCE and not self._gains.is_worth_trying(url, job.why):
                        raise NotRendered("render_skipped", "rendering added nothing to the pages like it")
                    html, encoding = decode(unpack(fetched.body), fetched.header("content-type"), host=host)
                    answer = partial(self._answer, job, encoding, patience, failures)
                    return await browser.render(url, html, fetched.headers, answer)
            except Stalled as stalled:
                await stalled.until_answered()
                patience *= 2
                failures.clear()

    async def _answer(
        self, job: RenderJob, encoding: str, patience: float, failures: list[str], ask: Ask
    ) -> Answer | None:
        answer = await self._assets.answer(job.fetched.request, patience, failures, ask)
        return answer and with_charset(answer, ask.kind, encoding)

    async def _adds_content(self, job: RenderJob, rendered: bytes) -> bool:
        try:
            return bool(
                await self._comparing.call(job.fetched.body, job.fetched.header("content-type"), rendered)
            )
        except GivenUp:
            return True
