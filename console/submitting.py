"""Submits URLs, with the choices that say how they are to be crawled."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from ..agents.admission.submissions import to_submission
from ..schemas.errors import InputError, MessageError
from ..schemas.messages import Submission
from ..schemas.policy.walks import checked_scope
from ..schemas.settings import Settings
from ..schemas.units import parse_seconds
from ..streams.io.submitter import Submitter
from .inputs.seeds import Seeds
from .jobs.orders import new_job_name, refuse_if_cancelled
from .jobs.waiting import checked_name
from .runtime.services import connected

_NOT_SHARED = ("url", "v", "tidecrawl", "ticket", "refusal", "ignored_fields")
SHARED_FIELDS = [name for name in Submission.__struct_fields__ if name not in _NOT_SHARED]


def submit(settings: Settings, seeds: Seeds, job: str = "") -> None:
    """Produces the seeds to `urls`, for a crawl that runs now or later. They keep count of what was sent."""
    if not seeds.given:
        raise InputError("give URLs, --from FILE, or - to read standard input")
    if seeds.headers and settings.kafka.servers:
        raise InputError(
            "--header is kept in the data folder, which the workers of another Kafka may not share: "
            "put it under [[credential]] in their config file"
        )
    with connected(settings, create=True) as services, Submitter(services.settings) as submitter:
        refuse_if_cancelled(services.settings, job)
        seeds.save_headers(settings)
        for submission in seeds:
            submitter.submit(submission)


def submit_job(settings: Settings, urls: Iterable[Any], shared: dict[str, Any]) -> str:
    """For programs. Gives the job's name, which is made up if `shared` has none. Raises InputError.

    A URL is a string, or a line's fields, which come before the `shared` ones. A bad one is sent like any other, and
    its result says what is wrong.
    """
    if unknown := [name for name in shared if name not in SHARED_FIELDS]:
        raise InputError(f"there is no field {unknown[0]!r}: choose from {', '.join(SHARED_FIELDS)}")
    try:
        checked = to_submission({**shared, "url": ""})
    except MessageError as error:
        raise InputError(str(error)) from None
    checked_scope(checked.scope)
    job = new_job_name() if shared.get("job") is None else checked_name(checked.job)
    refuse_if_cancelled(settings, job)
    with Submitter(settings) as submitter:
        for each in urls:
            line = with_shared_fields(each if isinstance(each, dict) else {"url": each}, shared) | {
                "job": job
            }
            submitter.submit_line(str(line.get("url")), msgspec.json.encode(line))
    return job


def with_shared_fields(own: Mapping[str, Any], shared: Mapping[str, Any]) -> dict[str, Any]:
    """A URL's own fields, and the entries of its own `meta`, come before the shared ones. A null is no value."""
    line = {**shared, **{name: value for name, value in own.items() if value is not None}}
    if shared.get("meta") and isinstance(own.get("meta"), Mapping):
        line["meta"] = {**shared["meta"], **own["meta"]}
    return line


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
    job: str | None = None,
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
        named = {"scope": checked_scope(scope), "job": "" if job is None else checked_name(job)}
        return to_submission({"url": "", **named, **fetching, **links, **focus})
    except MessageError as error:
        raise InputError(str(error)) from None
