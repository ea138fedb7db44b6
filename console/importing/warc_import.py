"""One run of `import`: files into `fetched`, no faster than they are read from there, and what it counted."""

import time
from collections import Counter
from collections.abc import Iterator

from ...infra.formats.warc.records import opened, read_records
from ...infra.formats.warc.responses import CAUSES, Skipped, block_limit, fetched_of
from ...infra.formats.warc.unzipping import Damage
from ...infra.processes.supervisor import Supervisor
from ...schemas.credentials import hide_credentials
from ...schemas.messages import Fetched
from ...streams.admin.offsets import Offsets, Place
from ...streams.admin.topics import READS, narrow_segments, widen_segments
from ..cli.printing import one_line
from ..reports.summary import counted
from ..runtime.services import Services, say
from .feeding import Feeder

STAGES = ("extract", "parse", "judge", "sink")
_TOLD = 10  # damaged places that are named one by one
_TELL_EVERY = 10.0
_BATCHES_AHEAD = 4


class Counts:
    def __init__(self) -> None:
        self.records = self.descriptive = self.damaged = 0
        self.skipped = Counter[str]()
        self._examples: dict[str, str] = {}

    def skip(self, cause: str, file: str, url: str) -> None:
        self.skipped[cause] += 1
        self._examples.setdefault(cause, hide_credentials(url)[:100] or file)

    def damage(self, place: str, cause: object) -> None:
        self.damaged += 1
        if self.damaged <= _TOLD:
            say(one_line(f"{place}: {cause}"))

    def lines(self) -> Iterator[str]:
        if self.descriptive:
            yield f"Passed over {counted(self.descriptive, 'warcinfo, request or metadata record')}."
        if self.skipped:
            yield f"Skipped {counted(self.skipped.total(), 'record')}:"
        for cause, number in self.skipped.most_common():
            yield f"{number:>9,}  {cause}: {CAUSES[cause]} (first: {self._examples[cause]})"


def responses_in(file: str, limit: int, now: float, counts: Counts) -> Iterator[Fetched]:
    """Raises InputError if it is no WARC file."""
    name, number = "standard input" if file == "-" else file, 0
    with opened(file) as stream:
        try:
            for record in read_records(stream, block_limit(limit)):
                if isinstance(record, Damage):
                    counts.damage(
                        f"{name}, " + (f"after record {number:,}" if number else "at its start"), record
                    )
                    continue
                number += 1
                counts.records += 1
                try:
                    if fetched := fetched_of(record, limit, now):
                        yield fetched
                    else:
                        counts.descriptive += 1
                except Skipped as skipped:
                    counts.skip(skipped.cause, name, record.fields.get("warc-target-uri", ""))
        except OSError as error:
            counts.damage(f"{name}, after record {number:,}", f"it cannot be read: {error.strerror}")


class Import:
    def __init__(self, services: Services, supervisor: Supervisor) -> None:
        self.began = time.time()
        self.counts = Counts()
        self._settings = services.settings
        self._supervisor = supervisor
        self._admin = services.admin
        widen_segments(self._admin, self._settings, 0)  # so that Kafka takes a response of any allowed size
        self._offsets = Offsets(services.admin, services.settings)
        self._feeder = Feeder(
            services.settings, lambda file, url: self.counts.skip("too_large_for_kafka", file, url)
        )
        self._marks: list[dict[Place, int]] = []  # where `fetched` ended after each of the last batches
        self._told_at = time.monotonic()

    @property
    def stored(self) -> int:
        return self._feeder.stored

    def feed(self, file: str) -> None:
        name = "standard input" if file == "-" else file.encode(errors="replace").decode()
        for fetched in responses_in(file, self._settings.fetch.max_bytes, self.began, self.counts):
            self._feeder.send(fetched, name)
            if self._feeder.is_full:
                self._feeder.flush()
                # A long lead would let the cache's size cap delete responses unread, and slow a live crawl.
                self._marks.append(self._offsets.ends(READS["extract"]))
                if len(self._marks) >= _BATCHES_AHEAD:
                    self._wait_for("extract", self._marks.pop(0))

    def finish(self) -> None:
        """Returns when all that was sent is in ClickHouse, whatever a live crawl sends meanwhile."""
        self._feeder.flush()
        narrow_segments(self._admin, self._settings)
        for stage in STAGES:
            self._wait_for(stage, self._offsets.ends(READS[stage]))

    def _wait_for(self, stage: str, ends: dict[Place, int]) -> None:
        while True:
            self._supervisor.check()
            committed, starts = self._offsets.committed(stage), self._offsets.starts(READS[stage])
            left = sum(max(0, end - max(committed[place], starts[place])) for place, end in ends.items())
            if time.monotonic() > self._told_at + _TELL_EVERY:
                self._told_at = time.monotonic()
                waiting = f"; waiting for {stage} to read {counted(left, 'message')}" if left else ""
                say(f"{counted(self.stored, 'response')} imported so far{waiting}")
            if not left:
                return
            time.sleep(0.2)
