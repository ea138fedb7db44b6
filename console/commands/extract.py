"""`tidecrawl extract`: reads saved pages with the crawl's own extractor, and no services."""

import sys
from collections import deque
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...schemas.errors import InputError, TidecrawlError
from ...schemas.settings import Settings
from ..options import with_settings

if TYPE_CHECKING:
    from ...agents.extract.extractor import Extractor

# What a server would send. Other files are sniffed.
_TYPES = {".html": "text/html", ".htm": "text/html", ".txt": "text/plain", ".xhtml": "application/xhtml+xml"}


@with_settings
def extract(
    settings: Settings,
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="HTML or text files, or .gz of them.")
    ],
    markdown: Annotated[bool, typer.Option("--markdown", help="Also give the text as Markdown.")] = False,
    url: Annotated[
        str, typer.Option("--url", metavar="URL", help="Where the files come from, for their relative links.")
    ] = "",
) -> None:
    """Read title, text and metadata from saved pages: a JSON line for each file."""
    import asyncio

    from msgspec.structs import replace

    from ...schemas.urls import normalise, with_scheme

    if markdown:
        settings = replace(settings, extract=replace(settings.extract, markdown=True))
    if unopened := asyncio.run(_print_lines(settings, files, url and normalise(with_scheme(url)))):
        raise InputError(f"{unopened:,} of {len(files):,} files could not be opened; their lines say why")


async def _print_lines(settings: Settings, files: list[str], url: str) -> int:
    """Returns how many files could not be opened."""
    import asyncio

    from msgspec.structs import replace

    from ...agents.extract.extractor import Extractor
    from ...agents.workers import cores

    workers = min(settings.extract.workers or cores(), len(files))
    waiting = deque(files)
    running: deque[asyncio.Task[dict[str, Any]]] = deque()
    unopened = 0
    asked = {"html": False, "markdown": settings.extract.markdown, "fields": settings.extract.analyses}
    async with Extractor(replace(settings, extract=replace(settings.extract, workers=workers))) as extractor:
        try:
            while waiting or running:
                while waiting and len(running) < 4 * workers:
                    line = _read(extractor, waiting.popleft(), url, settings.fetch.max_bytes)
                    running.append(asyncio.create_task(line))
                fields = await running.popleft()
                unopened += fields.get("reason") == "unreadable"
                _print({name: value for name, value in fields.items() if asked.get(name, True)})
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
    return unopened


def _print(fields: dict[str, Any]) -> None:
    import json

    # A file's name need not be Unicode; its lone surrogates come out as JSON escapes.
    sys.stdout.buffer.write(json.dumps(fields, ensure_ascii=False).encode(errors="backslashreplace") + b"\n")
    sys.stdout.buffer.flush()


async def _read(extractor: "Extractor", file: str, url: str, limit: int) -> dict[str, Any]:
    from msgspec.structs import asdict

    from ...agents.extract.content import Content, Unread
    from ...schemas.bodies import pack

    content: Content | Unread
    try:
        body = _load(file, limit)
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
    if isinstance(content, Content):
        return {"file": file, **asdict(content)}
    known = asdict(content.known or Content())
    return {"file": file, **known, "error": content.detail, "reason": content.reason}


def _load(file: str, limit: int) -> bytes:
    """At most one byte more than `limit`."""
    import gzip
    import zlib

    try:
        with open(file, "rb") as stream:
            if stream.peek(2).startswith(b"\x1f\x8b"):
                return gzip.GzipFile(fileobj=stream).read(limit + 1)
            return stream.read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the gzip data is damaged: {error}") from None
    except OSError as error:
        raise InputError(f"cannot open the file: {error.strerror}") from None
