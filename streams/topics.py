"""The topics of a crawl. tidecrawl creates and checks them itself, since a wrong setting can lose URLs."""

import time
from collections.abc import Iterator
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

from ..schemas.errors import SettingError
from ..schemas.settings import DAY, MIB, Kafka, Settings
from .clients import TIMEOUT, kafka_errors

TOMBSTONE_LIFE = DAY
ALLOWED_HOST = b"allowed-host/"  # a key on `control`, followed by the host


class Topic(StrEnum):
    URLS = "urls"
    ADMITTED = "admitted"
    FRONTIER_STATE = "frontier-state"
    FETCHED = "fetched"
    REVISITS = "revisits"
    LINKS = "links"
    TALLIES = "tallies"
    HOSTS = "hosts"
    PAGES = "pages"
    CANDIDATES = "candidates"
    PARSERS = "parsers"
    ITEMS = "items"
    OUTCOMES = "outcomes"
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
        config["segment.bytes"] = max(settings.kafka.max_message_bytes, 128 * MIB)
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
    """Of every topic that this user may see."""
    with kafka_errors("cannot list Kafka's topics"):
        found = admin.list_topics(timeout=TIMEOUT).topics
    return {
        name: Shape(len(topic.partitions), min(len(each.replicas) for each in topic.partitions.values()))
        for name, topic in found.items()
        if topic.partitions
    }


def partition_counts(admin: AdminClient, settings: Settings) -> dict[Topic, int]:
    """Of the crawl's topics that exist."""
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
    """Gives the topics that are missing."""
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

    A number that is at its default changes nothing, so that a forgotten `--config` cannot shorten retention.
    """
    defaults = Settings(kafka=Kafka(partitions=settings.kafka.partitions))
    resources = [ConfigResource(ResourceType.TOPIC, topic.of(settings)) for topic in Topic]
    changes = []
    with kafka_errors("cannot check the topics' settings"):
        answers = admin.describe_configs(resources, request_timeout=TIMEOUT)
        for topic, resource in zip(Topic, resources, strict=True):
            actual = answers[resource].result()
            usual = plan(defaults, topic).config
            entries = [
                ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET)
                for key, value in plan(settings, topic).config.items()
                if key in actual
                and actual[key].value != value
                and (value != usual.get(key) or key in ("cleanup.policy", "message.timestamp.type"))
            ]
            if entries:
                changes.append(ConfigResource(ResourceType.TOPIC, resource.name, incremental_configs=entries))
    if changes:
        with kafka_errors("cannot change the topics' settings"):
            for answer in admin.incremental_alter_configs(changes, request_timeout=TIMEOUT).values():
                answer.result()
