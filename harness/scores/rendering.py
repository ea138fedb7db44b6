"""Which saved real pages would go to the browser: as they are, and with their main region emptied."""

import gzip
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from tidecrawl.agents.content.encodings import decode
from tidecrawl.agents.content.parsing import parse
from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.results import Content, Need
from tidecrawl.schemas.bodies import pack


def saved_pages(data: Path) -> Iterator[tuple[str, bytes]]:
    """The web's and the shops', each with its path."""
    for file in sorted(data.rglob("*.htm*.gz")):
        yield str(file.relative_to(data)), gzip.decompress(file.read_bytes())


def read(body: bytes, content_type: str = "text/html") -> Content:
    found = read_body(pack(body), datetime.now(UTC), "", content_type, "")
    return found if isinstance(found, Content) else found.known or Content()


def is_sent(content: Content) -> bool:
    return content.need in (Need.SHELL, Need.SUSPECT)


def emptied(body: bytes) -> Content | None:
    """With nothing in its main region, and all else as it was. None unless it has just one, and a script."""
    document = parse(decode(body, "text/html")[0])
    regions = document.select("main, [role=main]") or document.select("#content, #main, article")
    if len(regions) != 1 or not document.select_one("script[src]"):
        return None
    regions[0].clear()
    return read(document.serialize().encode(), "text/html; charset=utf-8")
