"""The link graph: what travels on `links`."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from ..credentials import hide_credentials, without_credentials
from ..messages import FORMAT


class Kind(StrEnum):
    LINK = "link"
    NEXT = "next"  # the next page of the same list or text
    PRODUCT = "product"  # by a shop's patterns
    FRAME = "frame"
    SITEMAP = "sitemap"  # the target is a sitemap or a feed
    ENTRY = "entry"  # the source is a sitemap or a feed, which lists the target


class Verdict(StrEnum):
    FOLLOWED = "followed"
    OUT_OF_SCOPE = "out_of_scope"
    NOFOLLOW = "nofollow"
    NOT_A_PAGE = "not_a_page"
    NO_DEPTH = "no_depth"
    OFF_TOPIC = "off_topic"
    NO_SITEMAPS = "no_sitemaps"
    TRAP = "trap"


class Link(Struct, omit_defaults=True, gc=False):
    target: str  # normalised
    text: str = ""
    kind: Kind = Kind.LINK
    verdict: Verdict = Verdict.FOLLOWED
    trap: str = ""  # which kind, if that is the verdict


class Links(Struct, kw_only=True):
    """On `links`: one page's links, each target once. Many are cut into parts, which share `read_at`."""

    v: int = FORMAT
    fetch_id: str
    fetched_at: datetime
    read_at: datetime
    spider: str  # the version of what made it
    replayed: bool = False
    job: str = ""  # of the request whose links these are
    source: str
    host: str
    site: str
    part: int = 0
    parts: int = 1
    links: list[Link]

    def __post_init__(self) -> None:
        # This also runs when a message is decoded, and those of spider version 1 may hold credentials.
        self.source = without_credentials(self.source)
        for link in self.links:
            link.target, link.text = without_credentials(link.target), hide_credentials(link.text)
