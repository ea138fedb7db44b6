"""Keeps stages running, one process each, and the local broker with them."""

import contextlib
import itertools
import logging
import os
import signal
import threading
import time
from collections.abc import Iterable
from typing import Self

import msgspec

from ...schemas.errors import ServiceError, TidecrawlError
from ...schemas.settings import Settings
from ..broker import Broker
from .fork_server import Child, ForkServer
from .slots import Slot, claim

EXIT_FATAL = 3
"""A worker's exit status when a restart cannot help."""

_STOP_WAIT = 40.0
_MAX_BACKOFF = 10.0
_STABLE_SECONDS = 20.0

log = logging.getLogger(__name__)


class Assignment(msgspec.Struct):
    """The first line of a worker's standard input. The input's end tells it that its supervisor is gone."""

    settings: Settings
    instance: str
    folder: str


class _Worker:
    def __init__(self, stage: str) -> None:
        self.stage = stage
        self.slot: Slot | None = None
        self.process: Child | None = None
        self.started_at = 0.0
        self.backoff = 0.0
        self.start_at = 0.0


class Supervisor:
    def __init__(self, broker: Broker, stages: Iterable[str], module: str, *, share: bool) -> None:
        """With `share`, a stage that another command runs in this folder is left to it while it lasts."""
        self._broker = broker
        self._settings = broker.settings
        self._forks = ForkServer(module)
        self._share = share
        self._workers = [_Worker(stage) for stage in stages]
        self._stopping = threading.Event()
        self._failure: BaseException | None = None
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        for worker in self._workers:
            self._ensure_running(worker)
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        running = [worker.process for worker in self._workers if worker.process]
        try:
            self._thread.join()
            running = [worker.process for worker in self._workers if worker.process]
            for process in running:
                process.send_signal(signal.SIGTERM)
            deadline = time.monotonic() + _STOP_WAIT
            for process in running:
                process.ended.wait(max(0, deadline - time.monotonic()))
        finally:  # a second Ctrl-C comes here at once
            self._forks.close()
            for process in running:
                process.send_signal(signal.SIGKILL)
            for worker in self._workers:
                self._reap(worker)
                if worker.slot:
                    os.close(worker.slot.lock)

    def borrowed(self) -> list[str]:
        """The stages that are left to another command."""
        return [worker.stage for worker in self._workers if worker.slot is None]

    def add(self, stage: str) -> None:
        """From any thread. The stage starts at the next check."""
        self._workers.append(_Worker(stage))

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def _watch(self) -> None:
        try:
            while not self._stopping.wait(0.5):
                try:
                    if self._broker.revive():
                        log.warning("local Kafka had stopped, and was started again")
                except ServiceError as error:
                    log.error("%s", error)
                    self._stopping.wait(_MAX_BACKOFF / 2)
                for worker in self._workers:
                    self._ensure_running(worker)
        except BaseException as error:
            self._failure = error

    def _ensure_running(self, worker: _Worker) -> None:
        now = time.monotonic()
        if worker.process:
            if not worker.process.ended.is_set():
                return
            status = worker.process.status
            self._reap(worker)
            if status == EXIT_FATAL:
                raise TidecrawlError(f"the {worker.stage} stage cannot run, for the reason above")
            was_stable = now - worker.started_at > _STABLE_SECONDS
            worker.backoff = 0 if was_stable else min(_MAX_BACKOFF, 2 * worker.backoff or 0.5)
            worker.start_at = now + worker.backoff
            log.warning("the %s stage %s; starting it again", worker.stage, _ending(status))
        worker.slot = worker.slot or self._claim(worker.stage)
        if worker.slot and now >= worker.start_at:
            self._start(worker, worker.slot)

    def _claim(self, stage: str) -> Slot | None:
        # The embedded ClickHouse opens in one process only.
        single = self._share or (stage == "sink" and not self._settings.clickhouse.url)
        slots = (claim(self._settings, stage, number) for number in ([0] if single else itertools.count()))
        return next(filter(None, slots), None)

    def _start(self, worker: _Worker, slot: Slot) -> None:
        process = worker.process = self._forks.start(worker.stage, slot.lock)
        worker.started_at = time.monotonic()
        with contextlib.suppress(BrokenPipeError):
            assignment = Assignment(self._settings, slot.instance, str(slot.folder))
            process.stdin.write(msgspec.json.encode(assignment) + b"\n")
            process.stdin.flush()

    def _reap(self, worker: _Worker) -> None:
        process, worker.process = worker.process, None
        if process:
            process.close()


def _ending(status: int | None) -> str:
    if status is None:
        return "ended"
    return f"was killed by {signal.Signals(-status).name}" if status < 0 else f"ended with status {status}"
