"""What one process remembers of the hosts that it has asked, whichever settings each call had."""

import asyncio
import random
import secrets
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache

from ...agents.fetch.politeness import pacing
from ...agents.fetch.visit.disposition import is_strained
from ...infra.http.response import Response
from ...schemas.settings import Politeness
from ...schemas.state.frontier import RobotsRecord

_MOST_HOSTS = 20_000


class Refused(Exception):
    """A URL is not requested, for a reason that an outcome would give."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail


class RobotsTrouble(NamedTuple):
    detail: str
    times: int  # in a row
    until: float


@dataclass
class Host:
    turn: asyncio.Lock = field(
        default_factory=asyncio.Lock
    )  # held from before the wait to the response's end
    robots_turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    robots: dict[Hashable, RobotsRecord] = field(default_factory=dict)
    robots_trouble: dict[str, RobotsTrouble] = field(default_factory=dict)  # by origin
    crawl_delays: dict[str, float] = field(default_factory=dict)  # by origin; the longest holds for all
    delay: float | None = None
    last_end: float = 0.0
    retry_at: float = 0.0

    async def wait(self, politeness: Politeness, ruled_delay: float) -> None:
        """Raises Refused if the server asks for a wait that is longer than `politeness.max_delay`."""
        if self.delay is None:
            return
        crawl_delay = max(self.crawl_delays.values(), default=0.0)
        asked, why = max(
            (self.retry_at, "Retry-After"), (self.last_end + crawl_delay, f"Crawl-delay: {crawl_delay:g}")
        )
        usual = pacing.jittered(max(self.delay, politeness.delay), random.random(), politeness)
        own, now = self.last_end + max(usual, ruled_delay), time.time()
        if asked > max(own, now + politeness.max_delay):
            detail = f"the server asks for a wait of {asked - now:,.0f} s ({why})"
            raise Refused("host_wait", f"{detail}: try again later, or raise politeness.max_delay to wait")
        await asyncio.sleep(max(own, asked) - now)

    def answered(self, response: Response, start: float, politeness: Politeness) -> None:
        now = self.last_end = time.time()
        self.delay = pacing.next_delay(
            pacing.first_delay(politeness) if self.delay is None else self.delay,
            now - start,
            politeness,
            error=response.failure is not None or not 0 < response.status < 400,
            strained=is_strained(response),
        )
        if response.status in pacing.RETRY_AFTER_STATUSES:
            self.retry_at = now + pacing.retry_after(
                response.header("retry-after"), response.header("date"), now
            )


class Hosts:
    """Use it from one event loop."""

    def __init__(self) -> None:
        self._hosts: LRUCache[str, Host] = LRUCache(_MOST_HOSTS)
        self._slots: WeakValueDictionary[tuple[str, str, int], asyncio.Semaphore] = WeakValueDictionary()
        self.spent: Counter[tuple[str, str, int]] = Counter()  # pages by capping rule, site and day
        # For the cookies of logins, which a crawl keeps in its data folder. The first cookie creates it.
        self.session_folder = Path(tempfile.gettempdir(), f"tidecrawl-{secrets.token_hex(16)}")

    def named(self, name: str) -> Host:
        if name not in self._hosts:
            self._hosts[name] = Host()
        return self._hosts[name]

    def slots(self, kind: str, name: str, most: int) -> asyncio.Semaphore:
        """Caps the requests in flight to one domain or one address."""
        return self._slots.setdefault((kind, name, most), asyncio.Semaphore(most))

    def close(self) -> None:
        shutil.rmtree(self.session_folder, ignore_errors=True)
