"""Holds back the pages of hosts that need rendering, while the render stage is far behind.

Assets are never held, since the render stage waits for them. A hold also ends when its host has had no page
rendered for a while, so a stage that is stuck cannot keep a host waiting for ever.
"""

import asyncio
import logging
import time

from confluent_kafka.admin import AdminClient

from ....schemas.errors import ServiceError
from ....schemas.messages import MAX_PRIORITY, Purpose, Request
from ....schemas.settings import Settings
from ....streams.admin.offsets import Lag, Offsets
from .scheduler import Host

MAX_LAG = 300
RECENT = 600.0
REASON = "rendering is behind"
_CHECK_EVERY = 2.0

log = logging.getLogger(__name__)


class RenderLag:
    def __init__(self) -> None:
        self._is_behind = False
        self._rendered_at: dict[str, float] = {}  # by host

    def note_rendered(self, host: str, now: float) -> None:
        self._rendered_at[host] = now

    def note_lag(self, lag: Lag | None) -> None:
        """A stage that is not running holds nothing back, and nor does one whose lag is unknown."""
        self._is_behind = lag is not None and lag.workers > 0 and lag.behind > MAX_LAG

    def held_hosts(self, now: float) -> list[str]:
        return [name for name in self._rendered_at if self._holds(name, now)] if self._is_behind else []

    def _holds(self, name: str, now: float) -> bool:
        return self._is_behind and now < self._rendered_at.get(name, 0) + RECENT

    def wait_for(self, host: Host, request: Request, priority: int | None, now: float) -> float | None:
        """When to look at a held page again. `priority` is a rule's."""
        # A page of the highest priority can stand before assets in its queue, and would block them.
        can_wait = request.purpose is Purpose.PAGE and (request.priority or priority) != MAX_PRIORITY
        if not (can_wait and self._holds(host.name, now)):
            return None
        host.reason = REASON
        return now + _CHECK_EVERY

    async def watch(self, admin: AdminClient, settings: Settings) -> None:
        offsets = await asyncio.to_thread(Offsets, admin, settings)
        while True:
            await asyncio.sleep(_CHECK_EVERY)
            oldest, lag = time.time() - RECENT, None
            self._rendered_at = {name: at for name, at in self._rendered_at.items() if at > oldest}
            try:
                if self._rendered_at:
                    lag = (await asyncio.to_thread(offsets.lags, ["render"]))["render"]
            except ServiceError as error:
                log.info("%s", error)
            self.note_lag(lag)
