"""Checks topics that someone else made, and names all that is wrong at once."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient, ConfigResource, ResourceType

from ...schemas.settings import Settings
from ..io.clients import TIMEOUT, is_denial, kafka_errors
from .access import missing_acls
from .topics import BRIDGE, COMPACTED, Shape, Topic, plan, shape_faults, shapes

_IF_LOWER = {
    "max.message.bytes": "a larger response fails as too_large_for_kafka",
    "min.insync.replicas": "the loss of one broker can lose messages",
    "retention.ms": "messages are deleted sooner than the settings say",
    "retention.bytes": "messages are deleted sooner than the settings say",
}


class Finding(NamedTuple):
    fatal: bool
    text: str


def review(admin: AdminClient, settings: Settings, stages: Iterable[str]) -> list[Finding]:
    stages = list(stages)
    found = shapes(admin)
    names = [topic.of(settings) for topic in Topic]
    configs = _configs(admin, [name for name in names if name in found])
    needed = [*names, *(settings.source.topics if BRIDGE in stages else ())]
    findings = [
        Finding(True, f"the topic {name} does not exist, or is hidden from this user")
        for name in needed
        if name not in found
    ]
    for topic, name in zip(Topic, names, strict=True):
        if name in found:
            findings += judge(settings, topic, found[name], configs.get(name, {}))
    return [*findings, *(Finding(True, text) for text in missing_acls(admin, settings, stages))]


def judge(settings: Settings, topic: Topic, shape: Shape, config: Mapping[str, str]) -> Iterator[Finding]:
    name, wanted = topic.of(settings), plan(settings, topic)
    faults = list(shape_faults(settings, topic, shape))
    yield from (Finding(True, text) for text in faults)
    if not faults and shape.partitions < wanted.partitions:
        yield Finding(False, f"{name} has {shape.partitions} partitions, so no more workers can share it")
    actual = wanted.config | dict(config)

    def differs(key: str, effect: str, *, fatal: bool) -> Finding:
        return Finding(fatal, f"{name} has {key}={actual[key]}, so {effect}: set it to {wanted.config[key]}")

    def lower(key: str) -> bool:
        return key in wanted.config and _amount(actual[key]) < _amount(wanted.config[key])

    if {word.strip() for word in actual["cleanup.policy"].split(",")} != {wanted.config["cleanup.policy"]}:
        effect = "the crawl's state is deleted by age" if topic in COMPACTED else "unread messages can vanish"
        yield differs("cleanup.policy", effect, fatal=True)
    if lower("delete.retention.ms"):
        yield differs("delete.retention.ms", "a worker that was away can miss deletions", fatal=True)
    if int(actual.get("min.insync.replicas", 1)) > shape.replicas:
        yield Finding(
            True, f"{name} has fewer replicas than its min.insync.replicas, so it may refuse writes"
        )
    yield from (differs(key, effect, fatal=False) for key, effect in _IF_LOWER.items() if lower(key))
    if topic is Topic.URLS and actual["message.timestamp.type"] != wanted.config["message.timestamp.type"]:
        yield differs("message.timestamp.type", "a producer's clock decides when URLs expire", fatal=False)


def _amount(text: str) -> float:
    return float("inf") if int(text) < 0 else int(text)


def _configs(admin: AdminClient, names: list[str]) -> dict[str, dict[str, str]]:
    """Leaves out a topic that this user may not see the settings of, which `missing_acls` reports."""
    configs = {}
    resources = [ConfigResource(ResourceType.TOPIC, name) for name in names]
    with kafka_errors("cannot check the topics' settings"):
        answers = admin.describe_configs(resources, request_timeout=TIMEOUT) if names else {}
        for resource, answer in answers.items():
            try:
                entries = answer.result().items()
                configs[resource.name] = {key: each.value for key, each in entries if each.value is not None}
            except KafkaException as error:
                if not is_denial(error.args[0]) and error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                    raise
    return configs
