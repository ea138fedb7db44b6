"""The cache on a real `fetched` topic."""

import asyncio
import random
import time
import uuid
from datetime import UTC, datetime

import pytest
from confluent_kafka import TopicPartition
from msgspec.structs import replace

from tests.support.stages import Rig, eventually
from tidecrawl.agents.fetch.queue.state import State
from tidecrawl.agents.fetch.queue.upkeep import run_timers
from tidecrawl.agents.fetch.visit.cache import Cache, Changed, CopyGone, Unchanged, validators
from tidecrawl.infra.http.response import Response
from tidecrawl.schemas.messages import Fetch, Request
from tidecrawl.schemas.policy.rulebook import Rulebook
from tidecrawl.schemas.settings import DAY, MIB
from tidecrawl.schemas.state.frontier import Step, UrlRecord
from tidecrawl.streams.admin.topics import Topic, align_topics, group_of
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.outbox import Outbox
from tidecrawl.streams.io.statelog import StateLog

REQUEST = Request(id="r", url="https://a.test/", at=1)
HEADERS = [("content-type", "text/html; charset=utf-8"), ("etag", '"1"')]
PROSE = " ".join(f"word{n}" for n in range(400))


def page(markup):
    return Response(status=200, headers=HEADERS, body=f"<p>{PROSE}</p>{markup}".encode())


def noise(size):
    return Response(status=200, body=random.randbytes(size))


def fetch():
    now = datetime.now(UTC)
    return Fetch(id=uuid.uuid4().hex, at=now, status=200, error="", bytes=0, latency_ms=0, attempt=1)


def with_section(settings, name, **changes):
    return replace(settings, **{name: replace(getattr(settings, name), **changes)})


class Bench(Rig):
    def __init__(self, settings):
        super().__init__(settings)
        self.cache, self._outbox = Cache(settings, self.admin), Outbox(settings)

    async def store(self, response):
        return await self.cache.store_changed(self._outbox, REQUEST, fetch(), Changed(response), [], 0)

    async def compare(self, cached, response):
        return await self.cache.compare_with_copy(cached, REQUEST, fetch(), response)

    def usable(self, cached):
        return self.cache.usable(UrlRecord(request=REQUEST, step=Step.QUEUED, order=1, cached=cached))

    def read_all(self, stage, topic=Topic.FETCHED):
        name, ends = topic.of(self.settings), self.offsets.ends([topic])
        commits = clients.Commits(self.settings, group_of(self.settings, stage))
        commits.set([TopicPartition(name, number, end) for (_, number), end in ends.items()])


@pytest.fixture
async def bench():
    made = []

    async def bench(settings):
        made.append(Bench(settings))
        await made[-1].cache.check()
        return made[-1]

    yield bench
    for each in made:
        await each.cache.aclose()


async def test_the_threshold_steers_but_never_discards(bench, live_settings):
    rig = await bench(with_section(live_settings, "cache", change_threshold=0.05))
    cached = await rig.store(page("<!-- 1 -->in stock"))
    same = await rig.compare(cached, page("<!-- 2 -->in stock"))
    assert same.reason == "same_content"
    for known in (cached, same.cached):  # without the copy's hashes, and with them
        small, large = [await rig.compare(known, page(text)) for text in ("sold out", "new words " * 100)]
        assert (type(small), small.minor, type(large), large.minor) == (Changed, True, Changed, False)


async def test_a_users_analysis_may_read_comments(bench, live_settings):
    rig = await bench(with_section(live_settings, "extract", analyses=("mine:count",)))
    cached = await rig.store(page("<!-- 1 -->"))
    assert isinstance(await rig.compare(cached, page("<!-- 2 -->")), Changed)
    assert isinstance(await rig.compare(cached, page("<!-- 1 -->")), Unchanged)


async def test_a_change_that_a_loose_comparison_discarded_is_stored_at_the_next_fetch(bench, live_settings):
    rig, sold_out = await bench(live_settings), page("<button disabled>")
    copy = (await rig.store(page("<button>"))).copy
    # The record has the checksum and the validators of the body that was discarded.
    loose = replace(await rig.store(sold_out), copy=copy, essence=b"x" * 12, header_checksums=[])
    assert validators(rig.usable(loose)) == {}
    assert isinstance(await rig.compare(rig.usable(loose), sold_out), Changed)
    checked = await rig.compare(rig.usable(loose), page("<button>"))
    assert validators(rig.usable(checked.cached)) == {"If-None-Match": '"1"'}


