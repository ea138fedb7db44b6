"""The link graph's rows."""

from ...infra.store import Store
from ...infra.store.engines.statement import time_text, url_key
from ...schemas.links import Links
from .rows import Row, fields_of, unsigned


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
