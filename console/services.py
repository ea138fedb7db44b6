"""Brings up what a command needs: Kafka, the crawl's topics, and its stages."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from confluent_kafka.admin import AdminClient
from msgspec.structs import replace

from ..infra.broker import Broker, kafka_for
from ..infra.store import open_store
from ..infra.supervisor import Supervisor
from ..schemas.errors import InputError
from ..schemas.settings import Kafka, Settings
from ..streams import clients
from ..streams.topics import Topic, align_topics, ensure_topics, partition_counts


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
        kafka = broker.settings.kafka
        if kafka.partitions == Kafka().partitions and Topic.FRONTIER_STATE in counts:
            # The count was chosen when the crawl was made, and need not be said again.
            broker.settings = replace(
                broker.settings, kafka=replace(kafka, partitions=counts[Topic.FRONTIER_STATE])
            )
        ensure_topics(admin, broker.settings)
        yield Services(broker, admin)


def check_clickhouse(settings: Settings) -> None:
    """A wrong address or password is better told now than waited out as an outage."""
    if settings.clickhouse.url:
        with open_store(settings, owner=True):
            pass


@contextmanager
def supervised(services: Services, stages: Iterable[str], *, share: bool) -> Iterator[Supervisor]:
    align_topics(services.admin, services.settings)
    with Supervisor(services.broker, stages, f"{__package__}.worker", share=share) as supervisor:
        if borrowed := supervisor.borrowed():
            say(
                f"Another command runs {', '.join(borrowed)} in {services.settings.folder}, with its own settings. "
                "This one takes over if that one ends."
            )
        yield supervisor
