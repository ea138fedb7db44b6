"""Which response headers are kept with a stored response."""

import re
from functools import lru_cache

# A part of the name is enough, so that X-CSRF-Token and an archive's X-Archive-Orig-Set-Cookie match too.
_SECRET = re.compile(
    r"cookie|authorization|authentication-info|token|secret|session|password|api-?key|[cx]srf|jwt",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def _is_secret(name: str) -> bool:
    return _SECRET.search(name) is not None


def without_secrets(headers: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Leaves out the headers with which a reader could take over the crawler's session."""
    return [header for header in headers if not _is_secret(header[0])]
