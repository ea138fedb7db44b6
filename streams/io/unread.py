"""What stands in `fetched` that a stage has yet to read, and how near retention is to deleting it."""

import math
import time
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from confluent_kafka.admin import AdminClient

from ...schemas.settings import Settings
from ..admin.offsets import Offsets
from ..admin.topics import READS, Topic, config_of
from .lookup import Lookup

_SAMPLES = 24
_SAMPLE_EVERY = 60.0


class Extent(NamedTuple):
    """Offsets in one partition."""

    start: int
    read: int  # the first that some stage has not read
    end: int


class Survey(NamedTuple):
    extents: dict[int, Extent]
    cap: float  # of one partition, in bytes
    mean_size: float = 0  # of the unread responses, by a sample
    ageing: str = ""  # the retention, by its setting, for half of which a response or a page has been unread
    slowest: str = "extract"


def is_awaited(stage: str, has_read: bool) -> bool:
    """Whether fetching waits for a stage. A crawl may leave out any of them for good, except extract."""
    return stage == "extract" or has_read


class UnreadResponses:
    """Blocks. It goes by the topic's own settings, which another command or an administrator may have chosen."""

    def __init__(self, admin: AdminClient, settings: Settings) -> None:
        self._admin = admin
        self._settings = settings
        self._mean_size = 0.0
        self._sampled_at = -math.inf

    @cached_property
    def _offsets(self) -> Offsets:
        return Offsets(self._admin, self._settings)

    def survey(self) -> Survey:
        """Raises ServiceError."""
        offsets, topics = self._offsets, [Topic.FETCHED]
        config = config_of(offsets.admin, self._settings, Topic.FETCHED)
        cap = int(config["retention.bytes"])
        committed = {}
        for stage in (stage for stage, read in READS.items() if Topic.FETCHED in read):
            marks = {place: at for place, at in offsets.committed(stage).items() if place[0] is Topic.FETCHED}
            if is_awaited(stage, any(marks.values())):
                committed[stage] = marks
        starts, ends = offsets.starts(topics), offsets.ends(topics)
        extents = {
            place[1]: Extent(starts[place], min(marks[place] for marks in committed.values()), end)
            for place, end in ends.items()
        }
        unread = {number: range(max(each.start, each.read), each.end) for number, each in extents.items()}
        most = max(map(len, unread.values()), default=0)
        if 0 <= cap < 2 * most * self._settings.kafka.max_message_bytes:
            self._sample(unread)
        slowest = min(committed, key=lambda stage: sum(committed[stage].values()))
        survey = Survey(extents, cap if cap >= 0 else math.inf, self._mean_size, slowest=slowest)
        if self._is_ageing(Topic.FETCHED, {number: each.read for number, each in extents.items()}):
            return survey._replace(ageing="cache.retention")
        stored = {
            number: at for (topic, number), at in offsets.committed("sink").items() if topic is Topic.PAGES
        }
        if is_awaited("sink", any(stored.values())) and self._is_ageing(Topic.PAGES, stored):
            return survey._replace(ageing="kafka.retention", slowest="sink")
        return survey

    def _is_ageing(self, topic: Topic, read: dict[int, int]) -> bool:
        """Whether a message has been unread for half of the topic's retention."""
        offsets = self._offsets
        retention_ms = int(config_of(offsets.admin, self._settings, topic)["retention.ms"])
        if retention_ms < 0:
            return False
        ends = offsets.ends([topic])
        young = offsets.since([topic], max(0, time.time() - retention_ms / 2000))
        return any(
            max(start, read[place[1]]) < (young[place] if young[place] >= 0 else ends[place])
            for place, start in offsets.starts([topic]).items()
        )

    def _sample(self, unread: dict[int, range]) -> None:
        if time.monotonic() < self._sampled_at + _SAMPLE_EVERY:
            return
        step = math.ceil(sum(map(len, unread.values())) / _SAMPLES)
        with Lookup(self._settings) as lookup:
            found = [
                lookup.first_from((Topic.FETCHED, number), offset)
                for number, span in unread.items()
                for offset in span[::step]
            ]
        if sizes := [len(each.value) for each in found if each]:
            self._mean_size, self._sampled_at = fmean(sizes), time.monotonic()
