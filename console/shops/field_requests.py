"""Keeps the URLs that a shop's functions asked for on the shop's own refresh interval.

Crawling the shop again sets the interval only of pages that links lead to. No link leads to these URLs, so they
are looked up in the frontier's state log.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from ...agents.parse.reader import question_in
from ...schemas.messages import Purpose, Submission
from ...schemas.policy.resubmission import onward
from ...schemas.settings import Settings
from ...schemas.state.frontier import URL, UrlRecord, decode_record
from ...schemas.urls import host_of, site_of
from ...streams.admin.topics import Topic
from ...streams.io.follow import read_to_end

_PURPOSE = Purpose.API.value.encode()


def with_interval(settings: Settings, site: str, interval: float) -> Iterator[Submission]:
    """The submissions that give each such URL this recrawl interval. 0 ends its recrawls."""
    for record in _candidates(settings):
        request = record.schedule.request if record.schedule else record.request
        question = question_in(request)
        # Only a shop's walk is steady. Other recrawls were asked for by a user, and are left alone.
        if question and request.walk and request.walk.steady and site_of(host_of(question.url)) == site:
            yield replace(onward(request, request.url), recrawl=interval, force=False, refresh=False)


def _candidates(settings: Settings) -> Iterator[UrlRecord]:
    """Records are filtered as bytes, since decoding millions of them would take minutes."""
    for partition in range(settings.kafka.partitions):
        newest: dict[bytes, bytes] = {}
        for _, key, value in read_to_end(settings, Topic.FRONTIER_STATE, partition=partition):
            if value and key.startswith(URL) and _PURPOSE in value:
                newest[key] = value
            else:
                newest.pop(key, None)
        yield from (decode_record(UrlRecord, value) for value in newest.values())
