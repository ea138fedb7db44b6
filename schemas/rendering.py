"""What the render stage is asked to do."""

import re
from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct

from .messages import FORMAT, Fetched, Tally
from .urls import host_of, site_of, try_normalise

RENDERED_MARK = "r"
"""A rendered document's id is its response's with this ending."""

RENDERED_AFTER = timedelta(milliseconds=1)
"""It is dated this much after its response, so its rows replace the response's in any order of arrival."""

_AS_FOR_ANY_VISITOR = re.compile(r"\banswered (?:401|404|410)\b")


def own_failures(url: str, failures: list[str]) -> list[str]:
    """The failed requests that may have cost a page some content. Each begins with its URL and a colon.

    Other sites mostly serve widgets, and many apps ask for a missing file or for the visitor's account.
    """
    site = site_of(host_of(url))
    return [
        failure
        for failure in failures
        if (asked := try_normalise(failure.partition(": ")[0]))
        and site_of(host_of(asked)) == site
        and not _AS_FOR_ANY_VISITOR.search(failure)
    ]


def response_of(id: str, at: datetime, *, rendered: bool) -> tuple[str, datetime]:
    """The id and time of the fetch behind a document, so that histories count a rendered one with its response."""
    return (id.removesuffix(RENDERED_MARK), at - RENDERED_AFTER) if rendered else (id, at)


def plain_stands(fetched: Fetched) -> Tally:
    """Tells the sink that a response's page will not be replaced. Takes the response or its rendered document."""
    id, at = response_of(fetched.id, fetched.at, rendered=bool(fetched.rendered_from))
    return Tally(id=f"unrendered:{id}", at=at, duplicates=0, unrendered=id)


class Why(StrEnum):
    SHELL = "shell"  # it gave no page
    SUSPECT = "suspect"  # its page seems to lack content
    FORCED = "forced"  # by a rule or `render.mode`
    REPLAY = "replay"


class RenderJob(Struct, kw_only=True):
    """On `renders`: a response for the browser. It travels whole, so the cache's limits cannot lose it."""

    v: int = FORMAT
    fetched: Fetched
    why: Why
    has_page: bool = False  # the plain response gave one, so a failure to render leaves it a page
