"""Runs a Stage on real Kafka with a handler of the test's own, and looks at the topics from outside."""

import asyncio
import contextlib
import time

from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, ResourceType

from tidecrawl.schemas.dead_letters import Dead
from tidecrawl.streams.admin.offsets import Offsets
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.codecs import decode
from tidecrawl.streams.io.follow import Follower
from tidecrawl.streams.io.submitter import Submitter
from tidecrawl.streams.runner.stage import Stage


async def eventually(condition, timeout=90):
    deadline = time.monotonic() + timeout
    while not await asyncio.to_thread(condition):
        assert time.monotonic() < deadline, "gave up waiting"
        await asyncio.sleep(0.05)


def numbered(count, start=0):
    return [b"%d" % number for number in range(start, start + count)]


class Rig:
    """The topics of one crawl, as the gate's group sees them."""

    def __init__(self, settings):
        self.settings = settings
        self.admin = clients.connect(settings)
        self.offsets = Offsets(self.admin, settings)
        self.seen = []

    def send(self, values, partitions=(0,)):
        with Submitter(self.settings) as submitter:
            for index, value in enumerate(values):
                submitter.send(Topic.URLS, b"key", value, partitions[index % len(partitions)])

    def committed(self, partition=0):
        return self.offsets.committed("gate")[Topic.URLS, partition]

    def lag(self):
        return self.offsets.lags(["gate"])["gate"]

    async def drained(self):
        await eventually(lambda: self.offsets.committed("gate") == self.offsets.ends([Topic.URLS]))

    def dead(self):
        with Follower(self.settings, Topic.DEAD) as follower:
            return [decode(Dead, entry.value) for chunk in follower.catch_up() for entry in chunk]

    def config(self, topic):
        resource = ConfigResource(ResourceType.TOPIC, topic.of(self.settings))
        entries = self.admin.describe_configs([resource])[resource].result()
        return {key: entry.value for key, entry in entries.items()}

    async def configure(self, topic, key, value):
        entry = ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource(ResourceType.TOPIC, topic.of(self.settings), incremental_configs=[entry])
        self.admin.incremental_alter_configs([resource])[resource].result()
        await eventually(lambda: self.config(topic)[key] == value)

    async def record(self, messages):
        self.seen += [message.value for message in messages]

    def stage(self, instance="one", **options):
        return Stage(self.settings, "gate", instance, **options)

    @contextlib.asynccontextmanager
    async def running(self, handle=None, stage=None):
        stage = stage or self.stage()
        task = asyncio.create_task(stage.run(handle or self.record))
        try:
            yield stage
        finally:
            stage.stop()
            await asyncio.wait_for(task, 90)
