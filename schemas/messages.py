"""What travels on each topic.

Every message has a format version, `v`. Readers ignore fields that they do not know, so a new field with a
default is no new version. Removing a field or changing its meaning is, and old versions must still be read.
"""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from . import labels
from .credentials import (
    hide_credentials,
    without_credentials,
    without_secrets,
)

FORMAT = 1
MAX_PRIORITY = 1_000_000
MAX_META_BYTES = 16_384
MAX_JOB_LENGTH = 200
MAX_IGNORED_FIELDS = 8
MAX_IGNORED_LENGTH = 40

Priority = Annotated[int, Meta(ge=-MAX_PRIORITY, le=MAX_PRIORITY)]
Depth = Annotated[int, Meta(ge=0, le=1_000_000)]
Pages = Annotated[int, Meta(ge=0, le=2**40)]
Seconds = Annotated[float, Meta(ge=0, le=4e9)]
Words = Annotated[tuple[Annotated[str, Meta(min_length=1, max_length=100)], ...], Meta(max_length=100)]
FieldNames = Annotated[
    list[Annotated[str, Meta(max_length=MAX_IGNORED_LENGTH)]], Meta(max_length=MAX_IGNORED_FIELDS)
]


class Purpose(StrEnum):
    PAGE = "page"
    ROBOTS = "robots"
    SITEMAP = "sitemap"
    IMAGE = "image"
    API = "api"
    ASSET = "asset"  # a script, a style sheet or data, for a page in the browser


class Call(Struct, kw_only=True, frozen=True, omit_defaults=True):
    """What a page's script asks of a URL, beyond a plain GET."""

    method: Literal["GET", "POST"] = "GET"
    headers: dict[str, str] = {}
    body: bytes = b""


class Cookie(Struct, frozen=True, omit_defaults=True):
    """Name and value hold the header's bytes as Latin-1."""

    name: str
    value: str
    domain: str
    path: str = "/"
    host_only: bool = True
    secure: bool = False
    expires: float = 0  # in Unix seconds; 0 if it lasts as long as its session


class Walk(Struct, kw_only=True, frozen=True, omit_defaults=True):
    """What a seed asks of all the pages that are reached from it."""

    id: str = ""  # the seed's request, where there is a `max_pages` to count
    max_pages: Pages = 0
    keywords: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    sitemaps: bool | None = None
    since: Seconds = 0  # when it began, if it was forced or refreshed
    forced: bool = False  # its pages are stored and read even if they have not changed
    products: Annotated[tuple[str, ...], Meta(max_length=400)] = ()  # a shop's: globs for its products' URLs
    next_css: str = ""  # and how its listings' next pages are linked
    next_text: str = ""
    steady: bool = False  # a recrawl's interval neither grows nor shrinks


class Lineage(Struct, kw_only=True, omit_defaults=True):
    """Where a URL that tidecrawl submits to itself comes from."""

    id: str = ""
    purpose: Purpose = Purpose.PAGE
    submitted: str = ""
    seed: str = ""
    scope: str = ""
    parent: str = ""
    hops: Depth = 0
    chain: list[str] = []
    cookies: list[Cookie] = []
    reply: str = ""
    walk: Walk | None = None
    since: Seconds = 0
    trail: list[int] = []
    replayed: bool = False
    login: str = ""
    next_page: bool = False
    probe: bool = False
    internal: bool = False
    call: Call | None = None
    ignored_fields: FieldNames = []

    def __post_init__(self) -> None:
        self.probe |= labels.is_probe(self.id)


class Refusal(Struct, omit_defaults=True):
    """Why a line was found to be bad before it reached `urls`, where it goes only to get its result."""

    reason: Literal[
        "invalid_url", "unsupported_scheme", "url_too_long", "meta_too_large", "invalid_scope", "bad_line"
    ]
    detail: Annotated[str, Meta(max_length=2000)]
    at: Seconds = 0  # of the message that the bridge read, so that reading it again gives the same outcome


