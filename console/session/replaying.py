"""Runs a replay in a thread, since it needs one with no running event loop."""

import logging
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

from ...schemas.state.status import Replay
from ..replaying import Ask, run_replay
from .session import Session

log = logging.getLogger(__name__)


def replay_in_thread(session: Session, ask: Ask, *, restart: bool) -> Replay:
    """Ctrl-C stops it, and the same call resumes it."""
    stopping = threading.Event()

    def watch(_: Replay) -> None:
        session.check()
        if stopping.is_set():
            raise CancelledError

    session.check()
    with ThreadPoolExecutor(1) as thread:
        try:
            work = thread.submit(
                run_replay, session.settings, ask, restart=restart, watch=watch, tell=log.warning
            )
            return work.result()[0]
        finally:
            stopping.set()
