"""A stage whose broker, one of its own, freezes while a batch is in hand."""

import subprocess
import sys

import msgspec

from tests.support.stages import Rig, numbered
from tidecrawl.infra.broker import kafka_for
from tidecrawl.infra.broker.node import Node
from tidecrawl.schemas.settings import Kafka, Settings
from tidecrawl.streams.admin.topics import ensure_topics
from tidecrawl.streams.io import clients

PROGRAM = """
import asyncio, os, signal, sys
import msgspec
from tidecrawl.schemas.settings import Settings
from tidecrawl.streams.runner import stage as module

async def main():
    module._STOP_WAIT = 1.0
    stage = module.Stage(msgspec.json.decode(sys.argv[1], type=Settings), "gate", "one")

    async def handle(messages):
        os.kill(int(sys.argv[2]), signal.SIGSTOP)
        while stage.holds_lease():
            await asyncio.sleep(0.05)
        stage.stop()
        parcel = stage.outbox.parcel()
        parcel.send_bytes(stage.settings.name + ".pages", b"key", b"value")
        await parcel.delivered()

    await stage.run(handle)
    os._exit(0)

asyncio.run(main())
"""


async def test_a_silent_broker_ends_the_lease_holds_up_no_stop_and_costs_no_message(tmp_path):
    with kafka_for(Settings(data=str(tmp_path), kafka=Kafka(partitions=1, session_timeout=6))) as broker:
        settings = broker.settings
        ensure_topics(clients.connect(settings), settings)
        rig = Rig(settings)
        rig.send(numbered(3))
        process = Node(settings.folder / "kafka").process()
        command = [sys.executable, "-P", "-c", PROGRAM, msgspec.json.encode(settings), str(process.pid)]
        try:
            subprocess.run(command, timeout=120, check=True)
        finally:
            process.resume()
        assert rig.committed() == 0
        async with rig.running():
            await rig.drained()
        assert (rig.seen, rig.dead()) == (numbered(3), [])
