"""The caps on a host's queue, the flood flag, and the end of expired records, over a real state log."""

import asyncio

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, ResourceType
from msgspec.structs import replace

from harness.crawls import page_hits
from tests.support.frontiers import ORIGIN, T, entries, fetch, give, request, tick, turn
from tidecrawl.agents.fetch.jobs.batches import Batch
from tidecrawl.infra.simweb import Host, SimWeb, Text
from tidecrawl.schemas.admitted import Admitted
from tidecrawl.schemas.messages import Purpose
from tidecrawl.schemas.settings import DAY, Queue
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io import clients


async def cut(frontier, now):
    """Carries out all cuts, and gives each request's reason."""
    reasons = {}
    while visit := frontier.next_batch(Batch.CUT, now):
        reasons |= {skip.request.id: skip.outcome.reason for skip in visit.skips}
        await frontier.visitor().visit(visit)
    return reasons


async def test_a_full_queue_loses_its_last_and_a_repeat_changes_nothing(own, live_settings):
    frontier = await own(replace(live_settings, queue=Queue(max_per_host=2)))
    low = [request(str(n)) for n in range(2500)]
    await give(frontier, *low)
    await give(frontier, request("high", priority=1))
    assert await cut(frontier, T) == {str(n): "queue_full" for n in range(1, 2500)}
    assert await give(frontier, *low) == []
    assert await cut(frontier, T) == {}
    assert [await fetch(frontier, T + 10 * n) for n in range(3)] == ["high", "0", None]
    assert await give(frontier, request("7", id="anew")) == []
    assert await fetch(frontier, T + 50) == "anew"


@pytest.mark.parametrize("queue", [Queue(max_per_host=1), Queue(max_age=10)])
async def test_errands_and_urls_in_hand_are_never_cut(own, live_settings, queue):
    frontier = await own(replace(live_settings, queue=queue))
    await give(frontier, request("a"), rules=None)
    assert turn(frontier, T).robots_first
    await give(
        frontier, *(request(name, purpose=Purpose.ROBOTS, reply=ORIGIN) for name in "xyz"), request("b")
    )
    assert list(await cut(frontier, T + 100)) == ["b"]


@pytest.mark.parametrize("queue", [Queue(max_per_host=1), Queue(max_age=10)])
async def test_a_cut_that_was_not_recorded_is_repeated_alike(own, live_settings, queue):
    await give(await own(), request("a"), request("b"))
    first, second = [await own(replace(live_settings, queue=queue)) for _ in range(2)]
    assert first.next_batch(Batch.CUT, T + 20).skips == second.next_batch(Batch.CUT, T + 90).skips != []


async def test_age_reaches_parked_hosts_retries_and_the_back_of_a_queue(own, live_settings):
    frontier = await own(replace(live_settings, queue=Queue(max_age=100)))
    await give(frontier, request("retry"), request("low", priority=-1), request("young", at=T + 50))
    assert await fetch(frontier, T, retry_at=T + 900, headers=[("retry-after", "900")]) == "retry"
    assert await cut(frontier, T + 99) == {}
    assert await cut(frontier, T + 101) == {"retry": "queue_age", "low": "queue_age"}
    assert await cut(frontier, T + 151) == {"young": "queue_age"}
    backlog = frontier.backlog(0, "w", 0, T + 151)
    assert (backlog.queued, backlog.retrying, backlog.parked, backlog.next_due) == (0, 0, [], None)


async def test_a_host_is_fetched_from_while_its_old_urls_are_being_cut(own, live_settings):
    frontier = await own(replace(live_settings, queue=Queue(max_age=100)))
    await give(frontier, request("old"), request("young", at=T + 50))
    assert [skip.request.id for skip in frontier.next_batch(Batch.CUT, T + 110).skips] == ["old"]
    assert await fetch(frontier, T + 110) == "young"


@pytest.mark.parametrize(
    ("counts", "gap", "flooded"),
    [
        ([300] * 7, 60, True),
        ([9000] * 6, 3600, True),
        ([3000], 60, False),
        ([3000] + [5] * 6, 60, False),
        ([110] * 7, 600, False),
    ],
)
async def test_a_flood_is_more_than_can_be_drained_again_and_again(own, caplog, counts, gap, flooded):
    frontier = await own()
    for spell, count in enumerate(counts):
        now = T + spell * gap
        frontier.take_in(Admitted(requests=[request(f"{spell}/{n}", at=now) for n in range(count)]), now)
        await frontier.state.log.sync()
        frontier.tick(now)
    found = [(host.host, host.arriving, host.draining) for host in frontier.backlog(0, "w", 0, now).flooded]
    assert found == [("a.example", counts[0] / gap, 2)] * flooded
    assert caplog.text.count("a.example receives") == flooded
    frontier.tick(now + 3 * gap)
    assert frontier.backlog(0, "w", 0, now).flooded == []


async def test_compaction_removes_expired_records_and_keeps_the_queue(own, live_settings):
    admin = clients.connect(live_settings)

    def alter(kind, name, config):
        changes = [ConfigEntry(*pair, incremental_operation=AlterConfigOpType.SET) for pair in config.items()]
        [answer] = admin.incremental_alter_configs(
            [ConfigResource(kind, name, incremental_configs=changes)]
        ).values()
        answer.result()

    alter(
        ResourceType.BROKER,
        str(admin.list_topics(timeout=60).controller_id),
        {"log.cleaner.backoff.ms": "500"},
    )
    shorter = {"segment.ms": "100", "delete.retention.ms": "100", "min.cleanable.dirty.ratio": "0"}
    alter(ResourceType.TOPIC, Topic.FRONTIER_STATE.of(live_settings), shorter)

    def url_keys():
        return [
            entry.key for entry in entries(live_settings, Topic.FRONTIER_STATE, 0) if entry.key[:1] == b"u"
        ]

    frontier = await own()
    await give(frontier, *(request(str(n)) for n in range(6)))
    for n in range(5):
        await fetch(frontier, T + 10 * n)
    await tick(frontier, T + 8 * DAY)
    [kept] = [key for key, _ in frontier.state.log.scan(b"u")]
    async with asyncio.timeout(180):
        while url_keys() != [kept]:
            frontier.state.log.put(b"z", None)  # only a write closes the active segment
            await asyncio.sleep(0.3)
    assert (await own()).state.totals.queued == 1


def test_a_running_crawl_cuts_a_host_that_it_may_not_visit(crawl):
    with SimWeb([Host(robots=Text("User-agent: *\nCrawl-delay: 900\n"))]) as web:
        crawl.settings |= {"queue.max_per_host": 5, "queue.max_age": 0.1, "fetch.nameservers": web.nameserver}
        crawl.run("crawl", "--from", crawl.file([web.url(0, f"/{n}") for n in range(20)]))
        query = "SELECT DISTINCT url FROM outcomes WHERE outcome = 'dropped' AND reason LIKE 'queue%'"
        assert len(crawl.column(query)) == 20
        assert not page_hits(web)
