"""A replay's progress on stderr: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from contextlib import AbstractContextManager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from ...schemas.state.status import Replay
from .printing import say

_LOG_EVERY = 30.0
_WIDTH = 20


class Bar(AbstractContextManager["Bar"]):
    """It appears at the first update."""

    def __init__(self) -> None:
        self._replay: Replay | None = None
        self._live: Progress | None = None
        self._next = 0.0

    def __exit__(self, error: object, *details: object) -> None:
        if self._live:
            self._live.stop()
        elif self._replay and not error:
            self._log(self._replay)

    def update(self, replay: Replay) -> None:
        if not self._replay and sys.stderr.isatty() and (console := Console(stderr=True)).is_interactive:
            columns = (
                BarColumn(),
                TaskProgressColumn(),
                TextColumn("{task.description}"),
                TimeRemainingColumn(),
            )
            self._live = Progress(*columns, console=console, transient=True)
            self._live.add_task(_words(replay), total=replay.total, completed=replay.done)
            self._live.start()
        self._replay = replay
        if self._live:
            self._live.update(self._live.task_ids[0], completed=replay.done, description=_words(replay))
        elif time.monotonic() >= self._next:
            self._log(replay)

    def _log(self, replay: Replay) -> None:
        percent = 100 * replay.done // replay.total if replay.total else 100
        say(f"[{'#' * (percent * _WIDTH // 100):<{_WIDTH}}] {percent:3}% {_words(replay)}")
        self._next = time.monotonic() + _LOG_EVERY


def _words(replay: Replay) -> str:
    storing = 0 < replay.done == replay.total and replay.state == "running"
    return f"{replay.done:,} of {replay.total:,} messages{'; waiting for the sink' * storing}"
