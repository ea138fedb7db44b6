"""Stages in processes of their own, which die."""

import subprocess
import sys

import msgspec
import pytest
from msgspec.structs import replace

from tests.support.stages import Rig, numbered
from tidecrawl.streams.runner.batches import BATCH_TRIES, SINGLE_TRIES

KILLED = -9
PROGRAM = """
import asyncio, os, sys
import msgspec
from tidecrawl.schemas.settings import Settings
from tidecrawl.streams.runner.stage import Stage

async def main():
    stage = Stage(msgspec.json.decode(sys.argv[1], type=Settings), "gate", "one")

    async def handle(messages):
        values = [message.value.decode() for message in messages]
        if "poison" in values:
            os.kill(os.getpid(), 9)
        print(*values, flush=True)
        if "last" in values:
            stage.stop()

    await stage.run(handle)

asyncio.run(main())
"""


@pytest.fixture
def rig(live_settings):
    """The session outlasts any test, so a restart that waited for it would never be given partitions."""
    return Rig(replace(live_settings, kafka=replace(live_settings.kafka, session_timeout=600)))


def run_process(rig):
    command = [sys.executable, "-P", "-c", PROGRAM, msgspec.json.encode(rig.settings)]
    return subprocess.run(command, stdout=subprocess.PIPE, timeout=120, check=False)


def test_a_message_that_kills_the_process_ends_in_dead_and_no_restart_waits_for_the_session(rig):
    rig.send([*numbered(3), b"poison", *numbered(3, 3), b"last"])
    runs = [run_process(rig) for _ in range(BATCH_TRIES + SINGLE_TRIES + 1)]
    assert [run.returncode for run in runs] == [KILLED] * (BATCH_TRIES + SINGLE_TRIES) + [0]
    assert b"".join(run.stdout for run in runs).split() == [*numbered(6), b"last"]
    [dead] = rig.dead()
    assert (dead.value, dead.offset, dead.reason) == (b"poison", 3, "the gate stage died 3 times on it")
    assert rig.lag() == (0, 0, 0)
