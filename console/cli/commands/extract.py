"""`tidecrawl extract`: reads saved pages with the crawl's own extractor, and no services."""

import sys
from collections import deque
from contextlib import nullcontext
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ....schemas.errors import InputError, TidecrawlError
from ....schemas.settings import Settings
from ..options import with_settings

if TYPE_CHECKING:
    from ....agents.extract.extractor import Extractor
    from ...shops.parser_worker import ParserWorker

# What a server would send. Other files are sniffed.
_TYPES = {".html": "text/html", ".htm": "text/html", ".txt": "text/plain", ".xhtml": "application/xhtml+xml"}


@with_settings
def extract(
    settings: Settings,
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="HTML or text files, or .gz of them.")
    ],
    markdown: Annotated[bool, typer.Option("--markdown", help="Also give the text as Markdown.")] = False,
    product: Annotated[
        bool, typer.Option("--product", help="Also give the page's product, or null.")
    ] = False,
    url: Annotated[
        str, typer.Option("--url", metavar="URL", help="Where the files come from, for their relative links.")
    ] = "",
) -> None:
    """Read title, text and metadata from saved pages: a JSON line for each file."""
    import asyncio

    from msgspec.structs import replace

    from ....schemas.urls import normalise, with_scheme
    from ...shops.parser_worker import ParserWorker

    if markdown:
        settings = replace(settings, extract=replace(settings.extract, markdown=True))
    with ParserWorker() if product else nullcontext() as bench:
        unopened = asyncio.run(_print_lines(settings, files, url and normalise(with_scheme(url)), bench))
    if unopened:
        raise InputError(f"{unopened:,} of {len(files):,} files could not be opened; their lines say why")


async def _print_lines(settings: Settings, files: list[str], url: str, bench: "ParserWorker | None") -> int:
    """Returns how many files could not be opened."""
    import asyncio

    from msgspec.structs import replace

    from ....agents.extract.extractor import Extractor
    from ....infra.processes.workers import cores

    workers = min(settings.extract.workers or cores(), len(files))
    waiting = deque(files)
    running: deque[asyncio.Task[dict[str, Any]]] = deque()
    unopened = 0
    asked = {"html": False, "markdown": settings.extract.markdown, "fields": settings.extract.analyses}
    async with Extractor(replace(settings, extract=replace(settings.extract, workers=workers))) as extractor:
        try:
            while waiting or running:
                while waiting and len(running) < 4 * workers:
                    line = _read(extractor, waiting.popleft(), url, settings.fetch.max_bytes, bench)
                    running.append(asyncio.create_task(line))
                fields = await running.popleft()
                unopened += fields.get("reason") == "unreadable"
                _print({name: value for name, value in fields.items() if asked.get(name, True)})
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
    return unopened


def _number(price: Decimal) -> float:
    return int(price) if price == int(price) else float(price)


def _print(fields: dict[str, Any]) -> None:
    import json

    # A file's name need not be Unicode; its lone surrogates come out as JSON escapes.
    sys.stdout.buffer.write(
        json.dumps(fields, ensure_ascii=False, default=_number).encode(errors="backslashreplace") + b"\n"
    )
    sys.stdout.buffer.flush()


async def _read(
    extractor: "Extractor", file: str, url: str, limit: int, bench: "ParserWorker | None"
) -> dict[str, Any]:
    import asyncio

    from msgspec.structs import asdict

    from ....agents.content.text.results import Content, Unread
    from ....agents.parse.worker_messages import Body
    from ....schemas.bodies import pack
    from ...inputs.saved import load_page

    content: Content | Unread
    more: dict[str, Any] = {"product": None} if bench else {}
    try:
        body = load_page(file, limit)
    except TidecrawlError as error:
        content = Unread("unreadable", str(error))
    else:
        if len(body) > limit:
            content = Unread(
                "too_large", f"it holds more than {limit:,} bytes; fetch.max_bytes sets the limit"
            )
        else:
            content_type = _TYPES.get(Path(file.lower().removesuffix(".gz")).suffix, "")
            headers = [("content-type", content_type)] if content_type else []
            content = await extractor.read_body(pack(body), at=datetime.now(UTC), url=url, headers=headers)
            try:
                if bench:
                    more["product"] = await asyncio.to_thread(
                        bench.call, "product", Body(url, content_type, pack(body))
                    )
            except InputError as error:
                more["product_error"] = str(error)
    known = asdict(content if isinstance(content, Content) else content.known or Content())
    del known["link_digests"]
    if isinstance(content, Content):
        return {"file": file, **known, **more}
    return {"file": file, **known, **more, "error": content.detail, "reason": content.reason}
