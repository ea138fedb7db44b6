"""The topics of a crawl. tidecrawl creates and checks them itself, since a wrong setting can lose URLs."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from aiokafka.partitioner import murmur2
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewTopic,
    ResourceType,
)

from ...schemas.errors import SettingError
from ...schemas.settings import DAY, MIB, Kafka, Settings
from ..io.clients import TIMEOUT, AccessError, kafka_errors

TOMBSTONE_LIFE = DAY
_SEGMENT = 128 * MIB


class Topic(StrEnum):
    URLS = "urls"
    ADMITTED = "admitted"
    FRONTIER_STATE = "frontier-state"
    FETCHED = "fetched"
    REVISITS = "revisits"
    RENDERS = "renders"
    LINKS = "links"
    TALLIES = "tallies"
    HOSTS = "hosts"
    PAGES = "pages"
    CANDIDATES = "candidates"
    PARSERS = "parsers"
    ITEMS = "items"
    OUTCOMES = "outcomes"
    RESULTS = "results"
    CHANGES = "changes"
    DEAD = "dead"
    CONTROL = "control"
    STATUS = "status"

    def of(self, settings: Settings) -> str:
        return f"{settings.name}.{self}"


READS = {
    "gate": (Topic.URLS,),
    "fetch": (Topic.ADMITTED,),
    "spider": (Topic.FETCHED, Topic.REVISITS),
    "extract": (Topic.FETCHED,),
    "render": (Topic.RENDERS,),
    "parse": (Topic.FETCHED,),
    "judge": (Topic.CANDIDATES, Topic.OUTCOMES),
    "sink": (
        Topic.PAGES,
        Topic.CANDIDATES,
        Topic.ITEMS,
        Topic.PARSERS,
        Topic.OUTCOMES,
        Topic.LINKS,
        Topic.TALLIES,
        Topic.HOSTS,
        Topic.DEAD,
    ),
}
"""Each stage, in the order of the flow, with the topics that it consumes."""

BRIDGE = "bridge"
"""The stage that reads `source.topics`, and none of the crawl's own."""

COMPACTED = (Topic.FRONTIER_STATE, Topic.CONTROL, Topic.STATUS)
_SINGLE = (Topic.PARSERS, Topic.TALLIES, Topic.HOSTS, Topic.DEAD, Topic.CONTROL, Topic.STATUS)


def stages_of(settings: Settings) -> list[str]:
    return [BRIDGE, *READS] if settings.source.topics else list(READS)


def group_of(settings: Settings, stage: str) -> str:
    return f"{settings.name}.{stage}"


@lru_cache(maxsize=65_536)
def partition_of(domain: str, partitions: int) -> int:
    """Where Kafka's own partitioner puts this key."""
    return int(murmur2(domain.encode()) & 0x7FFFFFFF) % partitions


class Plan(NamedTuple):
    partitions: int
    config: dict[str, str]


def plan(settings: Settings, topic: Topic) -> Plan:
    partitions = 1 if topic in _SINGLE else settings.kafka.partitions
    config: dict[str, float | str] = {"max.message.bytes": settings.kafka.max_message_bytes}
    if topic in COMPACTED:
        # Never "compact,delete": deletion by age would erase the queue.
        config["cleanup.policy"] = "compact"
        config["delete.retention.ms"] = TOMBSTONE_LIFE * 1000
        config["segment.bytes"] = max(
            settings.kafka.max_message_bytes, (16 if topic in _SINGLE else 64) * MIB
        )
        config["segment.ms"] = 600_000 if topic is Topic.STATUS else DAY * 1000 / 4
    else:
        retention = settings.cache.retention if topic is Topic.FETCHED else settings.kafka.retention
        config["cleanup.policy"] = "delete"
        config["retention.ms"] = retention * 1000
        config["retention.bytes"] = settings.cache.max_bytes // partitions if topic is Topic.FETCHED else -1
        # This is what an administrator is asked for. Where tidecrawl may change `fetched`, it goes below the
        # largest message if the cap needs that, and widens the segments for the moment of such a message.
        segment = int(_segments_under(int(config["retention.bytes"]))["segment.bytes"])
        config["segment.bytes"] = max(settings.kafka.max_message_bytes, segment)
        config["segment.ms"] = max(60, min(DAY, retention / 4)) * 1000
    if topic is Topic.URLS:
        # A producer's own clock must not decide when its URLs expire, or in which minute they count.
        config["message.timestamp.type"] = "LogAppendTime"
    if settings.kafka.replication >= 3:
        config["min.insync.replicas"] = 2
    text = {key: value if isinstance(value, str) else str(int(value)) for key, value in config.items()}
    return Plan(partitions, text)


