"""The ACLs that a crawl needs, and whether Kafka grants them."""

import asyncio
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient

from ...schemas.errors import ServiceError
from ...schemas.settings import Settings
from ..io.clients import TIMEOUT, AccessError, connect, is_denial, kafka_errors
from .groups import describe_groups
from .topics import BRIDGE, Topic, group_of

_OWN = ("Read", "Write", "Describe", "DescribeConfigs")
_READER = ("Read", "Describe")
_GUARD_EVERY = 30.0


class Acl(NamedTuple):
    resource: str
    name: str
    pattern: str
    operations: tuple[str, ...]


def needed_acls(settings: Settings) -> list[Acl]:
    """None is on the cluster: since Kafka 2.8, Write on a topic covers an idempotent producer."""
    prefix = f"{settings.name}."
    return [
        Acl("topic", prefix, "prefixed", _OWN),
        Acl("group", prefix, "prefixed", _READER),
        *(Acl("topic", name, "literal", _READER) for name in settings.source.topics),
    ]


def missing_acls(admin: AdminClient, settings: Settings, stages: Iterable[str]) -> Iterator[str]:
    """A line for each resource. Kafka tells any user its own rights, on all but a topic that does not exist."""
    stages = list(stages)
    wanted: dict[str, tuple[str, ...]] = {topic.of(settings): _OWN for topic in Topic}
    if BRIDGE in stages:
        wanted |= dict.fromkeys(settings.source.topics, _READER)
    options: dict[str, Any] = {"include_authorized_operations": True, "request_timeout": TIMEOUT}

    with kafka_errors("cannot check the ACLs"):
        answers = admin.describe_topics(TopicCollection(list(wanted)), **options)
        for name, operations in wanted.items():
            if lacking := _lacking(answers[name], operations):
                yield f"no ACL allows {', '.join(lacking)} on the topic {name}"
    for name, group in describe_groups(settings, [group_of(settings, stage) for stage in stages]).items():
        if lacking := [operation for operation in _READER if operation not in group.allowed]:
            yield f"no ACL allows {', '.join(lacking)} on the group {name}"


def _lacking(answer: Future[Any], operations: tuple[str, ...]) -> list[str]:
    try:
        granted = answer.result().authorized_operations
    except KafkaException as error:
        if is_denial(error.args[0]):
            return list(operations)
        if error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
            return []
        raise
    names = {operation.name.replace("_", "") for operation in granted or []}
    # An empty list means that the broker does not report rights, so nothing is known to be lacking.
    return [each for each in operations if names and not names & {each.upper(), "ALL"}]


def verify(settings: Settings, stage: str) -> None:
    """Raises AccessError if a new connection is refused or lacks an ACL. It ignores an outage."""
    try:
        missing = list(missing_acls(connect(settings), settings, [stage]))
    except AccessError:
        raise
    except ServiceError:
        return
    if missing:
        raise AccessError(f"{'; '.join(missing)}. `tidecrawl topics` prints the ACLs to grant")


async def guard(settings: Settings, stage: str) -> None:
    """Kafka's clients retry a refused login for ever, in silence. This raises AccessError instead."""
    while settings.kafka.protocol != "plaintext":
        await asyncio.sleep(_GUARD_EVERY)
        await asyncio.to_thread(verify, settings, stage)
