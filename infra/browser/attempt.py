"""One attempt at a page in a tab, under its deadline."""

import asyncio
import time
from contextlib import suppress

from lxml import etree

from tidecrawl.schemas.settings import Settings

from .chromium import Chromium
from .messages import Answer, Drawn, RenderError
from .requests import Requests
from .tab import Tab

_TICK = 0.2
_SLOWDOWN = 10
"""The deadline counts CPU time, which a busy machine does not add to. A page that hangs without using any is
given up after this many deadlines of real time, without its waits for answers."""
_RESCUE_SECONDS = 20
_LEAST_CONTENT = 200  # characters; a notice that the page has moved has fewer


class Attempt:
    def __init__(self, chromium: Chromium, tab: Tab, requests: Requests, settings: Settings) -> None:
        self._chromium, self._tab, self._requests, self._settings = chromium, tab, requests, settings
        self._cpu_seconds = 0.0
        self._last_reading: float | None = None
        self.reusable = False
        """Whether the page ended by itself, so that its tab can show another."""

    async def run(self, document: Answer) -> Drawn:
        self._tab.pages += 1
        work, meter = asyncio.create_task(self._draw(document)), asyncio.create_task(self._meter())
        try:
            in_time = await self._watch(work)
        finally:
            work.cancel()
            meter.cancel()
            await asyncio.gather(work, meter, return_exceptions=True)
        html = work.result() if in_time else await self._rescue(document)
        self.reusable = in_time
        redirect = self._tab.redirect
        # A page that draws its content and then starts a download, or moves on, is still a page.
        if redirect and _content_length(html.encode()) >= _content_length(document.body) + _LEAST_CONTENT:
            redirect = ""
        denied = [f"{url[:200]}: {cause}" for cause, url in self._requests.denied.items()]
        if not in_time:
            denied.append(f"{document.final_url[:200]}: its scripts were stopped at render.deadline")
        return Drawn(
            "" if redirect else html, redirect, self._requests.count, self._cpu_seconds, tuple(denied)
        )

    async def _draw(self, document: Answer) -> str:
        await self._read_cpu()
        await self._tab.draw(document, self._requests)
        html = await self._tab.html(self._settings.fetch.max_bytes)
        await self._read_cpu()
        return html

    async def _watch(self, work: asyncio.Task[str]) -> bool:
        """Waits for the work, and says whether it ended before the deadline."""
        deadline, elapsed = self._settings.render.deadline, 0.0
        while self._cpu_seconds < deadline and elapsed < deadline * _SLOWDOWN:
            started = time.monotonic()
            await asyncio.wait([work], timeout=_TICK)
            if self._requests.error:
                raise self._requests.error
            if work.done():
                return True
            if self._tab.crashed or not self._chromium.alive:
                raise RenderError("render_crashed", "Chromium crashed")
            if not self._requests.waiting:
                elapsed += time.monotonic() - started
        return False

    async def _meter(self) -> None:
        interval = 2 * _TICK
        while True:
            await asyncio.sleep(interval)
            before = self._cpu_seconds
            # A reading fails while the page reloads, and after a crash, which the watch notices.
            with suppress(Exception):
                await self._read_cpu()
            # Readings cost CPU too, and a page may wait for minutes.
            idle = self._requests.waiting and self._cpu_seconds - before < 0.02
            interval = min(2 * interval, 3.0) if idle else 2 * _TICK

    async def _read_cpu(self) -> None:
        reading = await self._tab.cpu_seconds()
        if self._last_reading is not None:
            self._cpu_seconds += max(0.0, reading - self._last_reading)
        self._last_reading = reading

    async def _rescue(self, document: Answer) -> str:
        """The document as it stands at the deadline, if scripts have added to its text."""
        with suppress(Exception):
            async with asyncio.timeout(_RESCUE_SECONDS):
                await self._tab.stop_scripts()
                html = await self._tab.html(self._settings.fetch.max_bytes)
            if _text_length(html.encode()) > _text_length(document.body):
                return html
        if self._tab.redirect:
            return ""
        deadline = self._settings.render.deadline
        raise RenderError("render_deadline", f"the page drew nothing in {deadline:g} s (render.deadline)")


def _content_length(html: bytes) -> int:
    return _text_length(html, "nav", "header", "footer", "aside", "dialog", "a")


def _text_length(html: bytes, *left_out: str) -> int:
    root = etree.fromstring(html, etree.HTMLParser(encoding="utf-8"))
    if root is None:
        return 0
    etree.strip_elements(root, "head", "script", "style", "noscript", *left_out, with_tail=False)
    return len("".join(etree.tostring(root, method="text", encoding="unicode").split()))
