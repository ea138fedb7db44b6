"""The options with which `crawl` and `submit` say how their URLs are to be crawled."""

from typing import Annotated, Any

import typer

from ...schemas.errors import InputError, MessageError, UrlError
from ...schemas.messages import MAX_PRIORITY, Submission
from ...schemas.units import parse_seconds
from .options import with_group

_OF_LINKS = {
    "scope": "--scope",
    "max_pages": "--max-pages",
    "keywords": "--focus",
    "languages": "--focus-language",
}


def _link_option(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Following links", show_default=False, **details)


def choices_of(
    *,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Ask for seen URLs again now, and store those that changed.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Fetch, store and read URLs, whatever is seen or cached.")
    ] = False,
    priority: Annotated[
        int,
        typer.Option(min=-MAX_PRIORITY, max=MAX_PRIORITY, metavar="N", help="Higher goes first on its host."),
    ] = 0,
    recrawl: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Keep pages fresh, at first every TIME, such as 1d; off stops it."),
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
    """What is asked of every URL, as a submission without one. Raises InputError."""
    from ...agents.admission.submissions import to_submission
    from ...schemas.policy.walks import checked_scope

    codes = [code.strip().lower() for each in languages or [] for code in each.split(",")]
    if wrong := [code for code in codes if not (code.isascii() and code.isalpha() and len(code) in (2, 3))]:
        raise InputError(f"--focus-language takes a code such as ja or en, not {wrong[0]!r}")
    try:
        interval = None if recrawl is None else 0 if recrawl.lower() == "off" else parse_seconds(recrawl)
    except ValueError as error:
        raise InputError(f"--recrawl {recrawl}: {error}, or off") from None
    fields = {
        "force": force,
        "refresh": refresh,
        "priority": priority,
        "recrawl": interval,
        "depth": depth,
        "max_pages": max_pages,
    }
    fields |= {"sitemaps": sitemaps}
    try:
        words = {"scope": checked_scope(scope), "keywords": keywords, "languages": codes}
        return to_submission({"url": "", **fields, **words})
    except (UrlError, MessageError) as error:
        raise InputError(str(error)) from None


def idle_option(choices: Submission) -> str:
    """An option that was given, but does nothing while no link is followed."""
    if choices.depth or choices.sitemaps:
        return ""
    return next((flag for name, flag in _OF_LINKS.items() if getattr(choices, name)), "")


with_choices = with_group("choices", choices_of)