class Submission(Struct, kw_only=True, omit_defaults=True):
    """One line of a message on `urls`. A bare URL is the same as an object with `url` alone."""

    url: str
    priority: Annotated[Priority, Meta(description="Higher goes first in its host's queue.")] = 0
    depth: Annotated[Depth, Meta(description="Links to follow from this URL.")] = 0
    force: Annotated[bool, Meta(description="Fetch, store and read it, whatever is seen or cached.")] = False
    refresh: Annotated[bool, Meta(description="Ask again now, conditionally, even if it is seen.")] = False
    ttl: Annotated[Seconds, Meta(description="Seconds for which it counts as seen.")] | None = None
    meta: Annotated[dict[str, str], Meta(description="Carried to the results.")] = {}
    job: Annotated[str, Meta(description="The name of its job, which its links inherit.")] = ""
    scope: Annotated[
        str, Meta(description="Where links may lead: `site`, `host`, `path`, `anywhere`, or a URL prefix.")
    ] = ""
    max_pages: Annotated[Pages, Meta(description="The most URLs to reach, itself included. 0 is no cap.")] = 0
    keywords: Annotated[Words, Meta(description="Follow links only from pages with one of these.")] = ()
    languages: Annotated[Words, Meta(description="Follow links only from pages in one of these.")] = ()
    sitemaps: Annotated[bool, Meta(description="Whether to read its sitemaps and feeds.")] | None = None
    recrawl: Annotated[Seconds, Meta(description="Seconds to its first recrawl. 0 stops them.")] | None = None
    ticket: Annotated[str, Meta(pattern="^[0-9a-f]{0,32}$", description="Set by `--header`.")] = ""
    ignored_fields: Annotated[FieldNames, Meta(description="Set by tidecrawl: a line's unknown fields.")] = []
    refusal: Annotated[Refusal, Meta(description="Set by tidecrawl for a bad line of a file.")] | None = None
    tidecrawl: Lineage | None = None
    v: int = FORMAT


class Request(Struct, kw_only=True, omit_defaults=True):
    """A URL on its way through the crawl."""

    id: str  # from its place in `urls`, so the same on every delivery
    url: str  # normalised, as it goes on the wire
    at: float  # when it reached `urls`, in Unix seconds
    submitted: str = ""  # as the producer wrote it, before any redirect; empty if the same as `url`
    purpose: Purpose = Purpose.PAGE
    priority: int = 0
    depth: int = 0  # links still to follow
    hops: int = 0  # links followed from the seed
    force: bool = False  # send no validators, and store the response even if it has not changed
    refresh: bool = False  # ask although the URL is seen, with a conditional request
    ttl: float | None = None
    meta: dict[str, str] = {}
    job: str = ""
    seed: str = ""
    scope: str = ""
    parent: str = ""  # the page that linked here; empty for a submitted URL
    chain: list[str] = []  # the URLs that redirected here, in order
    cookies: list[Cookie] = []  # set along that chain
    reply: str = ""  # names the stage or origin that waits for the answer
    rules: list[str] = []  # the ids of those that stripped parameters
    unstripped: str = ""  # `url` before they did
    rules_as_of: float = 0  # `Rulebook.as_of` when a rule first dropped or changed it
    walk: Walk | None = None
    since: float = 0  # an answer from before this time does not make it seen
    trail: list[int] = []  # what the spider noted on the way here, to tell a trap
    recrawl: float | None = None  # its first interval, in seconds; 0 ends a recrawl
    replayed: bool = False  # a replay sent it, so it gets no outcome if the URL is known
    login: str = ""  # the name under which the frontier keeps the credentials that its seed came with
    credential: str = ""  # the name of the [[credential]] that the frontier sends it with
    next_page: bool = False  # its parent links to it as the next page of the same list or text
    probe: bool = False  # the learner asks for it, to test a parameter, so nothing learned is stripped
    scheduled: bool = False  # its recrawl schedule asks for it
    internal: bool = False  # tidecrawl asks for it again by itself, so it is nobody's submission
    call: Call | None = None  # for an asset
    ignored_fields: list[str] = []  # the names in its line that tidecrawl does not know

    def __post_init__(self) -> None:
        self.probe |= labels.is_probe(self.id)
        self.scheduled |= labels.is_scheduled(self.id, self.chain)

    def renewed(self, id: str, at: float, *, scheduled: bool = False, **changes: Any) -> "Request":
        """A separate request for the same URL. It is not a probe just because this one is."""
        if changes.get("replayed"):  # A replay is the operator's doing, so it opens no job again.
            changes["job"] = ""
        return replace(self, id=id, at=at, probe=False, internal=True, scheduled=scheduled, **changes)

    @property
    def is_submitted(self) -> bool:
        """Whether it is a user's own URL, or where that redirects, and so is owed a result."""
        if self.parent or self.purpose is not Purpose.PAGE:
            return False
        return not (self.probe or self.replayed or self.internal or self.id.startswith(labels.RECRAWL))

    @property
    def submitted_url(self) -> str:
        return self.submitted or self.url

    @property
    def ignores_seen(self) -> bool:
        return self.force or self.refresh

    @property
    def is_awaited(self) -> bool:
        """Whether a stage waits for its outcome, which then carries its `reply`."""
        return bool(self.reply) and self.purpose in (Purpose.IMAGE, Purpose.ASSET)

    def ignores_copy(self, stored_at: datetime) -> bool:
        """A forced walk stores each of its pages anew, once."""
        return self.force or bool(self.walk and self.walk.forced and stored_at.timestamp() < self.walk.since)

    @property
    def own_login(self) -> str:
        """Its walk's login, if that is for this URL's origin, and for that of the page that embeds it."""
        if not self.login:
            return ""
        urls = (self.url, self.parent, *self.chain) if self.is_embedded else (self.url,)
        return self.login if all(url.startswith(self.login.rpartition("/")[0] + "/") for url in urls) else ""

    @property
    def is_embedded(self) -> bool:
        return self.purpose in (Purpose.ASSET, Purpose.IMAGE, Purpose.API)

    @property
    def identity(self) -> str:
        """Names all the credentials that it is sent with. Empty if it has none."""
        return self.own_login + self.credential

    def without_credentials(self) -> "Request":
        """Older stored requests have credentials in their URLs."""
        names = ("url", "submitted", "seed", "parent", "unstripped")
        if "@" not in "".join([*(getattr(self, name) for name in names), *self.chain]):
            return self
        urls: dict[str, Any] = {name: without_credentials(getattr(self, name)) for name in names}
        return replace(self, chain=[without_credentials(url) for url in self.chain], **urls)


