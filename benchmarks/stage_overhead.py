"""CPU per message through a Stage, against a plain Faust agent that acks each event. Both do no work."""

import asyncio
import logging
import tempfile
import time

import faust

from tidecrawl.infra.broker import kafka_for
from tidecrawl.schemas.settings import Settings
from tidecrawl.streams.admin.topics import Topic, ensure_topics
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.submitter import Submitter
from tidecrawl.streams.runner.stage import Stage

MESSAGES = 40_000
WARM_UP = 5000


class Meter:
    """The CPU time of this process from the end of the warm-up to the last message."""

    def __init__(self):
        self.done = asyncio.Event()
        self.microseconds = 0.0
        self._count = 0
        self._start = None

    def add(self, count):
        self._count += count
        if self._start is None and self._count >= WARM_UP:
            self._start = (time.process_time(), self._count)
        if self._count == MESSAGES:
            began, before = self._start
            self.microseconds = (time.process_time() - began) / (MESSAGES - before) * 1e6
            self.done.set()


async def through_stage(settings):
    stage, meter = Stage(settings, "gate", "benchmark"), Meter()

    async def handle(messages):
        meter.add(len(messages))
        if meter.done.is_set():
            stage.stop()

    await stage.run(handle)
    return meter.microseconds


async def through_faust(settings):
    meter = Meter()
    app = faust.App(
        "plain",
        broker=f"kafka://{settings.kafka.servers}",
        broker_max_poll_records=1000,
        stream_recovery_delay=0.0,
        stream_wait_empty=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        key_serializer="raw",
        value_serializer="raw",
        web_enabled=False,
    )

    @app.agent(app.topic(Topic.URLS.of(settings)))
    async def plain(stream):
        async for event in stream.noack().events():
            event.ack()
            meter.add(1)

    await app.start()
    await meter.done.wait()
    await app.stop()
    return meter.microseconds


async def compare(settings):
    ours, plain = await through_stage(settings), await through_faust(settings)
    print(f"Stage        {ours:6.1f} µs of CPU a message")
    print(f"plain Faust  {plain:6.1f} µs of CPU a message")
    print(f"ratio        {ours / plain:6.2f}")


def main():
    logging.basicConfig(level=logging.ERROR)
    with tempfile.TemporaryDirectory() as folder, kafka_for(Settings(data=folder)) as broker:
        settings = broker.settings
        ensure_topics(clients.connect(settings), settings)
        with Submitter(settings) as submitter:
            for number in range(MESSAGES):
                url = f"https://shop{number % 300}.example/items/{number}".encode()
                submitter.send(Topic.URLS, url, url)
        asyncio.run(compare(settings))


if __name__ == "__main__":
    main()
