"""Starts a crawl's Kafka and its stages, each when it is first needed, and stops what it started."""

import atexit
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from msgspec.structs import replace

from ...infra.processes.supervisor import Supervisor
from ...infra.store import NoCrawlError, Store, StoreError, open_store
from ...schemas.errors import InputError
from ...schemas.settings import Settings
from ...streams.admin.topics import stages_of
from ..crawling import check_settings
from ..jobs.waiting import JobTracker
from ..runtime.services import Services, connected
from ..runtime.stages import supervised

_SINK_PATIENCE = 180.0

log = logging.getLogger(__name__)

# Held while this process may open an embedded database itself, since it can have only one open.
_EMBEDDED_TURN = threading.RLock()


class Session:
    """It may be used from several threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = replace(settings, data=str(settings.folder))  # The program may change its directory.
        self.is_closed = False
        self._lock = threading.RLock()
        self._stack = ExitStack()
        self._services: Services | None = None
        self._supervisor: Supervisor | None = None
        self._pid = os.getpid()

    @property
    def runs_stages(self) -> bool:
        return self._supervisor is not None

    def services(self, *, create: bool = False) -> Services:
        with self._lock:
            self.check()
            if self._services is None:
                if create:
                    check_settings(self.settings, stages_of(self.settings))
                self._services = self._stack.enter_context(connected(self.settings, create=create))
                atexit.register(self.close)
            return self._services

    def run_stages(self) -> None:
        """A stage that another command runs in the data folder is left to that one while it lasts."""
        with self._lock:
            services, stages = self.services(create=True), stages_of(self.settings)
            if self._supervisor is None:
                running = supervised(services, stages, share=True, tell=log.info)
                self._supervisor = self._stack.enter_context(running)

    def check(self) -> None:
        """Raises if the session is closed, or a stage has given up."""
        if self.is_closed:
            raise InputError("this Crawl is closed: use it inside its `with` block, or make a new one")
        if supervisor := self._supervisor:
            supervisor.check()

    @contextmanager
    def tracker(self) -> Iterator[JobTracker]:
        """For a moment's use."""
        services = self.services()
        with self.sink_or_turn(), JobTracker(services, sink_only=self.runs_stages) as tracker:
            yield tracker

    def sink_or_turn(self) -> AbstractContextManager[object]:
        """For work that opens the database by itself: waits for the sink, or else for this process's turn."""
        return self.store() if self.runs_stages else _EMBEDDED_TURN

    @contextmanager
    def store(self, *, wait: bool = True) -> Iterator[Store]:
        """With `wait`, it waits for a sink that is starting, which makes the database."""
        with ExitStack() as stack:
            if self.runs_stages:
                yield self._through_sink(stack, _SINK_PATIENCE if wait else 0)
            else:
                stack.enter_context(_EMBEDDED_TURN)
                yield stack.enter_context(open_store(self.settings))

    def _through_sink(self, stack: ExitStack, patience: float) -> Store:
        deadline = time.monotonic() + patience
        while True:
            self.check()
            try:
                return stack.enter_context(open_store(self.settings, sink_only=True))
            except (StoreError, NoCrawlError) as error:
                if time.monotonic() >= deadline or (isinstance(error, StoreError) and not error.passing):
                    raise
            time.sleep(0.2)

    def close(self) -> None:
        if os.getpid() != self._pid:  # The services are the parent's, and a forked child must not stop them.
            return
        with self._lock:
            self.is_closed, self._services, self._supervisor = True, None, None
            atexit.unregister(self.close)
            self._stack.close()
