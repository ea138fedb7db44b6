"""`search`: ranked full-text search of the pages."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
import typer

from ....infra.search import Hit
from ....schemas.errors import InputError
from ....schemas.settings import Settings
from ...reports.search import read_queries, search_pages
from ...reports.summary import counted
from ..options import Encoding, flag, option, with_settings
from ..printing import print_json, print_lines, say


@with_settings
def search(
    settings: Settings,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[QUERY]", help='Words, "a phrase", -word, site:HOST, lang:CODE.', show_default=False
        ),
    ] = None,
    queries: Annotated[str | None, option("FILE", "A query a line, instead of QUERY; - is stdin.")] = None,
    encoding: Encoding = None,
    limit: Annotated[int, option("N", "Hits for each query.", min=1)] = 10,
    as_json: Annotated[bool, flag("--json", "A JSON line for each hit.")] = False,
) -> None:
    if (words is None) == (queries is None):
        raise InputError('give a query or --queries FILE, as in: tidecrawl search "tidal mill"')
    asked = [" ".join(words or [])] if queries is None else read_queries(queries, encoding)

    def show(query: str, hits: list[Hit]) -> None:
        if as_json:
            for hit in hits:
                print_json(({} if queries is None else {"query": query}) | msgspec.structs.asdict(hit))
            return
        if queries is not None:
            print_lines([f"Query: {query}"])
        print_lines(_lines(hits))
        if not hits:
            say("No page matches.")

    if unindexed := search_pages(settings, asked, limit, show):
        mend = "A running sink indexes them while search.index is on: `tidecrawl run sink`."
        say(f"Not searched, for want of indexing: {counted(unindexed, 'page')}. {mend}")


def _lines(hits: list[Hit]) -> Iterator[str]:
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
