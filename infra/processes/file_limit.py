"""The usual soft limit on open files, 1,024, is too low for 1,000 requests at once."""

import resource
from contextlib import suppress


def raise_file_limit(*wanted: int) -> int:
    """Returns how many it got. Each number is tried in turn, since macOS refuses some under its hard limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for number in wanted:
        limit = number if hard == resource.RLIM_INFINITY else min(number, hard)
        if soft == resource.RLIM_INFINITY or soft >= limit:
            return limit
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
            return limit
    return soft
