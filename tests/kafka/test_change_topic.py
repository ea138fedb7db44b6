"""What the sink publishes on `changes`."""

import asyncio
import json
import secrets

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from tests.support.items import item
from tests.support.store_samples import URL, after, page
from tidecrawl.agents.sink.batch import Batch
from tidecrawl.agents.sink.changes.feed import ChangeFeed
from tidecrawl.infra.store import open_store
from tidecrawl.infra.store.feeds.changes import record_erasure
from tidecrawl.streams.io.outbox import Outbox


def published(settings, count):
    consumer = Consumer({"bootstrap.servers": settings.kafka.servers, "group.id": "index"})
    partitions = range(settings.kafka.partitions)
    consumer.assign([TopicPartition(f"{settings.name}.changes", n, OFFSET_BEGINNING) for n in partitions])
    by_key = {}
    for message in consumer.consume(count, 60) + consumer.consume(1, 0.5):
        by_key.setdefault(message.key().decode(), []).append(json.loads(message.value()))
    consumer.close()
    return by_key


def test_redeliveries_large_pages_and_other_writers(live_settings):
    settings, huge = live_settings, URL + "/huge"
    text = secrets.token_hex(settings.kafka.max_message_bytes // 2 + 1)

    async def sink(store):
        async def ask(query):
            return query(store)

        feed = ChangeFeed(settings, Outbox(settings), ask)
        batch = Batch(pages=[page(text="stored before a crash")], items=[item(0, "A")])
        batch.write_rows(store, settings)
        await feed.write(batch)
        await feed.write(batch)
        await feed.write(Batch(pages=[page(url=huge, markdown=text)]))
        Batch(pages=[page("2", at=after(1), text="replayed")]).write(store, settings)
        record_erasure(store, pages="0", items="1")
        await feed.send_recorded(ask)
        await feed.send_recorded(ask)

    with open_store(settings, owner=True) as store:
        asyncio.run(sink(store))
    messages = published(settings, 5)
    assert [each["text"] for each in messages[URL]] == ["stored before a crash", "replayed"]
    assert [each["change"] for each in messages["example.com sku:A"]] == ["upsert", "delete"]
    [cut] = messages[huge]
    assert (cut["truncated"], cut["text"]) == (True, "Text")
    assert cut["markdown"] and text.startswith(cut["markdown"])
