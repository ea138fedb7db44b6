"""`topics`: what a Kafka administrator must set up for a crawl."""

import shlex
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from ....schemas.errors import InputError
from ....schemas.settings import Settings
from ..options import with_settings
from ..printing import print_json, print_lines


@with_settings
def topics(
    settings: Settings,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Check them on the brokers instead.")] = False,
) -> None:
    """Print the topics and ACLs that the crawl needs, as commands for a Kafka administrator."""
    from ....streams.admin.access import needed_acls
    from ....streams.admin.topics import Topic, plan

    if check:
        _check(settings, as_json)
        return
    kafka = settings.kafka
    needs = {
        "principal": f"User:{kafka.username or ('CERTIFICATE_SUBJECT' if kafka.cert_file else 'ANONYMOUS')}",
        "topics": [
            {"name": topic.of(settings), "replication": kafka.replication or None}
            | plan(settings, topic)._asdict()
            for topic in Topic
        ],
        "acls": [acl._asdict() for acl in needed_acls(settings)],
    }
    if as_json:
        print_json(needs)
    else:
        print_lines(_script(needs, kafka.servers or "localhost:9092"))


def _script(needs: dict[str, Any], servers: str) -> Iterator[str]:
    def command(tool: str, words: list[str]) -> str:
        return f'{shlex.join([tool, "--bootstrap-server", servers, *words])} "$@"'

    yield "# Arguments go to each command, as in: sh this-file --command-config admin.properties"
    yield "set -e"
    for topic in needs["topics"]:
        words = ["--create", "--if-not-exists", "--topic", topic["name"]]
        words += ["--partitions", str(topic["partitions"])]
        if topic["replication"]:
            words += ["--replication-factor", str(topic["replication"])]
        words += [word for key, value in topic["config"].items() for word in ("--config", f"{key}={value}")]
        yield command("kafka-topics.sh", words)
    yield "# For brokers with an authorizer. No ACL on the cluster is needed."
    for acl in needs["acls"]:
        words = ["--add", "--allow-principal", needs["principal"], f"--{acl['resource']}", acl["name"]]
        words += ["--resource-pattern-type", acl["pattern"]]
        words += [word for operation in acl["operations"] for word in ("--operation", operation)]
        yield command("kafka-acls.sh", words)


def _check(settings: Settings, as_json: bool) -> None:
    from ....streams.admin.topic_checks import review
    from ....streams.admin.topics import stages_of
    from ....streams.io.clients import connect
    from ...runtime.services import adopt_partitions, refuse_faults

    if not settings.kafka.servers:
        raise InputError("--check is for your own Kafka: name it with --kafka")
    admin = connect(settings)
    findings = review(admin, adopt_partitions(admin, settings), stages_of(settings))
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
