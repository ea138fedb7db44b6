"""Progress while stages run: a live display on a terminal, and one line a minute in a log."""

import logging
import sys
import time
from collections import deque
from datetime import datetime
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ...infra.store import NoCrawlError, open_store
from ...infra.store.reports.totals import Totals, totals
from ...schemas.errors import ServiceError
from ...schemas.settings import Settings
from ...schemas.units import show_bytes, show_seconds
from ...streams.admin.progress import Progress

_LOG_EVERY = 60.0
_DRAW_EVERY = 2.0

log = logging.getLogger(__name__)


class Display:
    def __init__(self, settings: Settings, progress: Progress, since: datetime) -> None:
        self._settings = settings
        self._progress = progress
        self._since = since
        self._began = time.monotonic()
        self._history: deque[tuple[float, Totals]] = deque([(self._began, Totals())])
        self._live = None
        if sys.stderr.isatty() and (console := Console(stderr=True)).is_interactive:
            self._live = Live(Text("Starting…"), console=console, auto_refresh=False, transient=True)
        self._next = self._began + (_DRAW_EVERY if self._live else _LOG_EVERY)

    def __enter__(self) -> Self:
        if self._live:
            self._live.start(refresh=True)
        return self

    def __exit__(self, *error: object) -> None:
        if self._live:
            self._live.stop()

    def update(self) -> None:
        now = time.monotonic()
        if now < self._next:
            return
        known = self._read_totals(now)
        if self._live:
            self._live.update(Text("\n".join(self._panel(now, known))), refresh=True)
            # The query grows with the run, and must stay a small part of the machine's work.
            self._next = now + max(_DRAW_EVERY, 30 * (time.monotonic() - now))
        else:
            log.info("%s", "; ".join([*self._rates(known), self._backlog()]))
            self._next = max(self._next + _LOG_EVERY, now + 1)

    def _read_totals(self, now: float) -> bool:
        try:
            with open_store(self._settings, sink_only=True) as store:
                self._history.append((now, totals(store, self._since)))
        except (ServiceError, NoCrawlError):
            return False
        while len(self._history) > 2 and self._history[1][0] <= now - _LOG_EVERY + 5:
            self._history.popleft()
        return True

    def _rates(self, known: bool) -> list[str]:
        if not known:
            return ["no totals, since ClickHouse cannot be reached from here"]
        (then, old), (now, new) = self._history[0], self._history[-1]
        counts = {"pages": (old.pages, new.pages), "items": (old.items, new.items)}
        counts["requests"] = old.requests, new.requests
        return [f"{b:,} {name} ({(b - a) * 60 / (now - then):,.0f}/min)" for name, (a, b) in counts.items()]

    def _backlog(self) -> str:
        total = self._progress.total
        return (
            f"{total('queued'):,} queued on {total('hosts'):,} hosts, "
            f"{total('retrying'):,} to retry, {total('in_flight'):,} in flight"
        )

    def _panel(self, now: float, known: bool) -> list[str]:
        latest = self._history[-1][1]
        others = ("redirected", "duplicate", "disallowed", "dropped", "failed", "unread")
        return [
            "   ".join(self._rates(known)) if known or now - self._began > 20 else "Starting…",
            "   ".join([show_bytes(latest.bytes), *(f"{latest.count(kind):,} {kind}" for kind in others)]),
            self._backlog(),
            f"Running for {show_seconds(round(now - self._began))}. Ctrl-C stops; nothing queued is lost.",
        ]