async def test_a_304_updates_the_headers_that_stages_read(bench, live_settings):
    rig = await bench(live_settings)
    cached = await rig.store(page(""))

    async def answered(*headers):
        return await rig.compare(cached, Response(status=304, headers=list(headers)))

    for idle in (("date", "today"), HEADERS[0], ("content-type", "text/html")):
        assert (await answered(idle)).reason == "not_modified"
    plain = ("content-type", "text/plain")
    updated = (await answered(plain, ("content-length", "0"))).response
    assert updated == replace(page(""), headers=[HEADERS[1], plain])

    everything = [TopicPartition(Topic.FETCHED.of(live_settings), 0, -1)]
    for answer in rig.admin.delete_records(everything).values():
        answer.result()
    assert isinstance(await answered(plain), CopyGone)
    assert rig.usable(cached) is None


async def test_a_small_cap_waits_for_its_readers_takes_a_large_response_and_is_kept(bench, live_settings):
    settings = with_section(live_settings, "cache", max_bytes=3 * MIB)
    align_topics(clients.connect(settings), settings)
    await eventually(lambda: Rig(settings).config(Topic.FETCHED)["segment.bytes"] == str(MIB))
    rig = await bench(live_settings)  # which goes by the topic, not by its own settings
    large = await rig.store(noise(2 * MIB))
    rig.read_all("spider")
    stored = [await rig.store(noise(400_000)) for _ in range(4)]
    assert sorted(each.copy.partition for each in stored) == [1, 1, 2, 2]
    waiting = asyncio.create_task(rig.store(noise(400_000)))
    await rig.cache.check()
    assert rig.cache.space.is_full() and not waiting.done()
    assert (await bench(live_settings)).cache.space.is_full()  # as after a restart

    rig.read_all("extract")
    await rig.cache.check()
    assert rig.cache.space.is_unread(stored[0].copy) and not rig.cache.space.is_unread(large.copy)
    await waiting
    for _ in range(8):
        rig.read_all("extract")
        rig.read_all("spider")
        await rig.cache.check()
        last = await rig.store(noise(400_000))
    assert not rig.cache.space.is_full()
    await eventually(lambda: last.copy.offset - rig.offsets.starts([Topic.FETCHED])[Topic.FETCHED, 0] < 5)


@pytest.mark.parametrize(
    ("topic", "stage", "half"), [(Topic.FETCHED, "extract", 15), (Topic.PAGES, "sink", 7)]
)
async def test_fetching_pauses_at_half_of_the_retention(bench, live_settings, topic, stage, half):
    rig = await bench(live_settings)
    producer = clients.producer(live_settings)

    async def pauses_after(partition, days):
        written = int((time.time() - days * DAY) * 1000)
        producer.produce(topic.of(live_settings), b"x", partition=partition, timestamp=written)
        producer.flush(60)
        await rig.cache.check()
        return rig.cache.space.is_full()

    assert not await pauses_after(0, half - 1)
    rig.read_all(stage, topic)
    assert await pauses_after(1, half + 1)
    rig.read_all(stage, topic)
    assert not await pauses_after(1, 0)


async def test_a_record_outlives_its_time_while_its_copy_is_unread(bench, live_settings, tmp_path):
    async def permitted():
        pass

    rig, key, due = await bench(live_settings), b"k" * 16, time.time() + DAY
    state = State(StateLog(live_settings, Outbox(live_settings), Topic.FRONTIER_STATE, 0, tmp_path / "state"))
    await state.open(rig.admin)
    writer = asyncio.create_task(state.log.write_forever(permitted))
    cached = await rig.store(page(""))
    state.put_url(key, UrlRecord(request=REQUEST, step=Step.DONE, order=1, due=due, cached=cached))

    async def outlives_its_time():
        await state.log.sync()
        await rig.cache.check()
        run_timers(state, Rulebook(), live_settings, state.url(key).due + 1, rig.cache.space.is_unread)
        return state.url(key) is not None

    try:
        assert await outlives_its_time()
        rig.read_all("extract")
        assert not await outlives_its_time()
    finally:
        writer.cancel()
        await asyncio.wait([writer])
        state.log.close()
