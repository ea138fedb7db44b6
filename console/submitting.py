"""Submits URLs, with the choices that say how they are to be crawled."""

from collections.abc import Iterable

from ..agents.admission.submissions import to_submission
from ..schemas.errors import InputError, MessageError
from ..schemas.messages import Submission
from ..schemas.policy.walks import checked_scope
from ..schemas.settings import Settings
from ..schemas.units import parse_seconds
from ..streams.io.submitter import Submitter
from .inputs.seeds import Seeds
from .runtime.services import connected


def submit(settings: Settings, seeds: Seeds) -> None:
    """Produces the seeds to `urls`, for a crawl that runs now or later. They keep count of what was sent."""
    if not seeds.given:
        raise InputError("give URLs, --from FILE, or - to read standard input")
    if seeds.headers and settings.kafka.servers:
        raise InputError(
            "--header is kept in the data folder, which the workers of another Kafka may not share: "
            "put it under [[credential]] in their config file"
        )
    with connected(settings, create=True) as services, Submitter(services.settings) as submitter:
        seeds.save_headers(settings)
        for submission in seeds:
            submitter.submit(submission)


def choices_of(
    *,
    refresh: bool = False,
    force: bool = False,
    priority: int = 0,
    recrawl: str | None = None,
    depth: int = 0,
    scope: str = "",
    max_pages: int = 0,
    sitemaps: bool | None = None,
    keywords: Iterable[str] = (),
    languages: Iterable[str] = (),
) -> Submission:
    """What is asked of every URL, as a submission without one. Raises InputError."""
    codes = [code.strip().lower() for each in languages for code in each.split(",")]
    if wrong := [code for code in codes if not (code.isascii() and code.isalpha() and len(code) in (2, 3))]:
        raise InputError(f"--focus-language takes a code such as ja or en, not {wrong[0]!r}")
    try:
        interval = None if recrawl is None else 0 if recrawl.lower() == "off" else parse_seconds(recrawl)
    except ValueError as error:
        raise InputError(f"--recrawl {recrawl}: {error}, or off") from None
    fetching = {"force": force, "refresh": refresh, "priority": priority, "recrawl": interval}
    links = {"depth": depth, "max_pages": max_pages, "sitemaps": sitemaps}
    focus = {"keywords": list(keywords) or None, "languages": codes}
    try:
        return to_submission({"url": "", "scope": checked_scope(scope), **fetching, **links, **focus})
    except MessageError as error:
        raise InputError(str(error)) from None
