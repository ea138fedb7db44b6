"""The link graph."""

from typing import Any

from ....schemas.output.links import Links
from ..engines.statement import time_text, url_key
from ..store import Store
from ..values import Row, fields_of, unsigned

_MOST = 5


def write(store: Store, graph: list[Links]) -> None:
    store.insert("link_rows", [_row(page) for page in graph])


def _row(page: Links) -> Row:
    return fields_of(page, "v", "links") | {
        "url_key": url_key(page.source),
        "part": unsigned(page.part, 32),
        "parts": unsigned(page.parts, 32),
        "fetched_at": time_text(page.fetched_at),
        "read_at": time_text(page.read_at),
        "targets": [link.target for link in page.links],
        "texts": [link.text for link in page.links],
        "kinds": [link.kind for link in page.links],
        "verdicts": [link.verdict for link in page.links],
        "traps": [link.trap for link in page.links],
    }


def linking_to(store: Store, urls: list[str]) -> list[dict[str, Any]]:
    """A few of the links to these URLs, those that were followed first."""
    return store.rows(
        "SELECT source, verdicts[at] AS verdict, traps[at] AS trap FROM ("
        "SELECT source, verdicts, traps, arrayFirstIndex(t -> has({urls:Array(String)}, t), targets) AS at "
        "FROM link_rows FINAL WHERE hasAny(targets, {urls:Array(String)}) LIMIT 1000"
        ") ORDER BY verdict != 'followed', source LIMIT {most:UInt32}",
        urls=urls,
        most=_MOST,
    )
