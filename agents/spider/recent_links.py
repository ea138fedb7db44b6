"""The links that were delivered lately, so that a site's menu does not travel once for each of its pages.

It only saves work: the frontier decides what is a duplicate, and forgetting loses nothing.
"""

from hashlib import blake2b
from typing import NamedTuple

from cachetools import TTLCache

from ...schemas.messages import Submission

_MOST = 200_000
_LIFE = 60.0  # seconds; short, since a rule or a failure may make a URL worth asking for again


class _Sent(NamedTuple):
    depth: int
    until: float
    page: str


class RecentLinks:
    def __init__(self, ttl: float) -> None:
        self.ttl = ttl
        self.sent: TTLCache[bytes, _Sent] = TTLCache(_MOST, _LIFE)

    def draft(self, now: float) -> "Draft":
        return Draft(self, now)


class Draft:
    """One batch's links. They count as sent only once `keep` says that they were delivered."""

    def __init__(self, recent: RecentLinks, now: float) -> None:
        self._recent = recent
        self._now = now
        self._new: dict[bytes, _Sent] = {}

    def unsent(self, page: str, links: list[Submission]) -> list[Submission]:
        return [link for link in links if self._is_new(page, link)]

    def _is_new(self, page: str, link: Submission) -> bool:
        if (lineage := link.tidecrawl) is None:
            return True
        asked = (link.url, link.job, link.priority, link.ttl, link.recrawl, lineage.login, lineage.next_page)
        how = (lineage.purpose.value, lineage.scope, lineage.walk, lineage.since, lineage.replayed)
        key = blake2b(repr((asked, how)).encode(errors="replace"), digest_size=16).digest()
        known = self._new.get(key) or self._recent.sent.get(key)
        if known and known.page != page and known.depth >= link.depth and known.until > self._now:
            return False
        life = min(_LIFE, self._recent.ttl if link.ttl is None else link.ttl)
        self._new[key] = _Sent(link.depth, self._now + life, page)
        return True

    def keep(self) -> None:
        self._recent.sent.update(self._new)
