"""What a worker is asked and answers. It stands apart so that the parent need not import the parsers."""

from msgspec import Struct

from ...schemas.messages import Request
from ...schemas.output.links import Link


class Job(Struct, kw_only=True):
    request: Request
    at: float  # of the fetch. The clock is never read, so that a replay judges alike
    packed: bytes
    headers: list[tuple[str, str]]
    sitemaps: list[str]
    user_agent: str
    rendered: bool = False
    long_deadline: bool = False  # the worker's deadline allows for a large sitemap


class Outlink(Struct, gc=False):
    """A link, with what its request is to carry if it is followed."""

    link: Link
    depth: int = 0
    since: float = 0
    trail: tuple[int, ...] = ()
    is_frame: bool = False  # of a frameset, so it is as far from the seed as its page


class Reading(Struct):
    outlinks: list[Outlink] = []
    reason: str = ""  # why some or all links are missing
    detail: str = ""
    is_large: bool = False
