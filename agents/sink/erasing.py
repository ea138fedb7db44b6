"""Keeps what was erased out of ClickHouse."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ...schemas.settings import Settings
from ...streams.io.control import Control
from .asking import Ask
from .batch import Batch
from .changes.feed import ChangeFeed


@dataclass
class Eraser:
    _settings: Settings
    _control: Control
    _feed: ChangeFeed
    _ask: Ask

    @asynccontextmanager
    async def screening(self, batch: Batch) -> AsyncIterator[Batch]:
        yield batch

    async def run(self, ask: Ask) -> None:
        """Work beside the handler."""
