"""Judges the candidates again, with today's dictionary, model and head, and the pictures that are cached."""

from collections import Counter
from contextlib import suppress

from msgspec.structs import replace

from ...infra.store.copies import NotCached, locate
from ...schemas.messages import Copy
from ...schemas.products import IMAGE, Candidate, Item
from ...streams.codecs import decode
from ...streams.stage import Message
from ...streams.topics import Topic
from ..judge.labelling import Labeller
from ..judge.pictures import Pictures
from . import forgotten
from .parse import differences
from .workshop import Findings, Workshop


class JudgeReplay:
    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        self._labeller = Labeller(workshop.settings.judge)
        self._pictures = workshop.enter(Pictures(workshop.settings, self._labeller.head, None))
        self.version = self._labeller.version

    def _items(self, messages: list[Message]) -> list[Item]:
        candidates = [decode(Candidate, message.value) for message in messages]
        chosen = (replace(each, replayed=True) for each in candidates if self._workshop.selects(each.site))
        items = [self._labeller.item_of(each) for each in chosen]
        self._workshop.gather(self._choose_picture(item) for item in items if not item.answers)
        return items

    async def _choose_picture(self, item: Item) -> None:
        if (quest := await self._pictures.begin(item)) is None:
            return
        while quest.left:
            copy = self._copy_of(quest.left[0])
            quest = (copy and await self._pictures.look(quest, copy)) or quest.after(None)
        if quest.best:
            quest.settle(item)
            del item.faults[IMAGE]
        else:
            quest.unasked(item)

    def _copy_of(self, url: str) -> Copy | None:
        with suppress(NotCached):
            return self._workshop.ask(lambda store: locate(store, self._workshop.settings, url)).copy
        return None

    def replay(self, messages: list[Message]) -> Counter[str]:
        items = self._items(messages)
        forgotten.check_items(self._workshop, items, judge=self.version)

        async def deliver() -> None:
            parcel = self._workshop.outbox.parcel()
            for item in items:
                parcel.send(Topic.ITEMS, item.site, item)
            await parcel.delivered()

        self._workshop.gather([deliver()])
        return Counter(products=len(items))

    def compare(self, messages: list[Message]) -> Findings:
        return differences(self._workshop, list(self._items(messages)), ("category", "brand", "image"))


make = JudgeReplay
