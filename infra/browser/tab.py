"""A tab in a browser context of its own, which shows the pages of one origin, one after another."""

import asyncio
from base64 import b64encode
from contextlib import suppress
from importlib.resources import files
from typing import Any, Self
from urllib.parse import urldefrag

from playwright.async_api import Browser, BrowserContext, CDPSession, Error

from tidecrawl.schemas.settings import Fetch

from .messages import Answer, RenderError
from .requests import HTML, Requests

_CLOCK = files(__package__).joinpath("clock.js").read_text()
_SERIALIZE = files(__package__).joinpath("serialize.js").read_text()
_STORAGE = "local_storage,indexeddb,cache_storage,file_systems,service_workers"
_MAX_RELOADS = 2
_LOADING_PATIENCE = 2.0
"""Chromium does not report the end of every request, so one that is answered is awaited for only this long."""


class Tab:
    def __init__(self, origin: str, context: BrowserContext, session: CDPSession, frame: str) -> None:
        self.origin, self._context, self._session, self._frame = origin, context, session, frame
        self.crashed = False
        self.pages = 0
        self.redirect = ""
        self._document: Answer | None = None
        self._requests: Requests | None = None
        self._loads_left = 0
        self._replies: set[asyncio.Task[None]] = set()
        self._loading: set[str] = set()
        self._started = 0
        self._progress = asyncio.Event()

    @classmethod
    async def open(cls, browser: Browser, origin: str, settings: Fetch) -> Self:
        context = await browser.new_context(
            user_agent=settings.user_agent,
            locale=settings.accept_language.split(",")[0].split(";")[0].strip(" *") or None,
            # Content that is drawn only once it is in view is more often in view in a tall window.
            viewport={"width": 1280, "height": 2400},
            service_workers="block",
            accept_downloads=False,
        )
        try:
            return await cls._open_in(context, origin)
        except BaseException:
            with suppress(Exception):
                await asyncio.wait_for(context.close(), 5)
            raise

    @classmethod
    async def _open_in(cls, context: BrowserContext, origin: str) -> Self:
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        tab = cls(
            origin, context, session, (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        )
        page.on("crash", lambda _: setattr(tab, "crashed", True))
        session.on("Fetch.requestPaused", tab._on_paused)
        session.on("Page.frameRequestedNavigation", tab._on_navigation)
        session.on("Network.requestWillBeSent", tab._on_request)
        for event in ("responseReceived", "loadingFinished", "loadingFailed"):
            session.on(f"Network.{event}", tab._on_response)
        await asyncio.gather(
            session.send("Page.enable"),
            session.send("Performance.enable"),
            session.send("Network.enable", {"maxTotalBufferSize": 1, "maxResourceBufferSize": 1}),
            session.send("Fetch.enable"),
            session.send("Page.addScriptToEvaluateOnNewDocument", {"source": _CLOCK}),
        )
        return tab

    async def draw(self, document: Answer, requests: Requests) -> None:
        """Loads a page, and returns when it has nothing left to do or has set `redirect`."""
        await self._load(document, requests, 1 + _MAX_RELOADS)
        while not self.redirect:
            await self._requests_answered()
            started = self._started
            if await self._step() and started == self._started:
                return

    async def html(self, max_bytes: int) -> str:
        world = await self._session.send("Page.createIsolatedWorld", {"frameId": self._frame})
        call = {"expression": f"({_SERIALIZE})({max_bytes})", "contextId": world["executionContextId"]}
        reply = await self._session.send("Runtime.evaluate", call)
        if "exceptionDetails" in reply:
            raise RenderError(
                "render_failed", f"the document could not be read: {reply['result'].get('description')}"
            )
        html: str = reply["result"]["value"]
        return html.encode()[:max_bytes].decode(errors="ignore")

    async def cpu_seconds(self) -> float:
        """The CPU time of the tab's process. Chromium interrupts a running script to answer."""
        metrics = (await self._session.send("Performance.getMetrics"))["metrics"]
        # In its sandbox a process cannot read its own time and reports 0, but its main thread can.
        return max(float(each["value"]) for each in metrics if each["name"] in ("ProcessTime", "ThreadTime"))

    async def stop_scripts(self) -> None:
        await self._session.send("Emulation.setScriptExecutionDisabled", {"value": True})
        await self._session.send("Runtime.terminateExecution")

    async def clear(self) -> None:
        """Ends the page and forgets what it stored. A blank page of the same origin keeps the tab's process."""
        await self._load(Answer(200, [HTML], b"", f"{self.origin}/.tidecrawl-blank"), None, 1)
        await self._session.send("Runtime.evaluate", {"expression": "sessionStorage.clear(); name = ''"})
        await asyncio.gather(
            self._session.send(
                "Storage.clearDataForOrigin", {"origin": self.origin, "storageTypes": _STORAGE}
            ),
            self._session.send("Network.clearBrowserCookies"),
        )

    async def close(self) -> None:
        self._document = self._requests = None
        for reply in self._replies:
            reply.cancel()
        with suppress(Exception):
            await asyncio.wait_for(self._context.close(), 30)

    async def _load(self, document: Answer, requests: Requests | None, loads: int) -> None:
        for reply in self._replies:
            reply.cancel()
        self._document, self._requests, self._loads_left, self.redirect = document, requests, loads, ""
        self._loading.clear()
        result = await self._session.send("Page.navigate", {"url": document.final_url})
        if result.get("errorText") and not self.redirect:
            raise RenderError("render_failed", f"Chromium did not open the page: {result['errorText']}")

    async def _step(self) -> bool:
        call = {"expression": "__tidecrawlClock.step()", "awaitPromise": True}
        try:
            reply = await self._session.send("Runtime.evaluate", call)
        except Error as error:
            if "navigated" in error.message or "context" in error.message.partition("Protocol error")[2]:
                return False  # The page has reloaded itself.
            raise
        return reply["result"].get("value") is not False

    async def _requests_answered(self) -> None:
        while (self._replies or self._loading) and not self.redirect:
            self._progress.clear()
            try:
                await asyncio.wait_for(self._progress.wait(), None if self._replies else _LOADING_PATIENCE)
            except TimeoutError:
                if not self._replies:
                    self._loading.clear()

    def _on_request(self, event: dict[str, Any]) -> None:
        if event["type"] in ("Script", "Stylesheet", "XHR", "Fetch", "Document"):
            self._loading.add(event["requestId"])
            self._started += 1

    def _on_response(self, event: dict[str, Any]) -> None:
        # A `fetch` whose body the page does not read never finishes, so its response counts as its end.
        if "response" not in event or event["type"] == "Fetch":
            self._loading.discard(event["requestId"])
            self._progress.set()

    def _on_navigation(self, event: dict[str, Any]) -> None:
        if event["frameId"] != self._frame or event["disposition"] != "currentTab" or not self._document:
            return
        url = event["url"]
        elsewhere = urldefrag(url).url != urldefrag(self._document.final_url).url
        # A meta refresh runs on real time, which includes the waits for requests. It stays in the document.
        if elsewhere and event["reason"] != "metaTagRefresh" and url.startswith(("http://", "https://")):
            self.redirect = url
            self._progress.set()

    def _on_paused(self, paused: dict[str, Any]) -> None:
        reply = asyncio.create_task(self._reply(paused))
        self._replies.add(reply)
        reply.add_done_callback(self._replies.discard)
        reply.add_done_callback(lambda _: self._progress.set())

    async def _reply(self, paused: dict[str, Any]) -> None:
        if paused["resourceType"] == "Document" and paused["frameId"] == self._frame:
            answer: Answer | None = self._main_document(paused["request"]["url"])
        else:
            answer = await self._requests.respond(paused) if self._requests else None
        request = {"requestId": paused["requestId"]}
        # The page may have dropped the request, or the browser may have died, which the watch on the page notices.
        with suppress(Exception):
            if answer:
                with suppress(Error):
                    await self._session.send("Fetch.fulfillRequest", request | _response(answer))
                    return
            await self._session.send("Fetch.failRequest", request | {"errorReason": "Aborted"})

    def _main_document(self, url: str) -> Answer:
        """Some pages set a cookie and reload. Any other navigation gets a 204, which leaves the page in place."""
        if self._document and self._loads_left and url == urldefrag(self._document.final_url).url:
            self._loads_left -= 1
            return self._document
        return Answer(204, [], b"", url)


def _response(answer: Answer) -> dict[str, Any]:
    return {
        "responseCode": answer.status,
        # Chromium refuses a status that it has no phrase for.
        "responsePhrase": "OK" if answer.status == 200 else "Status",
        "responseHeaders": [{"name": name, "value": value} for name, value in answer.headers],
        "body": b64encode(answer.body).decode(),
    }
