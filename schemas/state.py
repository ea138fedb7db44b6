"""The records on `frontier-state`, in MessagePack. A key's first byte is its kind.

Each record is whole, so the newest one for a key is all that there is to know, and compaction loses nothing.
"""

from enum import IntEnum

from msgspec import Struct

from .messages import FORMAT, Request

URL = b"u"  # then the URL's fingerprint
ROBOTS = b"r"  # then the origin
HOST = b"h"  # then the host
OWNER = b"o"


class Step(IntEnum):
    QUEUED = 1
    RETRYING = 2
    DONE = 3


class UrlRecord(Struct, kw_only=True, omit_defaults=True):
    request: Request
    step: Step
    order: int  # its place in the host's queue, among those of its priority
    due: float = 0  # RETRYING: when it is queued again. DONE: when the record is deleted
    tries: int = 0
    seen_at: float = 0  # when it last had a final answer
    redirected: bool = False  # that answer was a redirect
    behind: list[Request] = []  # for the same URL, to be considered when this one ends
    earlier: list[str] = []  # ids of the latest requests before this one, to recognise a redelivery
    v: int = FORMAT


class RobotsRecord(Struct, kw_only=True, omit_defaults=True):
    due: float  # when it is out of date
    body: bytes = b""  # packed; empty allows everything
    status: int = 0
    awaited: bool = False  # a redirect is being followed, and `due` is when to stop waiting for it
    v: int = FORMAT


class HostRecord(Struct, kw_only=True, omit_defaults=True):
    """Kept only for a host that needs more care than `politeness.delay`."""

    due: float  # when the record is deleted
    not_before: float
    last_end: float
    delay: float
    reason: str = ""
    postponed: int = 0
    crawl_delays: dict[str, float] = {}  # by origin
    v: int = FORMAT


class OwnerRecord(Struct, kw_only=True, omit_defaults=True):
    """The process that fetches for this partition."""

    machine: str
    pid: int
    started: int  # with `pid`, tells the process from a later one
    timeout: float  # its longest request
    released_at: float | None = None  # set when it has no request open and will send no more
    doubt_at: float = 0  # the latest time at which a request may have ended without being recorded
    v: int = FORMAT
