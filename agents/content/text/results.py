"""What a worker answers. It stands apart so that the parent can read it without importing the parsers."""

from enum import Enum, auto

from msgspec import Struct


class Need(Enum):
    """How much a body seems to need a browser."""

    NOT_HTML = auto()
    NONE = auto()
    SUSPECT = auto()  # it has text, but scripts seem yet to draw its content
    SHELL = auto()


class Content(Struct, kw_only=True):
    title: str = ""
    text: str = ""
    page_type: str = ""
    encoding: str = ""
    language: str = ""
    date: str = ""
    author: str = ""
    description: str = ""
    canonical_url: str = ""
    signature: str = ""
    link_digests: list[str] = []
    noindex: bool = False
    markdown: str = ""
    html: str = ""  # the decoded source, only on its way to the analyses
    fields: dict[str, str] = {}
    need: Need = Need.NOT_HTML


class Asked(Struct, kw_only=True, frozen=True):
    """What a worker needs to know beside the body."""

    own_reader: bool = True  # or else trafilatura chooses the main text
    markdown: bool = False
    language: bool = True  # or else it is left empty, and its model is never loaded
    html: bool = False
    link_digests: bool = False
    rendered: bool = False  # a browser has run its scripts
    user_agent: str = ""
    robots_tags: tuple[str, ...] = ()  # the X-Robots-Tag headers


class Unread(Struct):
    """Why a body gave no text, with what was learnt of it nevertheless."""

    reason: str
    detail: str
    known: Content | None = None
