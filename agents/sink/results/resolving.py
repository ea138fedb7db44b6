"""Stores and publishes the results that a batch completes."""

from dataclasses import dataclass

from ....schemas.settings import Settings
from ....streams.io.outbox import Outbox
from ..asking import Ask
from ..batch import Batch


@dataclass
class Results:
    _settings: Settings
    _outbox: Outbox
    _ask: Ask

    async def take(self, batch: Batch) -> None:
        """For a batch that has been stored."""

    async def run(self, ask: Ask) -> None:
        """Work beside the handler."""
