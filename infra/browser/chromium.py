"""One run of Chromium: its start without a network, the watch on its memory and CPU, and its end."""

import asyncio
import os
import sys
import time
from contextlib import suppress
from typing import Self

import psutil
from playwright.async_api import Browser, Error, Playwright, async_playwright

from tidecrawl.schemas.settings import Render

from .cpu_share import CpuShare
from .finding import find_chromium, missing
from .messages import RenderError

# This list replaces Playwright's own, and so repeats what matters of it.
_DISABLED_FEATURES = (
    # These would use the network, or change a page's URL.
    *("AimEnabled", "AutofillServerCommunication", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable"),
    *("MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "PreconnectToSearch", "Prerender2"),
    *("Translate", "WebRtcHideLocalIpsWithMdns"),
    # These break the interception of requests.
    *("AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync"),
    # These cost a process or a new frame where none is needed.
    *(
        "IsolateSandboxedIframes",
        "LensOverlay",
        "PaintHolding",
        "RenderDocument",
        "SpareRendererForSitePerProcess",
    ),
    *(
        "InitialWebUI",
        "PreloadTopChromeWebUI",
        "WebUIOmniboxAimPopup",
        "WebUIOmniboxPopup",
        "WebUIReloadButton",
    ),
)
_FLAGS = (
    # Every connection starts at the resolver, even one to an IP address, and so every connection fails.
    # With ~NOTFOUND, the older spelling, Chromium still opens a socket to look for an IPv6 route.
    "--host-resolver-rules=MAP * ^NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    # WebRTC alone sends UDP without the resolver. The headless shell reads the second of these flags.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-shared-workers",
    "--disable-gpu",
    "--disable-3d-apis",
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
)
_NICENESS = 5
_WATCH_INTERVAL = 0.25
_PATIENCE = 120.0
"""A browser that answers nothing for this many seconds is taken for dead."""


class Chromium:
    def __init__(
        self,
        playwright: Playwright,
        driver: list[psutil.Process],
        browser: Browser,
        settings: Render,
        share: CpuShare,
    ) -> None:
        self._playwright, self._driver, self.browser = playwright, driver, browser
        self._settings, self._share = settings, share
        self._main: psutil.Process | None = None
        self._cpu_seconds: dict[int, float] = {}
        self._killed_at = float("-inf")
        self._watch = asyncio.create_task(self._keep_watch())

    @classmethod
    async def start(cls, settings: Render, share: CpuShare) -> Self:
        if lacking := missing(settings):
            raise RenderError("render_failed", lacking)
        others = psutil.Process().children()
        playwright = await async_playwright().start()
        try:
            driver = [
                child for child in psutil.Process().children() if child not in others and _is_driver(child)
            ]
            for process in driver:
                # Chromium inherits the niceness of Playwright's driver, which starts it.
                process.nice(_niceness())
            # Chromium is driven through a pipe, and ends when that closes, however its parent ended.
            browser = await playwright.chromium.launch(
                executable_path=find_chromium(settings),
                args=_FLAGS,
                chromium_sandbox=os.geteuid() != 0,
                handle_sigint=False,
                handle_sigterm=False,
            )
        except BaseException as error:
            await playwright.stop()
            if isinstance(error, Error):
                raise RenderError(
                    "render_failed", f"Chromium did not start: {error.message[:600]}"
                ) from error
            raise
        return cls(playwright, driver, browser, settings, share)

    @property
    def alive(self) -> bool:
        return self.browser.is_connected() and not self._watch.done()

    @property
    def just_killed_a_page(self) -> bool:
        """Chromium does not say which tab a process serves, so a crash is matched to its kill by time."""
        return time.monotonic() - self._killed_at < 5

    async def close(self) -> None:
        self._watch.cancel()
        with suppress(Exception):
            await asyncio.wait_for(self.browser.close(), 10)
        if self._main:
            with suppress(psutil.Error):
                self._main.kill()
        with suppress(Exception):
            await asyncio.wait_for(self._playwright.stop(), 10)

    async def _keep_watch(self) -> None:
        # Playwright raises a bare Exception when its driver has died.
        with suppress(Exception):
            session = await self.browser.new_browser_cdp_session()
            then, idle_then = time.monotonic(), psutil.cpu_times().idle
            while True:
                listing = await asyncio.wait_for(session.send("SystemInfo.getProcessInfo"), _PATIENCE)
                cpu_seconds = {process.pid: sum(process.cpu_times()[:2]) for process in self._driver}
                for entry in listing["processInfo"]:
                    cpu_seconds[entry["id"]] = entry["cpuTime"]
                    with suppress(psutil.Error):
                        self._check(entry["type"], entry["id"])
                used = sum(
                    max(0, total - self._cpu_seconds.get(pid, 0)) for pid, total in cpu_seconds.items()
                )
                now, idle = time.monotonic(), psutil.cpu_times().idle
                self._share.record(now - then, used, idle - idle_then)
                self._cpu_seconds, then, idle_then = cpu_seconds, now, idle
                await asyncio.sleep(_WATCH_INTERVAL)

    def _check(self, role: str, pid: int) -> None:
        if not pid:
            return
        process = psutil.Process(pid)
        if sys.platform == "linux" and process.nice() < _niceness():
            # Under root, Chromium raises the priority of its threads again, even above normal.
            for thread in process.threads():
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, thread.id, _niceness())
        if role == "browser":
            self._main = process
        elif role == "renderer":
            memory = process.memory_info()
            # Chromium's own code, which all its processes share, is not the page's.
            if memory.rss - getattr(memory, "shared", 0) > self._settings.max_memory:
                self._killed_at = time.monotonic()
                process.kill()


def _niceness() -> int:
    return min(19, os.nice(0) + _NICENESS)


def _is_driver(process: psutil.Process) -> bool:
    try:
        return "run-driver" in process.cmdline()
    except psutil.Error:
        return False
