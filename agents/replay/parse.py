"""Reads the stored responses' products again, with today's parsers and functions."""

from collections import Counter
from hashlib import blake2b

from msgspec.structs import replace

from ...infra.store import products
from ...schemas.messages import Fetched
from ...schemas.products import Candidate, Product
from ...schemas.urls import host_of
from ...streams.codecs import decode
from ...streams.control import Control
from ...streams.stage import Message
from ..judge.labelling import Labeller
from ..parse.reader import Found, Reader, question_of, send
from ..sink.item_keys import ItemKeys
from . import forgotten
from .workshop import Difference, Findings, Workshop


class ParseReplay:
    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        parsers = Control(workshop.settings).load().parsers
        self._reader = workshop.enter(Reader(workshop.settings, parsers))
        self._judge = Labeller(workshop.settings.judge).version  # its candidates are judged again too
        chosen = sorted((site, each.version) for site, each in parsers.items() if self._touches(site))
        self.version = (
            f"{self._reader.version}+parsers-{blake2b(repr(chosen).encode(), digest_size=4).hexdigest()}"
        )

    def _touches(self, site: str) -> bool:
        return self._workshop.selects(site) or self._workshop.site.endswith(f".{site}")

    def _read(self, messages: list[Message]) -> list[list[Candidate]]:
        """What functions ask for is not requested. Answers that were stored are among the responses."""
        responses = [decode(Fetched, message.value) for message in messages]
        chosen = [
            each
            for each in responses
            if self._workshop.selects(host_of((question_of(each) or each.request).url))
        ]
        found = self._workshop.gather(map(self._reader.read, chosen))
        return [[replace(one, replayed=True) for one in each.candidates] for each in found]

    def replay(self, messages: list[Message]) -> Counter[str]:
        pages = self._read(messages)
        found = [one for each in pages for one in each]
        forgotten.check_items(self._workshop, found, reader=self._reader.version, judge=self._judge)

        async def deliver() -> None:
            parcel = self._workshop.outbox.parcel()
            send(parcel, Found(found))
            await parcel.delivered()

        self._workshop.gather([deliver()])
        return Counter(responses=len(pages), products=sum(map(len, pages)))

    def compare(self, messages: list[Message]) -> Findings:
        pages = self._read(messages)
        findings = differences(
            self._workshop, [one for each in pages for one in each], Product.__struct_fields__
        )
        findings.counts["selected"] = len(pages)
        return findings


def differences(workshop: Workshop, found: list[Candidate], names: tuple[str, ...]) -> Findings:
    """Against the stored items. A blank changes nothing, since the last good value is kept."""
    readings = [each for each in found if not each.answers]
    found = workshop.ask(lambda store: ItemKeys(store, readings).found)
    stored = workshop.ask(lambda store: products.stored(store, found))
    findings = Findings(Counter(selected=len(found)), [])
    for new in found:
        old = stored.get((new.site, new.key))
        if old and old.fetched_at > new.fetched_at:
            findings.counts["superseded"] += 1
            continue
        pairs = ((name, getattr(old, name, None), getattr(new, name)) for name in names if old)
        lines = [
            f"{name}: {str(was)[:60]} -> {str(now)[:60]}" for name, was, now in pairs if now and was != now
        ]
        findings.counts["new" if not old else "changed" if lines else "same"] += 1
        if lines or not old:
            findings.differences.append(Difference(new.url, lines or [f"a new item: {new.name[:60]!r}"]))
    return findings


make = ParseReplay
