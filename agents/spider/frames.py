"""A frameset's frames are parts of one page, so they cost no depth. Their nesting is counted in the trail."""

import re

from ...schemas.messages import Request

MAX_FRAMES = 20
MAX_NESTING = 5

_PLACE = 14  # in a trail, after the numbers that tell a trap
_FRAMESET = re.compile(rb"<(?i:frameset)[\s>]")
_SCAN_BYTES = 64 * 1024


def may_be_frameset(body: bytes) -> bool:
    # Without its NUL bytes, ASCII in UTF-16 matches too.
    return _FRAMESET.search(body[:_SCAN_BYTES].replace(b"\0", b"")) is not None


def nesting_of(request: Request) -> int:
    """How many framesets the page is inside."""
    return abs(request.trail[_PLACE]) if len(request.trail) > _PLACE else 0


def trail_of_frames(request: Request) -> tuple[int, ...]:
    return (*[*request.trail, *[0] * _PLACE][:_PLACE], nesting_of(request) + 1)


def is_linked(request: Request) -> bool:
    """False for a seed, and for a seed's frames."""
    return bool(request.parent and (request.hops or not nesting_of(request)))
