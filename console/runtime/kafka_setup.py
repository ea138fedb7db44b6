"""What a Kafka administrator must set up for a crawl, and whether it has been."""

from msgspec import Struct

from ...schemas.errors import InputError
from ...schemas.settings import Settings
from ...streams.admin.access import Acl, needed_acls
from ...streams.admin.topic_checks import Finding, review
from ...streams.admin.topics import Topic, plan, stages_of
from ...streams.io.clients import connect
from .services import adopt_partitions


class NeededTopic(Struct):
    name: str
    replication: int | None  # None leaves it to the broker
    partitions: int
    config: dict[str, str]


class KafkaNeeds(Struct):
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
    admin = connect(settings)
    return review(admin, adopt_partitions(admin, settings), stages_of(settings))
