"""Where the bridge starts in another application's topic."""

import pytest
from confluent_kafka.admin import NewPartitions, NewTopic
from msgspec.structs import replace

from harness.crawls import until
from tidecrawl.schemas.settings import Source
from tidecrawl.streams.admin.sources import Sources
from tidecrawl.streams.io import clients

A = "http://a.example/"


@pytest.mark.parametrize(
    ("start", "first"), [("earliest", 0), ("latest", 3), ("2020-01-02", 1), ("2999-01-01", 3)]
)
def test_the_start_counts_only_the_first_time(live_settings, start, first):
    name, admin = f"{live_settings.name}-theirs", clients.connect(live_settings)
    admin.create_topics([NewTopic(name, 1, config={"retention.ms": "-1"})])[name].result()
    producer = clients.producer(live_settings)
    for day in range(3):
        producer.produce(name, A, timestamp=(1_577_840_000 + day * 86_400) * 1000)
    producer.flush(60)
    sources = Sources(admin, replace(live_settings, source=Source(topics=(name,), start=start)))
    sources.pin()
    admin.create_partitions([NewPartitions(name, 2)])[name].result()
    until(lambda: len(admin.list_topics().topics[name].partitions) == 2)
    producer = clients.producer(live_settings)
    for partition in (0, 1):
        producer.produce(name, A, partition=partition)
    producer.flush(60)
    assert sources.positions() == ({(name, 0): first}, {(name, 1): 0})
    assert sources.lag() == (5 - first, 0)
