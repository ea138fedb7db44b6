"""Reads the stored responses' links again, with today's spider and settings."""

from collections import Counter
from collections.abc import Iterator

from ...schemas.messages import Fetched, Request, Revisit
from ...schemas.urls import host_of
from ...streams.admin.topics import Topic
from ...streams.io.codecs import decode, encode
from ...streams.io.lookup import Copies
from ...streams.runner.stage import Message
from ..admission.admit import read_message
from ..replay.context import Findings, ReplayContext
from ..replay.new_urls import NewUrls
from .spider import VERSION, Found, Spider, revisited, send


class SpiderReplay:
    def __init__(self, context: ReplayContext) -> None:
        self._context = context
        self._spider = context.enter(Spider(context.settings))
        self._copies = context.stack.enter_context(Copies(context.settings))
        self._new_urls = NewUrls(context, f"spider-{VERSION}")
        self.version = f"{self._new_urls.version}+graph-{context.settings.spider.graph}"

    def _responses(self, messages: list[Message]) -> Iterator[Fetched]:
        for message in messages:
            is_fetch = message.topic is Topic.FETCHED
            each = decode(Fetched, message.value) if is_fetch else decode(Revisit, message.value)
            if not self._context.selects(host_of(each.request.url)):
                continue
            if isinstance(each, Fetched):
                yield each
            elif copy := self._copies.read(each.copy):
                yield revisited(copy, each)

    def _read(self, messages: list[Message]) -> tuple[list[Found], list[Request]]:
        responses = [each for each in self._responses(messages) if self._spider.has_work(each)]
        found = self._context.gather(self._spider.read(each, replayed=True) for each in responses)
        lines = (encode(link) for each in found for link in each.submissions)
        requests = [each for line in lines for each in read_message(line, "", 0) if isinstance(each, Request)]
        return found, requests

    def replay(self, messages: list[Message]) -> Counter[str]:
        found, requests = self._read(messages)
        graph = Found(links=[links for each in found for links in each.links])
        self._context.deliver(lambda parcel: send(parcel, self._context.settings, graph))
        return self._new_urls.admit(requests) + Counter(responses=len(found))

    def compare(self, messages: list[Message]) -> Findings:
        found, requests = self._read(messages)
        findings = self._new_urls.compare(requests)
        findings.counts.update(selected=len(found), responses=len(found))
        return findings
