"""Advances the search for an item's picture: from stored scores, from the cache, or by asking the frontier."""

import asyncio
import logging
import time
from contextlib import AbstractAsyncContextManager, AsyncExitStack, closing
from hashlib import blake2b
from pathlib import Path

import msgspec

from ...infra.store.picture_scores import Scores
from ...schemas.bodies import unpack
from ...schemas.errors import InputError, MessageError, ServiceError
from ...schemas.messages import Copy, Outcome, Result, Submission
from ...schemas.products import IMAGE, Item
from ...schemas.settings import Settings
from ...streams.io.lookup import Copies
from .image_search import AWAITED, FRESH_FOR, ImageSearch
from .picture_classifier import Head
from .picture_workers import PictureWorkers

_TRY_AGAIN = 600.0

log = logging.getLogger(__name__)


def scores_for(head: Head, folder: Path | None) -> Scores:
    return Scores(folder, blake2b(msgspec.json.encode(head), digest_size=16).digest(), FRESH_FOR)


class Pictures(AbstractAsyncContextManager["Pictures"]):
    """Loads the model when the first item with a picture comes."""

    def __init__(self, settings: Settings, head: Head, folder: Path | None) -> None:
        self._settings = settings
        self._head = head
        self._stack = AsyncExitStack()
        self._copies = self._stack.enter_context(Copies(settings))
        self._scores = self._stack.enter_context(closing(scores_for(head, folder)))
        self._workers: PictureWorkers | None = None
        self._opening = asyncio.Lock()
        self._why_no_model, self._tried_at = "", -_TRY_AGAIN

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def _has_model(self) -> bool:
        async with self._opening:
            if self._workers is None and time.monotonic() > self._tried_at + _TRY_AGAIN:
                self._tried_at = time.monotonic()
                try:
                    self._workers = await self._stack.enter_async_context(PictureWorkers(self._settings))
                except ServiceError as error:
                    if self._why_no_model != str(error):
                        log.warning("Items go on with their first picture: %s", error)
                    self._why_no_model = str(error)
        return self._workers is not None

    async def begin(self, item: Item) -> ImageSearch | None:
        """Sets the item's picture if that takes no fetch. Otherwise gives the search, and marks the item."""
        search = ImageSearch.of(item, self._settings.judge.images)
        if not search.left or not await self._has_model():
            item.image = next(iter(item.images), "")
            item.faults = item.faults | ({IMAGE: self._why_no_model} if search.left else {})
            return None
        if (search := self._with_known_scores(search)).left:
            item.faults = item.faults | {IMAGE: AWAITED}
            return search
        search.settle(item)
        return None

    async def take_reply(self, outcome: Outcome) -> ImageSearch | Submission | None:
        """The search after this reply, or a request to repeat. None if another reply is still to come."""
        search = ImageSearch.from_reply(outcome.reply)
        if not search.left or outcome.outcome in (Result.WAITING, Result.REDIRECTED):
            return None
        if (score := self._scores.get(search.left[0], time.time())) is not None:
            return self._with_known_scores(search.after(score))
        onward = search.detour()
        if outcome.copy and (seen := await self.look(search, outcome.copy)):
            return self._with_known_scores(seen)
        if onward and outcome.copy:  # it has left the cache
            return onward.request(outcome.url, force=True)
        if onward and outcome.final_url != outcome.url:  # the picture is known to redirect
            return onward.request(outcome.final_url)
        return self._with_known_scores(search.after(None, outcome.detail or outcome.reason))

    async def look(self, search: ImageSearch, copy: Copy) -> ImageSearch | None:
        """None if the copy has gone."""
        if (fetched := await asyncio.to_thread(self._copies.read, copy)) is None:
            return None
        if not await self._has_model() or self._workers is None:
            return search.after(None, self._why_no_model)
        try:
            score = self._head.alone(await self._workers.features(unpack(fetched.body)))
        except (InputError, MessageError) as error:
            return search.after(None, str(error))
        self._scores.put(search.left[0], score, time.time())
        return search.after(score)

    def _with_known_scores(self, search: ImageSearch) -> ImageSearch:
        while search.left and (score := self._scores.get(search.left[0], time.time())) is not None:
            search = search.after(score)
        return search
