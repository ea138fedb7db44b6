"""Puts what was submitted through today's gate and rules."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ...schemas.messages import Request
from ...schemas.urls import host_of
from ...streams.runner.stage import Message
from ..admission.admit import read_message
from ..replay.context import Findings, ReplayContext
from ..replay.new_urls import NewUrls

# Raise it when the same line would give a different request.
_VERSION = 1
_LINES_AT_ONCE = 5000


class GateReplay:
    def __init__(self, context: ReplayContext) -> None:
        self._context = context
        self._new_urls = NewUrls(context, f"gate-{_VERSION}")
        self.version = self._new_urls.version

    def _requests(self, messages: list[Message]) -> Iterator[list[Request]]:
        lines = (line for each in messages for line in read_message(each.value, each.place, each.at))
        requests = (
            line for line in lines if isinstance(line, Request) and self._context.selects(host_of(line.url))
        )
        while chunk := list(islice(requests, _LINES_AT_ONCE)):
            yield chunk

    def replay(self, messages: list[Message]) -> Counter[str]:
        return sum(map(self._new_urls.admit, self._requests(messages)), Counter())

    def compare(self, messages: list[Message]) -> Findings:
        findings = Findings(Counter(), [])
        for chunk in self._requests(messages):
            counts, differences = self._new_urls.compare(chunk)
            findings.counts.update(counts, selected=len(chunk))
            findings.differences.extend(differences)
        return findings
