"""Carries searches for pictures on: from what it remembers, from the cache, or by asking the frontier."""

import asyncio
import logging
import sqlite3
import time
from contextlib import AsyncExitStack, closing
from hashlib import blake2b
from pathlib import Path
from typing import Self

import msgspec

from ...schemas.bodies import unpack
from ...schemas.errors import InputError, MessageError, ServiceError
from ...schemas.messages import Copy, Outcome, Result, Submission
from ...schemas.products import IMAGE, Item
from ...schemas.settings import Settings
from ...streams.copies import Copies
from .eye import Eye
from .head import Head
from .quests import AWAITED, Quest

_TRY_AGAIN = 600.0
_REMEMBERED = 5_000_000

log = logging.getLogger(__name__)


class Pictures:
    """Loads the model when the first item with a picture comes. Its memory of scores only saves work."""

    def __init__(self, settings: Settings, head: Head, folder: Path | None) -> None:
        self._settings = settings
        self._head = head
        self._salt = blake2b(msgspec.json.encode(head), digest_size=16).digest()
        self._stack = AsyncExitStack()
        self._copies = self._stack.enter_context(Copies(settings))
        self._scores = self._stack.enter_context(closing(_memory(folder)))
        self._eye: Eye | None = None
        self._opening = asyncio.Lock()
        self._lack, self._tried_at = "", -_TRY_AGAIN

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def _can_see(self) -> bool:
        async with self._opening:
            if self._eye is None and time.monotonic() > self._tried_at + _TRY_AGAIN:
                self._tried_at = time.monotonic()
                try:
                    self._eye = await self._stack.enter_async_context(Eye(self._settings))
                except ServiceError as error:
                    if self._lack != str(error):
                        log.warning("Items go on with their first picture: %s", error)
                    self._lack = str(error)
        return self._eye is not None

    async def begin(self, item: Item) -> Quest | None:
        """Sets the item's picture if that takes no fetch. Otherwise gives the search, and marks the item."""
        quest = Quest.of(item, self._settings.judge.images)
        if not quest.left or not await self._can_see():
            item.image = next(iter(item.images), "")
            item.faults = item.faults | ({IMAGE: self._lack} if quest.left else {})
            return None
        if (quest := self._recall(quest)).left:
            item.faults = item.faults | {IMAGE: AWAITED}
            return quest
        quest.settle(item)
        return None

    async def hear(self, outcome: Outcome) -> Quest | Submission | None:
        """The search after this reply, or a request to repeat. None if another reply is still to come."""
        quest = Quest.from_reply(outcome.reply)
        if not quest.left or outcome.outcome in (Result.WAITING, Result.REDIRECTED):
            return None
        if (score := self._remembered(quest.left[0])) is not None:
            return self._recall(quest.after(score))
        onward = quest.detour()
        if outcome.copy and (seen := await self.look(quest, outcome.copy)):
            return self._recall(seen)
        if onward and outcome.copy:  # it has left the cache
            return onward.request(outcome.url, force=True)
        if onward and outcome.final_url != outcome.url:  # it was seen to redirect
            return onward.request(outcome.final_url)
        return self._recall(quest.after(None, outcome.detail or outcome.reason))

    async def look(self, quest: Quest, copy: Copy) -> Quest | None:
        """None if the copy has gone."""
        if (fetched := await asyncio.to_thread(self._copies.read, copy)) is None:
            return None
        if not await self._can_see() or self._eye is None:
            return quest.after(None, self._lack)
        try:
            score = self._head.alone(await self._eye.features(unpack(fetched.body)))
        except (InputError, MessageError) as error:
            return quest.after(None, str(error))
        row = self._scores.execute(
            "INSERT OR REPLACE INTO scores VALUES (?, ?)", (self._key(quest.left[0]), score)
        )
        self._scores.execute("DELETE FROM scores WHERE rowid < ?", [(row.lastrowid or 0) - _REMEMBERED])
        return quest.after(score)

    def _key(self, url: str) -> bytes:
        return blake2b(url.encode(), digest_size=16, key=self._salt).digest()

    def _remembered(self, url: str) -> float | None:
        row = self._scores.execute("SELECT score FROM scores WHERE key = ?", [self._key(url)]).fetchone()
        return float(row[0]) if row else None

    def _recall(self, quest: Quest) -> Quest:
        while quest.left and (score := self._remembered(quest.left[0])) is not None:
            quest = quest.after(score)
        return quest


def _memory(folder: Path | None) -> sqlite3.Connection:
    path = folder / "scores.sqlite" if folder else None
    try:
        scores = sqlite3.connect(path or ":memory:", isolation_level=None)
        scores.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; "
            "CREATE TABLE IF NOT EXISTS scores (key BLOB UNIQUE, score REAL)"
        )
    except sqlite3.Error as error:
        log.warning("%s cannot be used, so pictures may be judged twice: %s", path, error)
        return _memory(None)
    return scores
