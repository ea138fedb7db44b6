"""What the change feed adds to the sink: `python -m benchmarks.change_feed`, under a minute.

Batches of new pages go to embedded ClickHouse and local Kafka. It gives this process's CPU, without the broker's.
"""

import asyncio
import tempfile
import time
from datetime import UTC, datetime
from statistics import median

from tests.support.store_samples import outcome, page
from tidecrawl.agents.sink.batch import Batch
from tidecrawl.agents.sink.changes.feed import ChangeFeed
from tidecrawl.infra.broker import kafka_for
from tidecrawl.infra.simweb.articles import article
from tidecrawl.infra.store import open_store
from tidecrawl.schemas.settings import Settings
from tidecrawl.streams.admin.topics import ensure_topics
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.outbox import Outbox

ROUNDS = 12


def batch_of(name: str, size: int) -> Batch:
    urls, now = [f"https://example.com/{name}/{n}" for n in range(size)], datetime.now(UTC)
    return Batch(
        pages=[page(url, url, now, text=article(url, 5000, "en", "utf-8").decode()) for url in urls],
        outcomes=[outcome(url, url=url, at=now, status=200) for url in urls],
    )


async def measure(settings: Settings) -> None:
    with open_store(settings, owner=True) as store:

        async def ask(query):
            return query(store)

        feed = ChangeFeed(settings, Outbox(settings), ask)
        for size in (10, 400):
            without, with_feed = [], []
            for round in range(ROUNDS):
                one, other = batch_of(f"a{size}-{round}", size), batch_of(f"b{size}-{round}", size)
                start = time.process_time()
                one.write_rows(store, settings)
                between = time.process_time()
                await feed.write(other)
                without.append(1000 * (between - start))
                with_feed.append(1000 * (time.process_time() - between))
            before, after = median(without), median(with_feed)
            print(
                f"{size} pages a batch: {before:.0f} CPU-ms to store, {after:.0f} with the feed, "
                f"which is {(after - before) / size:.2f} more a page"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, kafka_for(Settings(data=folder)) as broker:
        ensure_topics(clients.connect(broker.settings), broker.settings)
        asyncio.run(measure(broker.settings))
