"""Stores a batch, and publishes what it changed."""

from dataclasses import dataclass

from ....schemas.settings import Settings
from ....streams.io.outbox import Outbox
from ..asking import Ask
from ..batch import Batch


@dataclass
class ChangeFeed:
    _settings: Settings
    _outbox: Outbox
    _ask: Ask

    async def write(self, batch: Batch) -> None:
        await self._ask(lambda store: batch.write(store, self._settings))

    async def run(self, ask: Ask) -> None:
        """Work beside the handler."""
