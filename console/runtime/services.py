"""Brings up what a command needs: Kafka, the crawl's topics, and its stages."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from confluent_kafka.admin import AdminClient
from msgspec.structs import replace

from ...agents.sink import binding
from ...infra.broker import Broker, kafka_for
from ...infra.processes.supervisor import Supervisor
from ...infra.store import open_store
from ...schemas.errors import InputError, SettingError
from ...schemas.settings import Kafka, Settings
from ...streams.admin.sources import Sources
from ...streams.admin.topic_checks import Finding, review
from ...streams.admin.topics import BRIDGE, Topic, align_topics, ensure_topics, partition_counts, stages_of
from ...streams.io import clients
from ..rules import publish_config_rules

_SETTLING = 3.0

log = logging.getLogger(__name__)


class Services(NamedTuple):
    broker: Broker
    admin: AdminClient

    @property
    def settings(self) -> Settings:
        return self.broker.settings


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def connected(settings: Settings, *, create: bool) -> Iterator[Services]:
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
    """The count was chosen when the crawl was made, and need not be said again."""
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


def check_source(settings: Settings) -> None:
    from ...agents.bridge.url_finder import Reader

    Reader(settings)


def _prepare(services: Services, stages: list[str]) -> None:
    admin, settings = services.admin, services.settings
    deadline = 0.0
    if settings.kafka.manage_topics:
        with suppress(clients.AccessError):  # the review tells whether they can be used as they are
            align_topics(admin, settings)
            deadline = time.monotonic() + _SETTLING
    if not services.broker.local or BRIDGE in stages:
        findings = review(admin, settings, stages)
        # A change takes a moment to reach every broker.
        while any(finding.fatal for finding in findings) and time.monotonic() < deadline:
            time.sleep(0.2)
            findings = review(admin, settings, stages)
        refuse_faults(findings)
    if BRIDGE in stages:
        Sources(admin, settings).pin()
    if settings.rule is not None:
        publish_config_rules(admin, settings, settings.rule)


def check_clickhouse(settings: Settings) -> None:
    """A wrong address or password is better told now than waited out as an outage."""
    if settings.clickhouse.url:
        with open_store(settings, owner=True):
            pass


@contextmanager
def supervised(
    services: Services, stages: Iterable[str], *, share: bool, quiet: bool = False
) -> Iterator[Supervisor]:
    stages = list(stages)
    if "judge" in stages:  # a slip in one of its files is better told now than by a stage that gives up
        from ...agents.judge.labelling import Labeller

        Labeller(services.settings.judge)
    if "sink" in stages:
        binding.check(services.settings)
    _prepare(services, stages)
    with Supervisor(services.broker, stages, f"{__package__}.worker", share=share) as supervisor:
        if not quiet and (borrowed := supervisor.borrowed()):
            say(
                f"Another command runs {', '.join(borrowed)} in {services.settings.folder}, with its own settings. "
                "This one takes over if that one ends."
            )
        yield supervisor
