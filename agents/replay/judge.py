"""Judges the candidates again."""

from collections import Counter

from msgspec.structs import replace

from ...schemas.products import Candidate, Item
from ...streams.codecs import decode
from ...streams.stage import Message
from ...streams.topics import Topic
from ..judge.judging import VERSION, judge
from .parse import differences
from .workshop import Findings, Workshop


class JudgeReplay:
    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        self.version = VERSION

    def _items(self, messages: list[Message]) -> list[Item]:
        candidates = (decode(Candidate, message.value) for message in messages)
        return [
            judge(replace(each, replayed=True)) for each in candidates if self._workshop.selects(each.site)
        ]

    def replay(self, messages: list[Message]) -> Counter[str]:
        items = self._items(messages)

        async def deliver() -> None:
            parcel = self._workshop.outbox.parcel()
            for item in items:
                parcel.send(Topic.ITEMS, item.site, item)
            await parcel.delivered()

        self._workshop.gather([deliver()])
        return Counter(products=len(items))

    def compare(self, messages: list[Message]) -> Findings:
        return differences(self._workshop, list(self._items(messages)), ("category", "image"))


make = JudgeReplay
