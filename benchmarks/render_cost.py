"""The CPU time of one rendered page: of Chromium, of Playwright's driver and of this process together.

Run as `python -m benchmarks.render_cost`. Each page loads a script, which fetches JSON and draws 40 items.
"""

import asyncio
import json
import time
from contextlib import suppress

import psutil

from tidecrawl.infra.browser.messages import Answer, Ask
from tidecrawl.infra.browser.pool import Browser
from tidecrawl.schemas.settings import Render, Settings

PAGES = 20
SHELL = "<!doctype html><title>Shop</title><div id=root></div><script src=/app.js></script>"
SCRIPT = """fetch('/items.json').then(response => response.json()).then(items => {
    root.innerHTML = items.map(item => `<p><a href="/items/${item.id}">${item.name}</a></p>`).join('')
})"""
ITEMS = json.dumps([{"id": number, "name": f"Cast iron teapot {number}"} for number in range(40)])


async def answer(ask: Ask) -> Answer:
    return Answer(200, [], (SCRIPT if ask.kind == "script" else ITEMS).encode(), ask.url)


def cpu() -> float:
    total = 0.0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])  # with that of the children that have ended
    return total


async def measure(browser: Browser, label: str, urls: list[str]) -> None:
    cpu_before, started = cpu(), time.monotonic()
    for url in urls:
        assert "teapot 39" in (await browser.render(url, SHELL, [], answer)).html
    cost, wall = (cpu() - cpu_before) / len(urls), (time.monotonic() - started) / len(urls)
    print(f"{label:32} {cost * 1000:5.0f} CPU-ms {wall * 1000:5.0f} ms")


async def main() -> None:
    async with Browser(Settings(render=Render(cpu=1))) as browser:
        await measure(browser, "The first page, with the start", ["http://shop.localhost/"])
        await measure(
            browser, "A further page of a site", [f"http://shop.localhost/{n}" for n in range(PAGES)]
        )
        await measure(
            browser, "The first page of a site", [f"http://shop{n}.localhost/" for n in range(PAGES)]
        )


if __name__ == "__main__":
    asyncio.run(main())