class Shape(NamedTuple):
    partitions: int
    replicas: int


def shapes(admin: AdminClient) -> dict[str, Shape]:
    """The shape of every topic that this user may see."""
    with kafka_errors("cannot list Kafka's topics"):
        found = admin.list_topics(timeout=TIMEOUT).topics
    return {
        name: Shape(len(topic.partitions), min(len(each.replicas) for each in topic.partitions.values()))
        for name, topic in found.items()
        if topic.partitions
    }


def partition_counts(admin: AdminClient, settings: Settings) -> dict[Topic, int]:
    """How many partitions each of the crawl's existing topics has."""
    found = shapes(admin)
    return {topic: found[topic.of(settings)].partitions for topic in Topic if topic.of(settings) in found}


def shape_faults(settings: Settings, topic: Topic, shape: Shape) -> Iterator[str]:
    name, kafka = topic.of(settings), settings.kafka
    if topic in (Topic.ADMITTED, Topic.FRONTIER_STATE) and shape.partitions != kafka.partitions:
        yield (
            f"{name} has {shape.partitions} partitions, but kafka.partitions is {kafka.partitions}. "
            "The count decides which worker owns a domain and cannot change: "
            f"set kafka.partitions={shape.partitions}, or start another crawl with --name"
        )
    if topic in (Topic.CONTROL, Topic.STATUS) and shape.partitions != 1:
        yield f"{name} has {shape.partitions} partitions, but only one is read: make it again with one"
    if shape.replicas < kafka.replication:
        yield (
            f"{name} has a replication factor of {shape.replicas}, but kafka.replication is {kafka.replication}: "
            "add replicas with kafka-reassign-partitions.sh, or lower the setting"
        )


def ensure_topics(admin: AdminClient, settings: Settings) -> None:
    """Creates what is missing, if it may, and refuses a layout that would send a domain to the wrong worker."""
    if not (missing := _check_shapes(admin, settings)):
        return
    if not settings.kafka.manage_topics:
        raise SettingError(f"kafka.manage_topics is off, and {missing[0].of(settings)} does not exist")
    _create(admin, settings, missing)
    deadline = time.monotonic() + TIMEOUT
    while _check_shapes(admin, settings) and time.monotonic() < deadline:
        time.sleep(0.05)


def _check_shapes(admin: AdminClient, settings: Settings) -> list[Topic]:
    """Returns the topics that are missing."""
    found = shapes(admin)
    present = {topic: found[topic.of(settings)] for topic in Topic if topic.of(settings) in found}
    if faults := [text for topic, shape in present.items() for text in shape_faults(settings, topic, shape)]:
        raise SettingError("\n".join(faults))
    return [topic for topic in Topic if topic not in present]


def _create(admin: AdminClient, settings: Settings, topics: list[Topic]) -> None:
    plans = {topic.of(settings): plan(settings, topic) for topic in topics}
    wanted = [
        NewTopic(name, partitions, settings.kafka.replication or -1, config=config)
        for name, (partitions, config) in plans.items()
    ]
    for name, answer in admin.create_topics(wanted, request_timeout=2 * TIMEOUT).items():
        with kafka_errors(f"cannot create the topic {name}"):
            try:
                answer.result()
            except KafkaException as error:
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    raise


