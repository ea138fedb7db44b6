"""`topics`: what a Kafka administrator must set up for a crawl."""

import shlex
from collections.abc import Iterator
from typing import Annotated

from msgspec.structs import asdict

from ....schemas.settings import Settings
from ...runtime.services import KafkaNeeds, check_kafka, kafka_needs, refuse_faults
from ..options import flag, with_settings
from ..printing import print_json, print_lines


@with_settings
def topics(
    settings: Settings,
    as_json: Annotated[bool, flag("--json", "One JSON object.")] = False,
    check: Annotated[bool, flag("--check", "Check them on the brokers instead.")] = False,
) -> None:
    if check:
        _check(settings, as_json)
        return
    needs = kafka_needs(settings)
    if as_json:
        print_json(asdict(needs) | {"acls": [acl._asdict() for acl in needs.acls]})
    else:
        print_lines(_script(needs, settings.kafka.servers or "localhost:9092"))


def _script(needs: KafkaNeeds, servers: str) -> Iterator[str]:
    def command(tool: str, words: list[str]) -> str:
        return f'{shlex.join([tool, "--bootstrap-server", servers, *words])} "$@"'

    yield "# Arguments go to each command, as in: sh this-file --command-config admin.properties"
    yield "set -e"
    for topic in needs.topics:
        words = ["--create", "--if-not-exists", "--topic", topic.name]
        words += ["--partitions", str(topic.partitions)]
        if topic.replication:
            words += ["--replication-factor", str(topic.replication)]
        words += [word for key, value in topic.config.items() for word in ("--config", f"{key}={value}")]
        yield command("kafka-topics.sh", words)
    yield "# For brokers with an authorizer. No ACL on the cluster is needed."
    for acl in needs.acls:
        words = ["--add", "--allow-principal", needs.principal, f"--{acl.resource}", acl.name]
        words += ["--resource-pattern-type", acl.pattern]
        words += [word for operation in acl.operations for word in ("--operation", operation)]
        yield command("kafka-acls.sh", words)


def _check(settings: Settings, as_json: bool) -> None:
    findings = check_kafka(settings)
    if as_json:
        kinds = {"errors": True, "warnings": False}
        print_json(
            {kind: [each.text for each in findings if each.fatal is fatal] for kind, fatal in kinds.items()}
        )
    refuse_faults(findings)
    if not as_json:
        print_lines(
            [f"Kafka at {settings.kafka.servers} has the topics and ACLs that {settings.name} needs."]
        )
