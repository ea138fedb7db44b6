"""Reads the stored responses' products again, with today's parsers and functions."""

from collections import Counter
from hashlib import blake2b

from msgspec.structs import replace

from ...infra.store.tables import products
from ...schemas.messages import Fetched
from ...schemas.products import Candidate, Product
from ...schemas.urls import host_of
from ...streams.io.codecs import decode
from ...streams.io.control import Control
from ...streams.runner.stage import Message
from ..judge.labelling import Labeller
from ..replay import missing_settings
from ..replay.context import Difference, Findings, ReplayContext
from ..sink.item_keys import ItemKeys
from .reader import Found, Reader, question_of, send


class ParseReplay:
    def __init__(self, context: ReplayContext) -> None:
        self._context = context
        parsers = Control(context.settings).load().parsers
        self._reader = context.enter(Reader(context.settings, parsers))
        self._judge = Labeller(context.settings.judge).version  # its candidates are judged again too
        chosen = sorted((site, each.version) for site, each in parsers.items() if self._touches(site))
        self.version = (
            f"{self._reader.version}+parsers-{blake2b(repr(chosen).encode(), digest_size=4).hexdigest()}"
        )

    def _touches(self, site: str) -> bool:
        return self._context.selects(site) or self._context.site.endswith(f".{site}")

    def _read(self, messages: list[Message]) -> list[list[Candidate]]:
        """What functions ask for is not requested. Answers that were stored are among the responses."""
        responses = [decode(Fetched, message.value) for message in messages]
        chosen = [
            each
            for each in responses
            if self._context.selects(host_of((question_of(each) or each.request).url))
        ]
        found = self._context.gather(map(self._reader.read, chosen))
        return [[replace(one, replayed=True) for one in each.candidates] for each in found]

    def replay(self, messages: list[Message]) -> Counter[str]:
        pages = self._read(messages)
        found = [one for each in pages for one in each]
        missing_settings.check_items(self._context, found, reader=self._reader.version, judge=self._judge)

        async def deliver() -> None:
            parcel = self._context.outbox.parcel()
            send(parcel, Found(found))
            await parcel.delivered()

        self._context.gather([deliver()])
        return Counter(responses=len(pages), products=sum(map(len, pages)))

    def compare(self, messages: list[Message]) -> Findings:
        pages = self._read(messages)
        findings = differences(
            self._context, [one for each in pages for one in each], Product.__struct_fields__
        )
        findings.counts["selected"] = len(pages)
        return findings


def differences(context: ReplayContext, found: list[Candidate], names: tuple[str, ...]) -> Findings:
    """Against the stored items. A blank changes nothing, since the last good value is kept."""
    readings = [each for each in found if not each.answers]
    found = context.ask(lambda store: ItemKeys(store, readings).found)
    stored = context.ask(lambda store: products.stored(store, found))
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
