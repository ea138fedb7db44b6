"""Stores a batch, and publishes what it changed. infra/store/feeds/changes.py says why the order loses nothing."""

import asyncio
import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from ....infra.store.feeds import changes, changes_log
from ....infra.store.feeds.changes import Comparison
from ....infra.store.feeds.changes_log import Entry
from ....infra.store.feeds.changes_states import Key, Kind
from ....infra.store.store import AskStore
from ....infra.store.values import slices
from ....schemas.errors import MessageError, ServiceError
from ....schemas.output.changes import Change, key_of
from ....schemas.output.pages import Page
from ....schemas.settings import Settings
from ....streams.admin.topics import Topic
from ....streams.io.outbox import Outbox
from ..batch import Batch
from .messages import messages_for, shortened

_PAUSE = 5.0
_EXPIRY_PAUSE = 3600.0
_AT_ONCE = 1000  # messages held in memory

log = logging.getLogger(__name__)


@dataclass
class ChangeFeed:
    _settings: Settings
    _outbox: Outbox
    _ask: AskStore

    async def write(self, batch: Batch) -> None:
        for each in await self._ask(lambda store: batch.write_rows(store, self._settings)):
            await self._announce(each)

    async def run(self, ask: AskStore) -> None:
        """Work beside the handler: publishes what commands have recorded, and what retention has removed."""
        expire_at = 0.0
        while True:
            try:
                await self.send_recorded(ask)
                if time.monotonic() >= expire_at:
                    expire_at = time.monotonic() + _EXPIRY_PAUSE
                    await ask(lambda store: changes.expire(store, datetime.now(UTC)))
            except ServiceError as error:  # it is tried again, and the handler reports an outage
                log.debug("Recorded changes were not published this time: %s", error)
            await asyncio.sleep(_PAUSE)

    async def send_recorded(self, ask: AskStore) -> None:
        """Each as it stands now, since the handler may have published something newer."""
        while unsent := await ask(changes_log.next_unsent):
            told: dict[Entry, int] = {}
            while True:
                now = await ask(
                    partial(changes.up_to_date, kind=unsent.kind, entries=[*unsent.entries, *told])
                )
                if not (news := [entry for entry, digest in now.items() if told.get(entry) != digest]):
                    break
                await self._publish(ask, unsent.kind, news, {})
                told = now
            await ask(partial(changes_log.mark_sent, unsent=unsent))

    async def _announce(self, comparison: Comparison) -> None:
        while comparison.readings and (
            entries := await self._ask(partial(comparison.log_differences, from_sink=True))
        ):
            await self._publish(self._ask, comparison.kind, entries, comparison.pages_found())
            await self._ask(comparison.announce)

    async def _publish(
        self, ask: AskStore, kind: Kind, entries: Sequence[Entry], at_hand: Mapping[Key, Page]
    ) -> None:
        for some in slices(entries, _AT_ONCE):
            messages = await ask(partial(messages_for, kind=kind, entries=some, at_hand=at_hand))
            if not await self._fits(messages):
                await asyncio.gather(*map(self._send_shortened, messages))

    async def _send_shortened(self, change: Change) -> None:
        rest: Change | None = change
        while rest and not await self._fits([rest]):
            rest = shortened(rest)
        if rest is None:
            log.warning("A change is left off the topic, since its key is too long: %.200s", key_of(change))

    async def _fits(self, messages: list[Change]) -> bool:
        parcel = self._outbox.parcel()
        for each in messages:
            parcel.send(Topic.CHANGES, key_of(each), each)
        try:
            await parcel.delivered()
        except MessageError:
            return False
        return True
