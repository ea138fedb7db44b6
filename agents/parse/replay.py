"""Reads the stored responses' products again, with today's parsers and functions."""

from collections import Counter
from hashlib import blake2b

from msgspec.structs import replace

from ...schemas.messages import Fetched
from ...schemas.products import Candidate, Product
from ...schemas.urls import host_of
from ...streams.io.codecs import decode
from ...streams.io.control import Control
from ...streams.runner.stage import Message
from ..replay.comparing import check_items, differences
from ..replay.context import Findings, ReplayContext
from ..replay.versions import judge_files
from .reader import Found, Reader, question_in, send


class ParseReplay:
    def __init__(self, context: ReplayContext) -> None:
        self._context = context
        parsers = Control(context.settings).load().parsers
        self._reader = context.enter(Reader(context.settings, parsers))
        self._judge = judge_files(context.settings.judge)  # its candidates are judged again too
        chosen = sorted((site, each.version) for site, each in parsers.items() if self._touches(site))
        digest = blake2b(repr(chosen).encode(), digest_size=4).hexdigest()
        self.version = f"{self._reader.version}+parsers-{digest}"

    def _touches(self, site: str) -> bool:
        return self._context.selects(site) or self._context.site.endswith(f".{site}")

    def _read(self, messages: list[Message]) -> list[list[Candidate]]:
        """What functions ask for is not requested. Answers that were stored are among the responses."""
        responses = [decode(Fetched, message.value) for message in messages]
        chosen = [
            each
            for each in responses
            if self._context.selects(host_of((question_in(each.request) or each.request).url))
        ]
        found = self._context.gather(map(self._reader.read, chosen))
        return [[replace(one, replayed=True) for one in each.candidates] for each in found]

    def replay(self, messages: list[Message]) -> Counter[str]:
        pages = self._read(messages)
        found = [one for each in pages for one in each]
        check_items(self._context, found, reader=self._reader.version, judge=self._judge)
        self._context.deliver(lambda parcel: send(parcel, Found(found)))
        return Counter(responses=len(pages), products=sum(map(len, pages)))

    def compare(self, messages: list[Message]) -> Findings:
        pages = self._read(messages)
        found = [one for each in pages for one in each]
        findings = differences(self._context, found, Product.__struct_fields__)
        findings.counts["selected"] = len(pages)
        return findings