class Copy(Struct, kw_only=True, frozen=True):
    """Where a response stands in `fetched`."""

    fetch_id: str
    at: datetime  # of the fetch
    partition: int
    offset: int


class Fetched(Struct, kw_only=True):
    """On `fetched`: a successful response, whole."""

    v: int = FORMAT
    id: str  # of the fetch
    at: datetime  # when the request was sent
    request: Request
    status: int
    headers: list[tuple[str, str]]  # lower-case names; values hold the bytes as Latin-1
    body: bytes  # with its Content-Encoding undone, then compressed by `bodies.pack`
    sitemaps: list[str] = []  # those that robots.txt names, for a seed
    imported: bool = False  # it came from a WARC file, and took no request
    rendered_from: str = ""  # the id of the fetch that a browser made this document of
    failed_assets: list[str] = []  # the first of its requests that failed, each with the cause
    has_plain_page: bool = False  # that fetch gave a page, which stands if this document gives none

    def __post_init__(self) -> None:
        # This also runs when a message is decoded, so a copy that was stored with its secrets gives none out.
        self.request = self.request.without_credentials()
        self.headers = without_secrets(self.headers)

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key == name), "")


class Retraction(Struct, kw_only=True, frozen=True):
    """A stored page whose response gave none when a replay read it again."""

    fetch_id: str
    fetched_at: datetime
    extracted_at: datetime  # by the replay


class Revisit(Struct, kw_only=True):
    """On `revisits`: a request whose links are to be followed from the cached copy. A repeat has the same ids."""

    v: int = FORMAT
    request: Request
    copy: Copy
    sitemaps: list[str] = []  # those that robots.txt names, for a seed

    def __post_init__(self) -> None:
        self.request = self.request.without_credentials()


