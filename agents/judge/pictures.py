"""Carries searches for pictures on: from what it remembers, from the cache, or by asking the frontier."""

import asyncio
import logging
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
from ...streams.io.copies import Copies
from .image_search import AWAITED, ImageSearch
from .picture_classifier import Head
from .picture_workers import PictureWorkers
from .scores import Scores

_TRY_AGAIN = 600.0

log = logging.getLogger(__name__)


class Pictures:
    """Loads the model when the first item with a picture comes."""

    def __init__(self, settings: Settings, head: Head, folder: Path | None) -> None:
        self._settings = settings
        self._head = head
        salt = blake2b(msgspec.json.encode(head), digest_size=16).digest()
        self._stack = AsyncExitStack()
        self._copies = self._stack.enter_context(Copies(settings))
        self._scores = self._stack.enter_context(closing(Scores(folder, salt)))
        self._eye: PictureWorkers | None = None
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
                    self._eye = await self._stack.enter_async_context(PictureWorkers(self._settings))
                except ServiceError as error:
                    if self._lack != str(error):
                        log.warning("Items go on with their first picture: %s", error)
                    self._lack = str(error)
        return self._eye is not None

    async def begin(self, item: Item) -> ImageSearch | None:
        """Sets the item's picture if that takes no fetch. Otherwise gives the search, and marks the item."""
        quest = ImageSearch.of(item, self._settings.judge.images)
        if not quest.left or not await self._can_see():
            item.image = next(iter(item.images), "")
            item.faults = item.faults | ({IMAGE: self._lack} if quest.left else {})
            return None
        if (quest := self._recall(quest)).left:
            item.faults = item.faults | {IMAGE: AWAITED}
            return quest
        quest.settle(item)
        return None

    async def hear(self, outcome: Outcome) -> ImageSearch | Submission | None:
        """The search after this reply, or a request to repeat. None if another reply is still to come."""
        quest = ImageSearch.from_reply(outcome.reply)
        if not quest.left or outcome.outcome in (Result.WAITING, Result.REDIRECTED):
            return None
        if (score := self._scores.get(quest.left[0], time.time())) is not None:
            return self._recall(quest.after(score))
        onward = quest.detour()
        if outcome.copy and (seen := await self.look(quest, outcome.copy)):
            return self._recall(seen)
        if onward and outcome.copy:  # it has left the cache
            return onward.request(outcome.url, force=True)
        if onward and outcome.final_url != outcome.url:  # it was seen to redirect
            return onward.request(outcome.final_url)
        return self._recall(quest.after(None, outcome.detail or outcome.reason))

    async def look(self, quest: ImageSearch, copy: Copy) -> ImageSearch | None:
        """None if the copy has gone."""
        if (fetched := await asyncio.to_thread(self._copies.read, copy)) is None:
            return None
        if not await self._can_see() or self._eye is None:
            return quest.after(None, self._lack)
        try:
            score = self._head.alone(await self._eye.features(unpack(fetched.body)))
        except (InputError, MessageError) as error:
            return quest.after(None, str(error))
        self._scores.put(quest.left[0], score, time.time())
        return quest.after(score)

    def _recall(self, quest: ImageSearch) -> ImageSearch:
        while quest.left and (score := self._scores.get(quest.left[0], time.time())) is not None:
            quest = quest.after(score)
        return quest
