import pytest
from aiokafka.partitioner import DefaultPartitioner
from msgspec.structs import replace

from harness.crawls import until
from tests.support.stages import Rig
from tidecrawl.schemas.errors import ServiceError, SettingError
from tidecrawl.schemas.settings import DAY
from tidecrawl.streams.admin.topics import COMPACTED, Topic, align_topics, ensure_topics, partition_of, plan
from tidecrawl.streams.io import clients

DOMAINS = ["a", "ab", "abc", "例え.jp", "127.0.0.1", "[::1]", *(f"shop{n}.example" for n in range(200))]


def with_kafka(settings, **changes):
    return replace(settings, kafka=replace(settings.kafka, **changes))


@pytest.mark.parametrize("count", [1, 3, 12, 100])
def test_partition_of_agrees_with_aiokafka(count):
    every = list(range(count))
    theirs = [DefaultPartitioner()(domain.encode(), every, every) for domain in DOMAINS]
    assert [partition_of(domain, count) for domain in DOMAINS] == theirs


def test_partition_of_agrees_with_librdkafka(live_settings):
    producer, placed = clients.producer(live_settings), {}

    def report(error, message):
        placed[message.key().decode()] = error or message.partition()

    for domain in DOMAINS:
        producer.produce(Topic.ADMITTED.of(live_settings), b"", domain.encode(), on_delivery=report)
    producer.flush(60)
    assert placed == {domain: partition_of(domain, 3) for domain in DOMAINS}


def test_topics_are_made_as_planned_and_state_is_never_deleted_by_age(live_settings):
    rig = Rig(live_settings)
    ensure_topics(rig.admin, live_settings)
    for topic in Topic:
        config = rig.config(topic)
        assert plan(live_settings, topic).config.items() <= config.items()
        assert config["cleanup.policy"] == ("compact" if topic in COMPACTED else "delete")


def test_another_partition_count_is_refused_with_the_mend(live_settings):
    with pytest.raises(SettingError, match=r"set kafka\.partitions=3"):
        ensure_topics(clients.connect(live_settings), with_kafka(live_settings, partitions=4))


def test_a_topic_that_cannot_be_made_is_named(live_settings):
    settings = replace(with_kafka(live_settings, replication=3), name=live_settings.name + "x")
    with pytest.raises(ServiceError, match=f"cannot create the topic {settings.name}"):
        ensure_topics(clients.connect(settings), settings)


async def test_aligning_mends_policies_and_a_default_never_shortens_retention(live_settings):
    rig = Rig(live_settings)
    longer = str(int(90 * DAY * 1000))
    align_topics(rig.admin, with_kafka(live_settings, retention=90 * DAY))
    until(lambda: rig.config(Topic.URLS)["retention.ms"] == longer)
    await rig.configure(Topic.FRONTIER_STATE, "cleanup.policy", "compact,delete")
    await rig.configure(Topic.URLS, "message.timestamp.type", "CreateTime")
    align_topics(rig.admin, live_settings)
    until(lambda: rig.config(Topic.FRONTIER_STATE)["cleanup.policy"] == "compact")
    until(lambda: rig.config(Topic.URLS)["message.timestamp.type"] == "LogAppendTime")
    assert rig.config(Topic.URLS)["retention.ms"] == longer