class Tally(Struct, kw_only=True):
    """On `tallies`: what is too common to have an outcome each. A repeat has the same `id`."""

    v: int = FORMAT
    id: str
    at: datetime
    duplicates: int  # discovered links
    unrendered: str = ""  # a fetch whose page stands, since the browser gave none to replace it


class Result(StrEnum):
    FETCHED = "fetched"
    IMPORTED = "imported"
    UNCHANGED = "unchanged"
    REDIRECTED = "redirected"
    DUPLICATE = "duplicate"
    DROPPED = "dropped"
    DISALLOWED = "disallowed"
    WAITING = "waiting"
    FAILED = "failed"
    UNREAD = "unread"  # fetched, but it gave no page
    UNWALKED = "unwalked"  # fetched, but some or all of its links were not read
    UNPARSED = "unparsed"  # fetched, but its products were not read


class Fetch(Struct, kw_only=True):
    """One request on the wire."""

    id: str
    at: datetime
    status: int  # 0 if no response began
    error: str  # empty if the response was read to its end
    bytes: int  # of the body, as received
    latency_ms: int
    attempt: int
    content_type: str = ""


class Answer(Struct, kw_only=True, frozen=True, omit_defaults=True):
    """How an earlier request for a URL ended: with a stored response, or with the reason that it has none."""

    copy: Copy | None = None
    outcome: Result = Result.FETCHED
    reason: str = ""
    detail: str = ""
    status: int = 0


class Outcome(Struct, kw_only=True):
    """On `outcomes`: one thing that happened to a URL. A repeat has the same `id`."""

    v: int = FORMAT
    id: str
    at: datetime
    request_id: str
    url: str  # normalised, where it could be parsed
    submitted_url: str
    final_url: str  # a redirect's target, else `url`
    host: str
    site: str
    outcome: Result
    reason: str = ""  # a short code, such as `timeout` or `http_404`
    detail: str = ""  # a sentence for people
    purpose: Purpose = Purpose.PAGE
    priority: int = 0
    depth: int = 0  # links still to follow
    meta: dict[str, str] = {}
    fetch: Fetch | None = None  # set if it took a request
    rules: list[str] = []  # the ids of those that stripped its parameters or dropped it
    unstripped_url: str = ""  # `url` before any were stripped
    copy: Copy | None = None  # set if its response was stored, or answers a `reply`
    again: str = ""  # a line for `urls` that asks for it anew, where the fields above would not do
    submitted_with: str = ""  # if `again` is empty: its submission's other fields, as JSON
    rules_as_of: float = 0  # a release of one of its `rules` that is later than this submits it again
    replayed: str = ""  # the version of what made it, if a replay did
    reply: str = ""  # the request's `reply`, if it is for a picture or an asset
    withdrawn: Copy | None = None  # a stored response that seems to have been an interstitial
    retracted: Retraction | None = None  # set if it takes a stored page out of `pages`
    probe: bool = False  # the learner asked for it
    job: str = ""
    is_submitted: bool = False  # its request is owed a row in `results`
    answer: Answer | None = None  # what a duplicate or an unchanged page shares, once that is known
    fetch_id: str = ""  # the response that was read, if it is `unread` or a script's redirect
    has_page: bool = False  # it is `unread` only in part, and the fetch gave a page all the same
    ignored_fields: list[str] = []  # the names in its line that tidecrawl does not know

    def __post_init__(self) -> None:
        self.probe |= labels.is_probe(self.request_id)
        if self.outcome is Result.UNREAD or (self.outcome is Result.REDIRECTED and self.reason == "script"):
            self.fetch_id = self.fetch_id or labels.fetch_in(self.id, self.request_id, self.outcome)
        urls = {name: getattr(self, name) for name in ("url", "submitted_url", "final_url", "unstripped_url")}
        # A valid URL loses only its own credentials. In an invalid one, anything like credentials is hidden.
        for name, url in urls.items():
            if "@" in url:
                is_valid = self.host and url.lower().startswith(("http://", "https://"))
                setattr(self, name, without_credentials(url) if is_valid else hide_credentials(url))
        if self.url != urls["url"] or self.submitted_url != urls["submitted_url"]:
            self.again = hide_credentials(self.again)
        self.detail = hide_credentials(self.detail)
