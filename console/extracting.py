"""Reads saved pages with the crawl's own extractor, and no services."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..agents.content import sniffing
from ..agents.content.text.results import Content, Unread
from ..agents.extract.extractor import Extractor
from ..agents.parse.worker_messages import Body
from ..infra.processes.workers import cores
from ..schemas.bodies import pack
from ..schemas.errors import InputError, TidecrawlError
from ..schemas.settings import Settings
from ..schemas.urls import normalise, with_scheme
from .inputs.saved import load_page
from .shops.parser_worker import ParserWorker

# The types that a server would send for these endings. Other files are sniffed.
_TYPES = {".html": "text/html", ".htm": "text/html", ".txt": "text/plain", ".xhtml": "application/xhtml+xml"}
_TYPES |= {".md": sniffing.MARKDOWN, ".markdown": sniffing.MARKDOWN, ".pdf": sniffing.PDF}
_TYPES |= {".docx": sniffing.DOCX, ".pptx": sniffing.PPTX, ".xlsx": sniffing.XLSX}


class Extracted(Struct):
    file: str
    content: Content | Unread
    product: dict[str, Any] | None = None
    product_error: str = ""


def extract_files(
    settings: Settings,
    files: Sequence[str],
    on_file: Callable[[Extracted], None],
    *,
    url: str = "",
    product: bool = False,
) -> int:
    """Calls `on_file` for each file in order, and returns how many could not be opened.

    `url` is where the files come from, for their relative links. The thread must have no running event loop.
    """
    if files.count("-") > 1:
        raise InputError("standard input can be read only once: give - once")
    url = url and normalise(with_scheme(url))
    workers = min(settings.extract.workers or cores(), len(files))
    limit = settings.fetch.max_bytes
    settings = replace(settings, extract=replace(settings.extract, workers=workers))

    async def read_all(parser: ParserWorker | None) -> int:
        waiting, unopened = deque(files), 0
        running: deque[asyncio.Task[Extracted]] = deque()
        async with Extractor(settings) as extractor:
            try:
                while waiting or running:
                    while waiting and len(running) < 4 * workers:
                        reading = _read(extractor, parser, waiting.popleft(), url, limit)
                        running.append(asyncio.create_task(reading))
                    result = await running.popleft()
                    unopened += isinstance(result.content, Unread) and result.content.reason == "unreadable"
                    on_file(result)
            finally:
                for task in running:
                    task.cancel()
                await asyncio.gather(*running, return_exceptions=True)
        return unopened

    with ParserWorker() if product else nullcontext() as parser:
        return asyncio.run(read_all(parser))


async def _read(
    extractor: Extractor, parser: ParserWorker | None, file: str, url: str, limit: int
) -> Extracted:
    try:
        body = load_page(file, limit)
    except TidecrawlError as error:
        return Extracted(file, Unread("unreadable", str(error)))
    if len(body) > limit:
        detail = f"it holds more than {limit:,} bytes; fetch.max_bytes sets the limit"
        return Extracted(file, Unread("too_large", detail))
    packed, content_type = pack(body), _TYPES.get(Path(file.lower().removesuffix(".gz")).suffix, "")
    headers = [("content-type", content_type)] if content_type else []
    result = Extracted(
        file, await extractor.read_body(packed, at=datetime.now(UTC), url=url, headers=headers)
    )
    if parser:
        try:
            result.product = await asyncio.to_thread(parser.call, "product", Body(url, content_type, packed))
        except InputError as error:
            result.product_error = str(error)
    return result
