"""Connects to a crawl: starts or finds its Kafka, makes sure of its topics, and says what it needs of Kafka."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from confluent_kafka.admin import AdminClient
from msgspec import Struct
from msgspec.structs import replace

from ...infra.broker import Broker, kafka_for
from ...schemas.errors import InputError, SettingError
from ...schemas.settings import Kafka, Settings
from ...streams.admin.access import Acl, needed_acls
from ...streams.admin.topic_checks import Finding, review
from ...streams.admin.topics import Topic, ensure_topics, partition_counts, plan, stages_of
from ...streams.io import clients

log = logging.getLogger(__name__)


class Services(NamedTuple):
    broker: Broker
    admin: AdminClient

    @property
    def settings(self) -> Settings:
        return self.broker.settings


@contextmanager
def connected(settings: Settings, *, create: bool = False) -> Iterator[Services]:
    """Without `create`, a crawl that does not exist is an error, and nothing is left behind."""
    place = f"Kafka at {settings.kafka.servers}" if settings.kafka.servers else settings.folder
    absent = InputError(
        f"there is no crawl named {settings.name} in {place}: start one with `tidecrawl crawl URL`, "
        "or point to yours with --data, --name or --kafka"
    )
    if not (create or settings.kafka.servers or (settings.folder / "kafka").is_dir()):
        raise absent
    with kafka_for(settings) as broker:
        admin = clients.connect(broker.settings)
        counts = partition_counts(admin, broker.settings)
        if not counts and not create:
            raise absent
        broker.settings = adopt_partitions(admin, broker.settings)
        try:
            ensure_topics(admin, broker.settings)
        except (clients.AccessError, SettingError):
            refuse_faults(review(admin, broker.settings, stages_of(settings)))
            raise
        yield Services(broker, admin)


def adopt_partitions(admin: AdminClient, settings: Settings) -> Settings:
    """Takes the partition count from the existing topics, so that the user need not give it again."""
    count = partition_counts(admin, settings).get(Topic.FRONTIER_STATE)
    if count and settings.kafka.partitions == Kafka().partitions:
        return replace(settings, kafka=replace(settings.kafka, partitions=count))
    return settings


def refuse_faults(findings: list[Finding]) -> None:
    for finding in findings:
        if not finding.fatal:
            log.warning("%s", finding.text)
    if faults := [f"  {finding.text}" for finding in findings if finding.fatal]:
        mend = "`tidecrawl topics`, with the same options, prints the topics and ACLs that it needs."
        raise SettingError("\n".join(["Kafka is not ready for this crawl:", *faults, mend]))


class NeededTopic(Struct):
    name: str
    replication: int | None  # None leaves it to the broker
    partitions: int
    config: dict[str, str]


class KafkaNeeds(Struct):
    """What a Kafka administrator must set up for a crawl."""

    principal: str
    topics: list[NeededTopic]
    acls: list[Acl]


def kafka_needs(settings: Settings) -> KafkaNeeds:
    kafka = settings.kafka
    return KafkaNeeds(
        f"User:{kafka.username or ('CERTIFICATE_SUBJECT' if kafka.cert_file else 'ANONYMOUS')}",
        [
            NeededTopic(topic.of(settings), kafka.replication or None, *plan(settings, topic))
            for topic in Topic
        ],
        needed_acls(settings),
    )


def check_kafka(settings: Settings) -> list[Finding]:
    """Compares the brokers' topics and ACLs with those that the crawl needs."""
    if not settings.kafka.servers:
        raise InputError("--check is for your own Kafka: name it with --kafka")
    admin = clients.connect(settings)
    return review(admin, adopt_partitions(admin, settings), stages_of(settings))
