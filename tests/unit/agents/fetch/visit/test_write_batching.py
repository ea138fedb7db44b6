"""Responses that come fast are stored together."""

import asyncio
from collections import Counter

import pytest

from tidecrawl.agents.fetch.visit.write_batching import WriteBatcher
from tidecrawl.schemas.settings import Fetch, Politeness, Settings
from tidecrawl.streams.admin.topics import Topic

PARTITIONS = {Topic.FETCHED: 4, Topic.OUTCOMES: 3}


async def routes(convoy, count):
    return await asyncio.gather(*(convoy.join() for _ in range(count)))


async def test_few_responses_go_at_once_and_by_their_keys():
    assert await routes(WriteBatcher(Settings(), PARTITIONS), 20) == [{}] * 20


async def test_many_go_in_groups_that_take_each_topic_s_partitions_in_turn():
    convoy = WriteBatcher(Settings(), PARTITIONS)
    await routes(convoy, 500)
    found = await routes(convoy, 600)
    assert Counter(route[Topic.FETCHED] for route in found) == dict.fromkeys(range(4), 150)
    assert Counter(route[Topic.OUTCOMES] for route in found) == dict.fromkeys(range(3), 200)
    assert found[:50] == [found[0]] * 50


@pytest.mark.parametrize(
    "settings", [Settings(politeness=Politeness(delay=0)), Settings(fetch=Fetch(concurrency=4))]
)
async def test_none_waits_where_that_would_slow_the_crawl(settings):
    assert await routes(WriteBatcher(settings, PARTITIONS), 500) == [{}] * 500


async def test_a_cancelled_visit_holds_up_no_other():
    convoy = WriteBatcher(Settings(), PARTITIONS)
    await routes(convoy, 500)
    first, second = asyncio.create_task(convoy.join()), asyncio.create_task(convoy.join())
    await asyncio.sleep(0)
    first.cancel()
    assert (await asyncio.wait_for(second, 60)).keys() == PARTITIONS.keys()
