"""Runs the operator's own SQL."""

from collections.abc import Generator
from contextlib import closing

from ...infra.store import open_store
from ...schemas.errors import InputError
from ...schemas.settings import Settings


def run_query(settings: Settings, query: str, format: str) -> Generator[bytes, None, None]:
    """The result in a ClickHouse format, in chunks. The database is open until the generator is closed."""
    if not query.strip():
        raise InputError('the query is empty: try tidecrawl sql "SELECT url, title FROM pages LIMIT 10"')
    with open_store(settings, needs_crawl=False) as store, closing(store.user_query(query, format)) as result:
        yield from result
