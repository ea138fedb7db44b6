"""Imports WARC files: their responses go to `fetched`, no faster than the stages read them from there."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...agents.extract.analyses import check_analyses
from ...infra.formats.warc.records import opened, read_records
from ...infra.formats.warc.responses import CAUSES, Skipped, block_limit, fetched_of
from ...infra.formats.warc.unzipping import Damage
from ...infra.processes.supervisor import Supervisor
from ...infra.store import open_store
from ...infra.store.tables.copies import import_results
from ...schemas.credentials import hide_credentials
from ...schemas.errors import InputError
from ...schemas.messages import Fetched
from ...schemas.outcomes import moment
from ...schemas.policy.erasures import ERASED
from ...schemas.settings import Settings
from ...streams.admin.offsets import Offsets, Place
from ...streams.admin.topics import READS, narrow_segments, widen_segments
from ...streams.io.control import ErasureWatch
from ..reports.summary import counted
from ..reports.text import one_line
from ..runtime.services import Services, connected
from ..runtime.stages import check_clickhouse, supervised
from ..runtime.watching import until_interrupted
from .feeding import Feeder

_STAGES = ("extract", "parse", "judge", "sink")
_MOST_DAMAGE_NOTES = 10
_TELL_EVERY = 10.0
_BATCHES_AHEAD = 4
_CAUSES = CAUSES | {ERASED: "of a site, host or URL that has been erased"}


class Counts:
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self.records = self.descriptive = self.damaged = 0
        self.skipped = Counter[str]()
        self._examples: dict[str, str] = {}

    def skip(self, cause: str, file: str, url: str) -> None:
        self.skipped[cause] += 1
        self._examples.setdefault(cause, hide_credentials(url)[:100] or file)

    def damage(self, place: str, cause: object) -> None:
        self.damaged += 1
        if self.damaged <= _MOST_DAMAGE_NOTES:
            self._tell(one_line(f"{place}: {cause}"))

    def lines(self) -> Iterator[str]:
        if self.descriptive:
            yield f"Passed over {counted(self.descriptive, 'warcinfo, request or metadata record')}."
        if self.skipped:
            yield f"Skipped {counted(self.skipped.total(), 'record')}:"
        for cause, number in self.skipped.most_common():
            yield f"{number:>9,}  {cause}: {_CAUSES[cause]} (first: {self._examples[cause]})"


class ImportResult(NamedTuple):
    counts: Counts
    stored: int
    repeated: int  # of those stored, how many had been imported before
    unread: dict[str, int]  # responses that gave no page, by reason
    stopped: bool  # by Ctrl-C


def import_files(settings: Settings, files: Sequence[str], *, tell: Callable[[str], None]) -> ImportResult:
    """Returns when the pages are in ClickHouse. `-` is stdin, and `tell` gets progress and damaged places."""
    for file in files:
        path = Path(file).expanduser()
        # A file that is no WARC is refused before anything starts, unless it can be read only once.
        if file != "-" and not (path.is_fifo() or path.is_char_device()):
            with opened(file):
                pass
    check_analyses(settings)
    check_clickhouse(settings)
    with (
        connected(settings, create=True) as services,
        supervised(services, _STAGES, share=True, tell=tell) as supervisor,
    ):
        importer = _Importer(services, supervisor, tell)
        with until_interrupted() as interrupt:
            for file in files:
                try:
                    importer.feed(file)
                except InputError as error:
                    importer.counts.damage("not read", error)
            importer.finish()
    stored = importer.feeder.stored
    new, unread = stored, dict[str, int]()
    if stored and not interrupt.came:
        with open_store(settings) as store:
            new, unread = import_results(store, moment(importer.began))
    return ImportResult(importer.counts, stored, max(0, stored - new), unread, interrupt.came)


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


class _Importer:
    def __init__(self, services: Services, supervisor: Supervisor, tell: Callable[[str], None]) -> None:
        self.began = time.time()
        self.counts = Counts(tell)
        self._tell = tell
        self._settings = services.settings
        self._supervisor = supervisor
        self._admin = services.admin
        widen_segments(self._admin, self._settings, 0)  # so that Kafka takes a response of any allowed size
        self._offsets = Offsets(services.admin, services.settings)
        self._erased = ErasureWatch(services.settings, self._offsets)
        self._erased.refresh()
        self.feeder = Feeder(
            services.settings, lambda file, url: self.counts.skip("too_large_for_kafka", file, url)
        )
        self._marks: list[dict[Place, int]] = []  # where `fetched` ended after each of the last batches
        self._told_at = time.monotonic()

    def feed(self, file: str) -> None:
        name = "standard input" if file == "-" else file.encode(errors="replace").decode()
        for fetched in responses_in(file, self._settings.fetch.max_bytes, self.began, self.counts):
            if self._erased.erasures.of_url(fetched.request.url):
                self.counts.skip(ERASED, name, fetched.request.url)
                continue
            self.feeder.send(fetched, name)
            if self.feeder.is_full:
                self.feeder.flush()
                self._erased.refresh()
                # A long lead would let the cache's size cap delete responses unread, and slow a live crawl.
                self._marks.append(self._offsets.ends(READS["extract"]))
                if len(self._marks) >= _BATCHES_AHEAD:
                    self._wait_for("extract", self._marks.pop(0))

    def finish(self) -> None:
        """Returns when all that was sent is in ClickHouse, whatever a live crawl sends meanwhile."""
        self.feeder.flush()
        narrow_segments(self._admin, self._settings)
        for stage in _STAGES:
            self._wait_for(stage, self._offsets.ends(READS[stage]))

    def _wait_for(self, stage: str, ends: dict[Place, int]) -> None:
        while True:
            self._supervisor.check()
            committed, starts = self._offsets.committed(stage), self._offsets.starts(READS[stage])
            left = sum(max(0, end - max(committed[place], starts[place])) for place, end in ends.items())
            if time.monotonic() > self._told_at + _TELL_EVERY:
                self._told_at = time.monotonic()
                waiting = f"; waiting for {stage} to read {counted(left, 'message')}" if left else ""
                self._tell(f"{counted(self.feeder.stored, 'response')} imported so far{waiting}")
            if not left:
                return
            time.sleep(0.2)
