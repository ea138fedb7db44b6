"""Fetches URLs and reads them."""

import asyncio
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from ...schemas.settings import Settings
from .page import Page, PageError
from .reader import Reader
from .typed_urls import checked_url

if TYPE_CHECKING:
    from .client import Client

_AT_ONCE = 16


async def get_page(client: "Client", reader: Reader, url: str, *, exempt: bool) -> Page:
    """A URL that gives no page has a `reason`."""
    try:
        request, response = await client.fetch(url, exempt=exempt)
    except PageError as error:
        return error.page
    page = await reader.read(response.body, request.url, response.headers)
    return replace(page, submitted_url=request.submitted_url, status=response.status)


def get_pages(
    settings: Settings, urls: Sequence[str], on_page: Callable[[Page], None], *, text_only: bool
) -> int:
    """Calls `on_page` for each URL in order, and returns how many gave no page.

    The operator typed the URLs, so their own servers are exempt from the address guard. The thread must have
    no running event loop.
    """
    waiting = deque(map(checked_url, urls))

    async def get_all() -> int:
        running: deque[asyncio.Task[Page]] = deque()
        failed = 0
        async with Reader(settings, text_only=text_only) as reader:
            # Imported here, so that the workers load their models while this process loads the HTTP client.
            with _lean_http_imports():
                from .client import Client
                from .hosts import Hosts

            with closing(Hosts()) as hosts:
                async with Client(settings, hosts) as client:
                    try:
                        while waiting or running:
                            while waiting and len(running) < _AT_ONCE:
                                getting = get_page(client, reader, waiting.popleft(), exempt=True)
                                running.append(asyncio.create_task(getting))
                            page = await running.popleft()
                            failed += bool(page.reason)
                            on_page(page)
                    finally:
                        for task in running:
                            task.cancel()
                        await asyncio.gather(*running, return_exceptions=True)
        return failed

    return asyncio.run(get_all())


@contextmanager
def _lean_http_imports() -> Iterator[None]:
    """Spares 0.2 s of work that the fetcher never uses. It is for a command, whose process has no other user of them.

    httpx imports its own command line, and aiohttp loads the system's certificates into two contexts of its own.
    """
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    certificates = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        yield
    finally:
        del os.environ["SSL_CERT_FILE"]
        if certificates is not None:
            os.environ["SSL_CERT_FILE"] = certificates
