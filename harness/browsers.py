"""Debian's Chromium, driven by Playwright."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*",
]
_EXPECTED = ("Failed to load resource", "Content Security Policy", "sandboxed")  # of error pages and frames


@contextmanager
def browsing():
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH: apt-get install chromium")
    faults = []

    def logged(message):
        ours = "/cached" not in message.location["url"] and "/frame" not in message.location["url"]
        excused = _EXPECTED[:1] + _EXPECTED[2:] if ours else _EXPECTED
        if message.type == "error" and not any(text in message.text for text in excused):
            faults.append(message.text)

    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=_FLAGS, chromium_sandbox=False if os.geteuid() == 0 else None
        )
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(f"a dialog: {dialog.message}"), dialog.dismiss()))
        page.on("console", logged)
        page.on("response", lambda response: response.status == 500 and faults.append(response.url))
        yield page
        browser.close()
    assert not faults, faults


def look(page, name):
    """Checks that the page fits a phone. With TIDECRAWL_SCREENSHOTS set to a folder, it saves pictures there."""
    folder, usual = os.environ.get("TIDECRAWL_SCREENSHOTS"), page.viewport_size
    if folder:
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)
    page.set_viewport_size({"width": 375, "height": 700})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375, name
    if folder:
        page.screenshot(path=Path(folder) / f"{name}-phone.png", full_page=True)
    page.set_viewport_size(usual)
    page.emulate_media(color_scheme="light")


def press(page, name, within=None):
    (page.locator(within) if within else page).get_by_role("button", name=name, exact=True).first.click()