def align_topics(admin: AdminClient, settings: Settings) -> None:
    """Brings existing topics in line with the settings.

    A setting that was not given changes nothing, so that a forgotten `--config` cannot shorten retention.
    """
    actual = _configs(admin, settings, list(Topic))
    _alter(admin, settings, {topic: changes_for(settings, topic, actual[topic]) for topic in Topic})


def changes_for(settings: Settings, topic: Topic, actual: Mapping[str, str]) -> dict[str, str]:
    """What to change in a topic that has the configuration `actual`."""
    wanted = plan(settings, topic).config
    usual = plan(Settings(kafka=Kafka(partitions=settings.kafka.partitions)), topic).config
    keys = {key for key, value in wanted.items() if value != usual.get(key)}
    keys |= {"cleanup.policy", "message.timestamp.type"}
    if "kafka.max_message_bytes" in settings.given:
        keys |= {"max.message.bytes", "segment.bytes"}
    retention = "cache.retention" if topic is Topic.FETCHED else "kafka.retention"
    if topic not in COMPACTED and retention in settings.given:
        keys |= {"retention.ms", "segment.ms"}
    if topic is Topic.FETCHED:
        if "cache.max_bytes" in settings.given:
            keys.add("retention.bytes")
        # Also for a cap that is already in force, since Kafka cannot keep to one that is small beside a segment.
        cap = (wanted if "retention.bytes" in keys else actual)["retention.bytes"]
        wanted, keys = wanted | _segments_under(int(cap)), keys | _segments_under(int(cap)).keys()
    return {key: wanted[key] for key in keys & wanted.keys() & actual.keys() if actual[key] != wanted[key]}


def _segments_under(cap: int) -> dict[str, str]:
    """For a partition of `fetched` with that many bytes, or -1 for no cap. Kafka deletes only whole segments."""
    size = min(_SEGMENT, max(MIB, cap // 4)) if cap >= 0 else _SEGMENT
    return {"segment.bytes": str(size), "file.delete.delay.ms": "60000" if size == _SEGMENT else "5000"}


def widen_segments(admin: AdminClient, settings: Settings, size: int) -> bool:
    """Kafka refuses a message larger than a segment. This makes those of `fetched` fit any that the topic allows.

    False if that cannot help a message of this size, or if this user may not do it.
    """
    config = config_of(admin, settings, Topic.FETCHED)
    largest = config["max.message.bytes"]
    if size > int(largest) or not settings.kafka.manage_topics:
        return False
    try:
        if int(config["segment.bytes"]) < int(largest):
            _alter(admin, settings, {Topic.FETCHED: {"segment.bytes": largest}})
    except AccessError:
        return False
    return True


def narrow_segments(admin: AdminClient, settings: Settings) -> None:
    """Undoes `widen_segments`."""
    cap = int(config_of(admin, settings, Topic.FETCHED)["retention.bytes"])
    if settings.kafka.manage_topics:
        with suppress(AccessError):
            _alter(admin, settings, {Topic.FETCHED: _segments_under(cap)})


def config_of(admin: AdminClient, settings: Settings, topic: Topic) -> dict[str, str]:
    return _configs(admin, settings, [topic])[topic]


def _configs(admin: AdminClient, settings: Settings, topics: list[Topic]) -> dict[Topic, dict[str, str]]:
    resources = {topic: ConfigResource(ResourceType.TOPIC, topic.of(settings)) for topic in topics}
    with kafka_errors("cannot check the topics' settings"):
        answers = admin.describe_configs(list(resources.values()), request_timeout=TIMEOUT)
        return {
            topic: {key: entry.value for key, entry in answers[resource].result().items()}
            for topic, resource in resources.items()
        }


def _alter(admin: AdminClient, settings: Settings, changes: dict[Topic, dict[str, str]]) -> None:
    resources = [
        ConfigResource(
            ResourceType.TOPIC,
            topic.of(settings),
            incremental_configs=[
                ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET)
                for key, value in config.items()
            ],
        )
        for topic, config in changes.items()
        if config
    ]
    if resources:
        with kafka_errors("cannot change the topics' settings"):
            for answer in admin.incremental_alter_configs(resources, request_timeout=TIMEOUT).values():
                answer.result()
