"""`search`: ranked full-text search of the pages."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from ....schemas.errors import InputError
from ....schemas.settings import Settings
from ..options import with_settings
from ..printing import one_line, print_json, print_lines

if TYPE_CHECKING:
    from ....infra.search import Hit


@with_settings
def search(
    settings: Settings,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[QUERY]", help='Words, "a phrase", -word, site:HOST, lang:CODE.', show_default=False
        ),
    ] = None,
    queries: Annotated[
        str | None, typer.Option(metavar="FILE", help="A query a line, instead of QUERY; - is stdin.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Hits for each query.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="A JSON line for each hit.")] = False,
) -> None:
    """Search the pages' text, best first."""
    from ....infra.search import index
    from ....infra.search import search as find
    from ....infra.store import open_store
    from ...reports.summary import counted
    from ...runtime.services import say

    if (words is None) == (queries is None):
        raise InputError('give a query or --queries FILE, as in: tidecrawl search "tidal mill"')
    asked = [" ".join(words or [])] if queries is None else _checked(queries)
    with open_store(settings) as store:
        for query in asked:
            hits = find(store, query, limit).hits
            if as_json:
                for hit in hits:
                    print_json(({} if queries is None else {"query": query}) | msgspec.structs.asdict(hit))
                continue
            if queries is not None:
                print_lines([f"Query: {one_line(query)}"])
            print_lines(_lines(hits))
            if not hits:
                say("No page matches.")
        if waiting := index.pending(store):
            mend = "A running sink indexes them while search.index is on: `tidecrawl run sink`."
            say(f"Not searched, for want of indexing: {counted(waiting, 'page')}. {mend}")


def _checked(file: str) -> list[str]:
    """All lines are read first, so that a bad one does not leave half an answer."""
    from ....infra.formats.sources import ZIP, name_of, open_source
    from ....infra.formats.text import read_lines
    from ....infra.search.query import parse

    head, chunks = open_source(file)
    if head.startswith(ZIP):
        raise InputError(f"{name_of(file)} is a workbook or a zip file: save it as text, a query a line")
    queries = []
    for line in filter(None, read_lines(head, chunks, name_of(file))):
        try:
            if line.fault:
                raise InputError(line.fault)
            parse(line.text)
        except InputError as error:
            raise InputError(f"{name_of(file)}, line {line.number}: {error}") from None
        queries += [line.text.strip()] if line.text.strip() else []
    return queries


def _lines(hits: list["Hit"]) -> Iterator[str]:
    for rank, hit in enumerate(hits, 1):
        similar = f" (and {hit.similar:,} like it)" if hit.similar else ""
        yield f"{rank}. {_marked(hit.title, hit.title_highlights) or '(no title)'}{similar}"
        yield f"   {hit.url}"
        yield f"   {_marked(hit.snippet, hit.highlights)}"
        yield ""


def _marked(text: str, ranges: list[tuple[int, int]]) -> str:
    for start, end in reversed(ranges):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text
