"""Expired dedup records leave the topic itself, by the real broker's compaction under our topic settings."""

from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, ResourceType

from tests.crawls import until
from tests.test_frontier import T, entries, fetch, give, own, request, tick  # noqa: F401
from tidecrawl.schemas.settings import DAY
from tidecrawl.streams import clients
from tidecrawl.streams.topics import Topic


async def test_an_expired_record_is_compacted_away(own, live_settings):  # noqa: F811
    name, admin = Topic.FRONTIER_STATE.of(live_settings), clients.connect(live_settings)
    hurry = {"segment.ms": "100", "delete.retention.ms": "1", "max.compaction.lag.ms": "100"}
    changes = [
        ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET) for key, value in hurry.items()
    ]
    [answer] = admin.incremental_alter_configs(
        [ConfigResource(ResourceType.TOPIC, name, incremental_configs=changes)]
    ).values()
    answer.result()
    frontier = await own()
    await give(frontier, request("a"))
    await fetch(frontier, T)
    await tick(frontier, T + 8 * DAY)
    producer = clients.producer(live_settings)

    def url_keys():
        producer.produce(name, b"x", b"later", 0)  # only a closed segment is compacted
        producer.flush()
        return [
            entry.key
            for entry in entries(live_settings, Topic.FRONTIER_STATE, 0)
            if entry.key.startswith(b"u")
        ]

    until(lambda: not url_keys(), "compaction", every=0.5)
