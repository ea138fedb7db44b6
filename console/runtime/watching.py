"""Watching stages run, until they are done or stopped."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator
from datetime import datetime

from ...infra.processes.supervisor import Supervisor
from ...infra.store import NoCrawlError, open_store
from ...infra.store.reports.totals import Totals, totals
from ...schemas.errors import ServiceError
from ...schemas.settings import Settings
from ...streams.admin.progress import Progress
from ..cli.display import Display

log = logging.getLogger(__name__)


def watch(
    supervisor: Supervisor, progress: Progress, display: Display, done: Callable[[], bool] | None
) -> None:
    away = False
    with display:
        while True:
            supervisor.check()
            try:
                progress.refresh()
                if done and done():
                    return
                if away:
                    log.warning("Kafka is back")
                away = False
            except ServiceError as error:
                if not away:
                    log.warning("%s. Waiting for Kafka", error)
                away = True
            display.update()
            time.sleep(0.5 if done else 2)


@contextlib.contextmanager
def until_interrupted(stopped: list[bool]) -> Iterator[None]:
    """Ctrl-C ends the block, and is noted in `stopped`."""
    try:
        yield
    except KeyboardInterrupt:
        stopped.append(True)
        log.info("stopping; press Ctrl-C again to stop at once")


def final_totals(settings: Settings, since: datetime) -> Totals:
    try:
        with open_store(settings) as store:
            return totals(store, since)
    except NoCrawlError:  # it was stopped before the sink began
        return Totals()
