"""What the pages work with: the database, Kafka's offsets, the rules, and replays in the background."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from flask import current_app

from ...agents.judge.labelling import classifier_of
from ...infra.store import Store, open_store
from ...schemas.errors import TidecrawlError
from ...schemas.state.status import Replay
from ...streams.admin.progress import Progress
from ..replaying import Ask, notices, prepared
from ..reports.times import report_zone
from ..rules import RuleEditor
from ..runtime.services import Services
from .health import Live, live_of
from .sampling import Sampler
from .scouting import Scout

_FRESH = 1.0

log = logging.getLogger(__name__)


class Job:
    """A replay that the console started."""

    def __init__(self, ask: Ask) -> None:
        self.ask = ask
        self.notices: list[str] = []
        self.error = ""
        self.stopping = False
        self.thread: threading.Thread | None = None

    @property
    def running(self) -> bool:
        return self.thread is not None and self.thread.is_alive()

    def watch(self, _: Replay) -> None:
        if self.stopping:
            raise TidecrawlError("It was stopped. Starting it again with the same choices resumes.")


class Backend:
    def __init__(self, services: Services, *, has_sink: bool) -> None:
        self.settings = services.settings
        self.zone = report_zone(self.settings)
        self.jobs: dict[Ask, Job] = {}
        self.sampler = Sampler(self.settings)
        self.scouts: dict[str, Scout] = {}
        self._admin = services.admin
        self._has_sink = has_sink
        self._progress: Progress | None = None
        self._live: tuple[float, Live] | None = None
        self._desk: RuleEditor | None = None
        self._watching, self._ruling, self._starting = threading.Lock(), threading.Lock(), threading.Lock()

    def close(self) -> None:
        for job in list(self.jobs.values()):
            job.stopping = True
            if job.thread:
                job.thread.join(10)
        self.sampler.close()
        if self._progress and self._watching.acquire(timeout=2):
            self._progress.__exit__()

    @contextmanager
    def store(self) -> Iterator[Store]:
        """To open the embedded database here while our own sink restarts would lock that sink out."""
        with open_store(self.settings, sink_only=self._has_sink) as store:
            yield store

    @cached_property
    def categories(self) -> list[str]:
        return classifier_of(self.settings.judge.model, self.settings.judge.dictionary).categories

    def live(self) -> Live:
        with self._watching:
            if self._live is None or time.monotonic() > self._live[0] + _FRESH:
                self._progress = self._progress or Progress(self._admin, self.settings)
                live = live_of(self._progress)
                self._live = time.monotonic(), live
            return self._live[1]

    @contextmanager
    def desk(self) -> Iterator[RuleEditor]:
        with self._ruling:
            if self._desk:
                self._desk.refresh()
            self._desk = self._desk or RuleEditor(self._admin, self.settings)
            yield self._desk

    def start_replay(self, ask: Ask, *, afresh: bool = False) -> None:
        """If the same one is running, nothing happens, or with `afresh` this one takes its place."""
        with self._starting:
            words = ask._replace(allow_loss=False)  # it is the same replay either way
            before = self.jobs.get(words)
            if afresh or before is None or not before.running:
                job = self.jobs[words] = Job(ask)
                job.thread = threading.Thread(target=self._replay, args=[job, before], daemon=True)
                job.thread.start()

    def _replay(self, job: Job, before: Job | None) -> None:
        if before and before.thread:
            before.stopping = True
            before.thread.join()
        try:
            with prepared(self.settings, job.ask, watch=job.watch) as runner:
                job.notices = list(notices(self.settings, runner))
                runner.run()
        except TidecrawlError as error:
            job.error = str(error)
        except Exception as error:
            log.exception("a replay failed")
            job.error = f"{type(error).__name__}: {error}"


def backend() -> Backend:
    extensions: dict[str, Any] = current_app.extensions
    found: Backend = extensions["tidecrawl"]
    return found
