"""Ranked full-text search of the pages."""

from collections.abc import Callable, Iterable

from ...infra.formats.sources import ZIP, name_of, open_source
from ...infra.formats.text import read_lines
from ...infra.search import Hit, index, search
from ...infra.search.query import parse
from ...infra.store import open_store
from ...schemas.errors import InputError
from ...schemas.settings import Settings


def search_pages(
    settings: Settings, queries: Iterable[str], limit: int, found: Callable[[str, list[Hit]], None]
) -> int:
    """Gives `found` each query with its hits. Returns the number of pages that are not yet indexed."""
    with open_store(settings) as store:
        for query in queries:
            found(query, search(store, query, limit).hits)
        return index.pending(store)


def read_queries(file: str, encoding: str | None = None) -> list[str]:
    """A query a line. All are checked before any runs, so that a bad one does not leave half an answer."""
    head, chunks = open_source(file)
    if head.startswith(ZIP):
        raise InputError(f"{name_of(file)} is a workbook or a zip file: save it as text, a query a line")
    queries = []
    for line in filter(None, read_lines(chunks, name_of(file), encoding)):
        try:
            if line.fault:
                raise InputError(line.fault)
            parse(line.text)
        except InputError as error:
            raise InputError(f"{name_of(file)}, line {line.number}: {error}") from None
        queries += [line.text.strip()] if line.text.strip() else []
    return queries
