"""What the pages work with: the database, Kafka's offsets, the rules, and tasks in the background."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import cast

from flask import current_app

from ...agents.judge.labelling import classifier_of
from ...infra.store import Store, open_store
from ...schemas.errors import TidecrawlError
from ...schemas.state.status import Replay
from ...streams.admin.progress import Progress
from ..jobs.waiting import JobTracker
from ..replaying import Ask, notices, prepared
from ..reports.filters import report_zone
from ..runtime.rule_editor import RuleEditor
from ..runtime.services import Services
from ..shops.samples import Samples
from .health import Live, live_of

_LIVE_FOR = 1.0  # seconds for which all pages share one reading of the offsets
log = logging.getLogger(__name__)


class Task:
    """Work that a form starts, in a thread of its own. It may set `notes` for pages, and should heed `stopping`."""

    def __init__(self, name: str, work: Callable[["Task"], object]) -> None:
        self.notes: list[str] = []
        self.result: object = None
        self.error = ""
        self.stopping = False
        self.thread = threading.Thread(target=self._run, args=[work], name=name, daemon=True)
        self.thread.start()

    def _run(self, work: Callable[["Task"], object]) -> None:
        try:
            self.result = work(self)
        except TidecrawlError as error:
            self.error = str(error)
        except Exception as error:
            log.exception("%s failed", self.thread.name)
            self.error = f"{type(error).__name__}: {error}"

    def set_notes(self, notes: list[str]) -> None:
        self.notes = notes

    def stop(self, timeout: float | None = None) -> None:
        self.stopping = True
        self.thread.join(timeout)


class Backend:
    def __init__(self, services: Services, *, has_sink: bool) -> None:
        self.settings = services.settings
        self.zone = report_zone(self.settings)
        self.replays: dict[Ask, Task] = {}
        self.product_searches: dict[str, Task] = {}  # by the URL that each starts from
        self.samples = Samples(self.settings, self.store)
        self._services = services
        self._admin = services.admin
        self._has_sink = has_sink
        self._progress: Progress | None = None
        self._live: tuple[float, Live] | None = None
        self._editor: RuleEditor | None = None
        self._live_lock, self._rules_lock = threading.Lock(), threading.Lock()
        self._tracker: JobTracker | None = None
        self._replays_lock, self._jobs_lock = threading.Lock(), threading.Lock()

    def close(self) -> None:
        for task in list(self.replays.values()):
            task.stop(10)
        self.samples.close()
        if self._progress and self._live_lock.acquire(timeout=2):
            self._progress.__exit__()
        if self._tracker and self._jobs_lock.acquire(timeout=2):
            self._tracker.__exit__()

    def store(self) -> AbstractContextManager[Store]:
        """It never opens the embedded database itself while this command has a sink, which would be locked out."""
        return open_store(self.settings, sink_only=self._has_sink)

    @cached_property
    def categories(self) -> list[str]:
        return classifier_of(self.settings.judge.model, self.settings.judge.dictionary).categories

    def live(self) -> Live:
        with self._live_lock:
            if self._live is None or time.monotonic() > self._live[0] + _LIVE_FOR:
                self._progress = self._progress or Progress(self._admin, self.settings)
                live = live_of(self._progress)
                self._live = time.monotonic(), live
            return self._live[1]

    @contextmanager
    def rule_editor(self) -> Iterator[RuleEditor]:
        with self._rules_lock:
            if self._editor:
                self._editor.refresh()
            self._editor = self._editor or RuleEditor(self._admin, self.settings)
            yield self._editor

    @contextmanager
    def job_tracker(self) -> Iterator[JobTracker]:
        with self._jobs_lock:
            self._tracker = self._tracker or JobTracker(self._services, sink_only=self._has_sink)
            yield self._tracker

    def start_replay(self, ask: Ask, *, afresh: bool = False) -> None:
        """If the same one is running, nothing happens, or with `afresh` this one takes its place."""
        with self._replays_lock:
            key = ask._replace(allow_loss=False)  # It is the same replay with or without this.
            before = self.replays.get(key)
            if afresh or before is None or not before.thread.is_alive():
                self.replays[key] = Task("a replay", lambda task: self._replay(task, ask, before))

    def _replay(self, task: Task, ask: Ask, before: Task | None) -> None:
        def watch(_: Replay) -> None:
            if task.stopping:
                raise TidecrawlError("It was stopped. Starting it again with the same choices resumes.")

        if before:
            before.stop()
        with prepared(self.settings, ask, watch=watch) as runner:
            task.notes = list(notices(self.settings, runner))
            runner.run()


def backend() -> Backend:
    return cast(Backend, current_app.extensions["tidecrawl"])
