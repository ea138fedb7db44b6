"""Faust's settings for a stage: one app and one group, with no web server, producer, table or topic of its own."""

import asyncio
import logging
from typing import Any

import faust
from faust.app.base import BootStrategy

from ...schemas.settings import MIB, Settings
from ..admin.access import guard, verify
from ..admin.groups import tls_context
from ..admin.topics import group_of
from .faust_internals import PollConsumer


class _ConsumerOnly(BootStrategy):
    # Faust's producer only logs a rejected send. Stages send through the outbox.
    enable_kafka_producer = False
    enable_sensors = False


class _App(faust.App):
    logger = logging.getLogger("faust.app")
    BootStrategy = _ConsumerOnly

    guarded: tuple[Settings, str]

    async def on_first_start(self) -> None:
        """Faust would make folders for tables here, in the user's working directory."""

    async def start(self) -> None:
        """On a secured cluster this lasts as long as the stage, and raises AccessError once it is shut out."""
        if self.guarded[0].kafka.protocol != "plaintext":
            await asyncio.to_thread(verify, *self.guarded)
        await super().start()
        await guard(*self.guarded)


def make_app(settings: Settings, stage: str, instance: str, batch: int) -> faust.App:
    session = settings.kafka.session_timeout
    app = _App(
        group_of(settings, stage),
        broker=[f"kafka://{server.strip()}" for server in settings.kafka.servers.split(",")],
        broker_client_id=f"tidecrawl-{stage}",
        broker_credentials=_credentials(settings),
        broker_session_timeout=session,
        broker_heartbeat_interval=session / 5,
        broker_rebalance_timeout=2 * session,
        broker_request_timeout=2 * session + 10,
        # A batch waits out an outage of ClickHouse, however long.
        broker_max_poll_interval=7 * 86_400.0,
        broker_commit_interval=86_400.0,  # Faust has nothing to commit
        broker_max_poll_records=batch,
        consumer_group_instance_id=instance,
        consumer_max_fetch_size=MIB,
        consumer_auto_offset_reset="earliest",
        stream_wait_empty=False,
        stream_recovery_delay=0.0,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        key_serializer="raw",
        value_serializer="raw",
        web_enabled=False,
    )
    app.guarded = settings, stage
    app.transport.Consumer = PollConsumer  # type: ignore[misc]
    return app


def _credentials(settings: Settings) -> Any:
    kafka = settings.kafka
    context = tls_context(kafka)
    if kafka.protocol.startswith("sasl"):
        # Without the context here, Faust sends the password in the clear.
        return faust.SASLCredentials(
            username=kafka.username,
            password=kafka.password,
            mechanism=kafka.sasl_mechanism,
            ssl_context=context,
        )
    return faust.SSLCredentials(context) if context else None
