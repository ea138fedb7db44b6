"""The sink gives up waiting only for a reading that is on no topic."""

import asyncio

from tests.support.endings import batch_of, fetched, unread
from tests.support.store_samples import page
from tidecrawl.agents.sink.results.resolving import Results
from tidecrawl.infra.store import open_store
from tidecrawl.infra.store.feeds.results import jobs_awaiting
from tidecrawl.schemas.output.results import UrlResult
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io.codecs import decode
from tidecrawl.streams.io.follow import Follower
from tidecrawl.streams.io.outbox import Outbox


def test_only_a_wait_with_nothing_on_its_way_is_ended(live_settings):
    async def ask(query):
        return query(store)

    async def run():
        results = Results(live_settings, outbox := Outbox(live_settings), ask)
        parcel = outbox.parcel()
        parcel.send(Topic.PAGES, "", page("late"))
        parcel.send_outcomes([unread("empty")])
        await parcel.delivered()
        await results.take(batch_of(*(fetched(id, id, job=id) for id in ("lost", "late", "empty"))))
        await results.end_abandoned(ask, patience=0)

    with open_store(live_settings, owner=True) as store:
        asyncio.run(run())
        assert jobs_awaiting(store) == {"late", "empty"}
    sent = []
    for partition in range(live_settings.kafka.partitions):
        with Follower(live_settings, Topic.RESULTS, partition) as follower:
            sent += [decode(UrlResult, entry.value) for chunk in follower.catch_up() for entry in chunk]
    assert [(each.request_id, each.result, each.reason) for each in sent] == [("lost", "unread", "not_read")]
