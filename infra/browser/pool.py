"""The browser as its caller sees it: Chromium is started on demand, and its tabs are reused within an origin."""

import asyncio
import os
from collections.abc import Coroutine, Iterable, Mapping
from contextlib import nullcontext
from typing import Any, Self

import ada_url

from tidecrawl.schemas.settings import Settings

from .attempt import Attempt
from .chromium import Chromium
from .cpu_share import CpuShare
from .messages import Answer, Answerer, Drawn, RenderError
from .requests import Requests, document
from .tab import Tab

_IDLE_SECONDS = 60.0
_IDLE_TABS = 6
_PAGES_PER_TAB = 100
_ATTEMPTS = 3
_OPEN_SECONDS = 120
_CLEAR_SECONDS = 5


class Browser:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._share = CpuShare(settings.render.cpu, os.cpu_count() or 1)
        self._chromium: Chromium | None = None
        self._idle_tabs: list[Tab] = []
        self._rendering = 0
        self._idle_timer: asyncio.TimerHandle | None = None
        self._chores: set[asyncio.Task[None]] = set()
        self._starting, self._last_attempt = asyncio.Lock(), asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        async with self._starting:
            await self._stop()
        await asyncio.gather(*self._chores)

    async def render(
        self, url: str, html: str, headers: Mapping[str, str] | Iterable[tuple[str, str]], answer: Answerer
    ) -> Drawn:
        """Runs the scripts of a page, whose requests go to `answer`. It raises RenderError, or what `answer` raises."""
        # Chromium reports URLs in the WHATWG form.
        url = ada_url.normalize_url(url)
        page = document(url, html, headers.items() if isinstance(headers, Mapping) else headers)
        requests = Requests(url, answer, self._settings.render)
        self._rendering += 1
        if self._idle_timer:
            self._idle_timer.cancel()
        try:
            return await self._outlast_crashes(page, requests)
        finally:
            self._rendering -= 1
            if not self._rendering:
                self._idle_timer = asyncio.get_running_loop().call_later(
                    _IDLE_SECONDS, lambda: self._in_background(self._stop_if_idle())
                )
            await requests.close()

    async def _outlast_crashes(self, page: Answer, requests: Requests) -> Drawn:
        attempts = 0
        while True:
            attempts += 1
            try:
                # Last attempts take turns, so that a page that crashes the browser cannot fail another with it.
                async with self._last_attempt if attempts == _ATTEMPTS else nullcontext():
                    return await self._attempt(page, requests, reuse=attempts == 1)
            except RenderError as error:
                if error is requests.error or error.reason != "render_crashed" or attempts == _ATTEMPTS:
                    raise

    async def _attempt(self, page: Answer, requests: Requests, reuse: bool) -> Drawn:
        chromium = await self._turn()
        tab = None
        try:
            tab = await self._tab(chromium, ada_url.URL(page.final_url).origin, reuse)
            attempt = Attempt(chromium, tab, requests, self._settings)
            drawn = await attempt.run(page)
            if attempt.reusable and tab.pages < _PAGES_PER_TAB and await self._keep(chromium, tab):
                tab = None
            return drawn
        except Exception as error:
            if error is requests.error:
                raise
            raise await self._explain(error, chromium, tab) from error
        finally:
            if tab:
                self._in_background(tab.close())

    async def _explain(self, error: Exception, chromium: Chromium, tab: Tab | None) -> RenderError:
        if not isinstance(error, RenderError) or error.reason == "render_failed":
            # A call can fail a moment before the crash that caused it is reported.
            await asyncio.sleep(0.5)
        # A used tab may hold the garbage of earlier pages, so its end counts as a crash, and the page gets a new one.
        if tab and tab.crashed and tab.pages <= 1 and chromium.just_killed_a_page:
            limit = self._settings.render.max_memory >> 20
            return RenderError("render_memory", f"the page took more than {limit} MiB (render.max_memory)")
        if not chromium.alive or tab is None or tab.crashed:
            return RenderError(
                "render_crashed", "Chromium crashed" if tab else f"no tab opened: {error}"[:300]
            )
        if isinstance(error, RenderError):
            return RenderError(error.reason, error.detail)
        return RenderError("render_failed", f"{type(error).__name__}: {error}"[:300])

    async def _turn(self) -> Chromium:
        """Waits until Chromium runs and is within its share of the CPU."""
        async with self._starting:
            while self._chromium and self._chromium.alive and self._share.overdrawn:
                await asyncio.sleep(0.1)
            if self._chromium is None or not self._chromium.alive:
                await self._stop()
                self._chromium = await Chromium.start(self._settings.render, self._share)
            return self._chromium

    async def _tab(self, chromium: Chromium, origin: str, reuse: bool) -> Tab:
        for tab in reversed(self._idle_tabs):
            if reuse and tab.origin == origin and not tab.crashed:
                self._idle_tabs.remove(tab)
                return tab
        return await asyncio.wait_for(Tab.open(chromium.browser, origin, self._settings.fetch), _OPEN_SECONDS)

    async def _keep(self, chromium: Chromium, tab: Tab) -> bool:
        try:
            await asyncio.wait_for(tab.clear(), _CLEAR_SECONDS)
        except Exception:
            return False
        if chromium is not self._chromium:
            return False
        self._idle_tabs.append(tab)
        if len(self._idle_tabs) > _IDLE_TABS:
            self._in_background(self._idle_tabs.pop(0).close())
        return True

    def _in_background(self, chore: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)

    async def _stop_if_idle(self) -> None:
        async with self._starting:
            if not self._rendering:
                await self._stop()

    async def _stop(self) -> None:
        chromium, self._chromium = self._chromium, None
        self._idle_tabs.clear()
        if chromium:
            await chromium.close()
