"""The process of one stage, and the fork server that the supervisor starts them from."""

import asyncio
import gc
import importlib
import logging
import os
import signal
import sys
import threading
import time
from pathlib import Path
from types import ModuleType
from typing import NoReturn

import msgspec
import uvloop

from ...infra.processes.file_limit import raise_file_limit
from ...infra.processes.fork_server import serve_forks
from ...infra.processes.monitor import serve
from ...infra.processes.supervisor import EXIT_FATAL, Assignment
from ...schemas.errors import InputError, TidecrawlError
from .logs import start_logging

_ORPHAN_TIMEOUT = 30.0

log = logging.getLogger("tidecrawl.worker")


def _stop_with_supervisor() -> None:
    """The supervisor holds the other end of stdin, so the end of the input means that it has gone."""
    while os.read(0, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_ORPHAN_TIMEOUT)
    os._exit(1)


def import_agent(stage: str) -> ModuleType:
    return importlib.import_module(f"...agents.{stage}.agent", __package__)


async def _run(name: str, assignment: Assignment) -> NoReturn:
    status = 1
    try:
        agent = import_agent(name)
        stage = agent.make_stage(assignment.settings, assignment.instance)
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stage.stop)
        if assignment.settings.monitor.port:
            serve(stage, assignment.settings.monitor, assignment.instance)
        await agent.run(stage, Path(assignment.folder))
        status = 0
    except TidecrawlError as error:
        log.error("%s", error)
        if isinstance(error, InputError) or not getattr(error, "passing", True):
            status = EXIT_FATAL
    except Exception:
        log.exception("the stage failed")
    # The stage commits only what it has delivered, so nothing is lost here. An ordinary exit would hang on
    # threads that wait for an absent broker.
    os._exit(status)


def main() -> None:
    name = serve_forks(import_agent)
    start_logging(name)
    assignment = msgspec.json.decode(sys.stdin.buffer.readline(), type=Assignment)
    threading.Thread(target=_stop_with_supervisor, daemon=True).start()
    raise_file_limit(65_536, 10_240)
    # A full collection walks every queued host, and by default a large batch sets one off every few seconds.
    gc.set_threshold(20_000, 20, 50)
    uvloop.run(_run(name, assignment))


if __name__ == "__main__":
    main()
