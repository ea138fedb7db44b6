"""The jobs and the fetches that still have work on its way, told from Kafka alone.

A stage commits a message only when all that follows from it is delivered, and the frontier reports a job before it
commits its URLs. So at any instant each piece of work is an uncommitted message, or is in the latest reports. One look
pins such an instant:

1. Note every stage's committed offsets.
2. Read the frontier's reports.
3. Note the topics' ends, and read the messages between the offsets and the ends.

Whatever was on its way during step 2 is seen, however it moved meanwhile. No look waits for a stage, so one job's
backlog does not delay the end of another.
"""

import time
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

import msgspec
from confluent_kafka.admin import AdminClient

from ...schemas.rendering import RENDERED_MARK
from ...schemas.settings import Settings
from ...schemas.state.status import HORIZON, JobBacklog
from ..admin.offsets import Place
from ..admin.progress import Progress
from ..admin.topics import READS, Topic
from .message import Message
from .replay import Reader, span_of


class _Work(msgspec.Struct):
    """The fields, in any kind of message, that say whose work it is."""

    job: str = ""
    fetch_id: str = ""
    plain_id: str = ""
    replayed: bool | str = False
    request: "_Work | None" = None
    requests: list["_Work"] = []
    uncounted: list["_Work"] = []
    rendered: list["_Work"] | bool = False


class _Response(msgspec.Struct):
    id: str
    request: _Work


class _RenderJob(msgspec.Struct):
    fetched: _Response


_JSON = (Topic.PAGES, Topic.CANDIDATES, Topic.ITEMS, Topic.OUTCOMES, Topic.LINKS)
_MESSAGEPACK = (Topic.ADMITTED, Topic.FETCHED, Topic.REVISITS, Topic.RENDERS)
_BEFORE_THE_FETCH = (Topic.URLS, Topic.ADMITTED)


class Look(NamedTuple):
    backlogs: dict[str, JobBacklog]  # what the frontier holds of each job
    arriving: Counter[str]  # each job's URLs that have yet to reach the frontier
    in_topics: set[str]  # the jobs that have any message which a stage has yet to handle
    fetch_ids: set[str]  # the fetches that are still being read or stored, without the rendered mark
    is_busy: bool = False  # some work is on its way or due soon, whether or not it has a job

    @property
    def jobs(self) -> set[str]:
        return self.in_topics | self.backlogs.keys()

    def is_moving(self, job: str) -> bool:
        """Whether the job has work that is neither paused nor far off. The empty name stands for any work."""
        if not job:
            return self.is_busy
        return job in self.in_topics or (job in self.backlogs and self.backlogs[job].is_due)


class _Partition:
    """Whose work stands at which offsets, so that no message is read twice."""

    def __init__(self) -> None:
        self.position = 0
        self.jobs: dict[str, array[int]] = defaultdict(lambda: array("q"))
        self.fetches: dict[str, int] = {}

    def forget_before(self, offset: int) -> None:
        self.fetches = {id: at for id, at in self.fetches.items() if at >= offset}
        for job, offsets in list(self.jobs.items()):
            del offsets[: bisect_left(offsets, offset)]
            if not offsets:
                del self.jobs[job]


class Unfinished(AbstractContextManager["Unfinished"]):
    """Blocking, and for one thread at a time."""

    def __init__(
        self, admin: AdminClient, settings: Settings, jobs_in: Callable[[bytes], Iterable[str]] | None = None
    ) -> None:
        """`jobs_in` gives the job of each line of a message on `urls`. Without it, that topic is left out."""
        self._progress = Progress(admin, settings, patience=0.02)
        self._jobs_in = jobs_in
        self._topics = {*_JSON, *_MESSAGEPACK, *([Topic.URLS] if jobs_in else [])}
        self._partitions: dict[Place, _Partition] = defaultdict(_Partition)

    def __exit__(self, *error: object) -> None:
        self._progress.__exit__()

    def backlogs(self) -> dict[str, JobBacklog]:
        """What the frontier last reported of each job. It is far cheaper than a look."""
        self._progress.refresh()
        return self._progress.jobs()

    def look(self) -> Look:
        commits = self._earliest_commits()
        backlogs, due = self.backlogs(), self._progress.next_due()
        ends = self._progress.offsets.ends(self._topics)
        is_due = due is not None and due <= time.time() + HORIZON
        is_behind = any(commits[place] < end for place, end in ends.items())
        look = Look(backlogs, Counter(), set(), set(), is_busy=is_due or is_behind)
        self._read(commits, ends)
        for (topic, _), partition in self._partitions.items():
            look.in_topics.update(partition.jobs)
            look.fetch_ids.update(partition.fetches)
            if topic in _BEFORE_THE_FETCH:
                look.arriving.update({job: len(offsets) for job, offsets in partition.jobs.items()})
        return look

    def _earliest_commits(self) -> dict[Place, int]:
        commits: dict[Place, int] = {}
        for stage, topics in READS.items():
            if not self._topics.isdisjoint(topics):
                for place, offset in self._progress.offsets.committed(stage).items():
                    commits[place] = min(offset, commits.get(place, offset))
        return commits

    def _read(self, commits: dict[Place, int], ends: dict[Place, int]) -> None:
        spans = []
        for place, end in ends.items():
            partition = self._partitions[place]
            partition.forget_before(commits[place])
            if (start := max(commits[place], partition.position)) < end:
                spans.append(span_of(place, start, end))
        if not spans:
            return
        with Reader(self._progress.settings, spans) as reader:
            for batch in reader.batches(2000):
                for message in batch:
                    self._note(message)

    def _note(self, message: Message) -> None:
        partition = self._partitions[message.topic, message.partition]
        partition.position = message.offset + 1
        # A message that cannot be read is on its way to `dead`, and belongs to nobody.
        with suppress(msgspec.MsgspecError, ValueError, RecursionError):
            jobs, fetch_ids = self._owners(message)
            for job in filter(None, jobs):
                partition.jobs[job].append(message.offset)
            for id in filter(None, fetch_ids):
                partition.fetches[id.removesuffix(RENDERED_MARK)] = message.offset

    def _owners(self, message: Message) -> tuple[Iterable[str], list[str]]:
        """The jobs and the fetches that a message belongs to."""
        topic, value = message.topic, message.value
        if topic is Topic.URLS:
            return self._jobs_in(value) if self._jobs_in else [], []
        if topic is Topic.FETCHED:
            response = msgspec.msgpack.decode(value, type=_Response)
            return [response.request.job], [response.id]
        if topic is Topic.RENDERS:
            response = msgspec.msgpack.decode(value, type=_RenderJob).fetched
            return [response.request.job], [response.id]
        if topic in _JSON:
            work = msgspec.json.decode(value, type=_Work)
            # A replay reads old fetches again, and the links of a cached page may be followed for any job.
            is_of_fetch = not work.replayed and topic is not Topic.LINKS
            return [] if work.replayed else [work.job], [work.fetch_id] * is_of_fetch
        work = msgspec.msgpack.decode(value, type=_Work)
        requests = [work.request] if work.request else [*work.requests, *work.uncounted]
        rendered = work.rendered if isinstance(work.rendered, list) else []
        return [request.job for request in requests], [each.plain_id for each in rendered]
