"""The options with which `crawl` and `submit` say how their URLs are to be crawled."""

from typing import Annotated, Any

import typer

from ...schemas.messages import MAX_PRIORITY, Submission
from ..submitting import choices_of
from .options import flag, option, with_group


def _link_option(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Following links", show_default=False, **details)


def _choices(
    *,
    job: Annotated[str | None, option("NAME", "A name by which to watch, export or cancel them.")] = None,
    refresh: Annotated[
        bool, flag("--refresh", "Ask for seen URLs again now, and store those that changed.")
    ] = False,
    force: Annotated[
        bool, flag("--force", "Fetch, store and read URLs, whatever is seen or cached.")
    ] = False,
    priority: Annotated[
        int, option("N", "Higher goes first on its host.", min=-MAX_PRIORITY, max=MAX_PRIORITY)
    ] = 0,
    recrawl: Annotated[
        str | None, option("TIME", "Keep pages fresh, at first every TIME, such as 1d; off stops it.")
    ] = None,
    depth: Annotated[
        int, _link_option(min=0, max=1_000_000, metavar="N", help="Links to follow from each URL.")
    ] = 0,
    scope: Annotated[
        str,
        _link_option(
            metavar="WHERE", help="site (the default), host, path, anywhere, or a prefix such as /shop/."
        ),
    ] = "",
    max_pages: Annotated[
        int, _link_option(min=0, max=2**40, metavar="N", help="The most URLs to reach from each one given.")
    ] = 0,
    sitemaps: Annotated[
        bool | None,
        _link_option(
            "--sitemaps/--no-sitemaps",
            help="Read sitemaps and feeds. By default from a home page, at depth 2 or more.",
        ),
    ] = None,
    keywords: Annotated[
        list[str] | None,
        _link_option(
            "--focus", metavar="WORD", help="Go on only from pages with this word; repeat for more."
        ),
    ] = None,
    languages: Annotated[
        list[str] | None,
        _link_option(
            "--focus-language", metavar="CODE", help="Go on only from pages in this language, such as ja."
        ),
    ] = None,
) -> Submission:
    return choices_of(
        job=job,
        refresh=refresh,
        force=force,
        priority=priority,
        recrawl=recrawl,
        depth=depth,
        scope=scope,
        max_pages=max_pages,
        sitemaps=sitemaps,
        keywords=keywords or (),
        languages=languages or (),
    )


with_choices = with_group("choices", _choices)
