"""The links that were delivered lately, so that a site's menu does not travel once for each of its pages.

It only saves work: the frontier decides what is a duplicate, and forgetting loses nothing.
"""

from collections import OrderedDict
from hashlib import blake2b
from typing import NamedTuple

from ...schemas.messages import Submission

_MOST = 200_000
_LIFE = 60.0  # seconds; short, since a rule or a failure may make a URL worth asking for again


class _Sent(NamedTuple):
    depth: int
    until: float
    page: str


class Memory:
    def __init__(self, ttl: float) -> None:
        self.ttl = ttl
        self.sent: OrderedDict[bytes, _Sent] = OrderedDict()

    def draft(self, now: float) -> "Draft":
        return Draft(self, now)


class Draft:
    """One batch's links. They count as sent only once `keep` says that they were delivered."""

    def __init__(self, memory: Memory, now: float) -> None:
        self._memory = memory
        self._now = now
        self._new: dict[bytes, _Sent] = {}

    def unsent(self, page: str, links: list[Submission]) -> list[Submission]:
        return [link for link in links if self._is_new(page, link)]

    def _is_new(self, page: str, link: Submission) -> bool:
        if (lineage := link.tidecrawl) is None:
            return True
        asked = (link.url, link.priority, link.ttl, link.recrawl, lineage.login, lineage.next_page)
        how = (lineage.purpose.value, lineage.scope, lineage.walk, lineage.since, lineage.replayed)
        key = blake2b(repr((asked, how)).encode(errors="replace"), digest_size=16).digest()
        known = self._new.get(key) or self._memory.sent.get(key)
        if known and known.page != page and known.depth >= link.depth and known.until > self._now:
            return False
        life = min(_LIFE, self._memory.ttl if link.ttl is None else link.ttl)
        self._new[key] = _Sent(link.depth, self._now + life, page)
        return True

    def keep(self) -> None:
        sent = self._memory.sent
        for key, value in self._new.items():
            sent[key] = value
            sent.move_to_end(key)
        while sent and (len(sent) > _MOST or next(iter(sent.values())).until <= self._now):
            sent.popitem(last=False)
