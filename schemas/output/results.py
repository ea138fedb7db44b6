"""The message of the `results` topic."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from ..messages import FORMAT

ResultKind = Literal["page", "unread", "failed", "disallowed", "dropped"]


class UrlResult(Struct, kw_only=True):
    """On `results`: how one submitted URL ended. A repeat has the same `request_id`, and says the same."""

    v: int = FORMAT
    request_id: str
    job: str = ""
    meta: dict[str, str] = {}
    submitted_url: str
    final_url: str  # where its redirects ended
    result: ResultKind
    reason: str = ""  # why it gave no page, as a short code
    detail: str = ""  # the same as a sentence for people
    status: int = 0  # of the last response; 0 if there was none
    fetch_id: str = ""  # of the page, or of the response that gave none
    duplicate: bool = False  # it shares the answer to an earlier or a queued request
    ignored_fields: list[str] = []  # the names in its line that tidecrawl does not know
    host: str  # of `final_url`
    site: str
    at: datetime
