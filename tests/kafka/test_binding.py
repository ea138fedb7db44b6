"""Which database a crawl's sink may write to."""

import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from threading import Barrier

import pytest
from confluent_kafka import TopicPartition
from msgspec.structs import replace

from harness.clickhouse_front import running_front
from tests.support.store_samples import outcome
from tidecrawl.agents.sink import binding
from tidecrawl.console.erasing import erase, erasure_of
from tidecrawl.infra.store import open_store
from tidecrawl.infra.store.tables import retention, rows
from tidecrawl.schemas.settings import ClickHouse
from tidecrawl.streams.admin.topics import Topic, group_of
from tidecrawl.streams.io.clients import Commits
from tidecrawl.streams.io.codecs import encode
from tidecrawl.streams.io.submitter import Submitter


def embedded(settings, name):
    return replace(settings, data=str(settings.folder / name))


def start(settings):
    """What a sink does before it joins its group. False if it is refused."""
    with open_store(settings, owner=True) as store:
        try:
            binding.bind(settings, store)
        except binding.WrongDatabaseError as error:
            assert "`tidecrawl replay sink`" in str(error)
            return False
    return True


def consumed_outcomes(live_settings):
    """Leaves Kafka as a sink that made no binding would."""
    outcomes = [outcome(str(n), at=datetime.now(UTC)) for n in range(10)]
    with Submitter(live_settings) as submitter:
        for each in outcomes:
            submitter.send(Topic.OUTCOMES, b"", encode(each), 0)
    done = TopicPartition(Topic.OUTCOMES.of(live_settings), 0, len(outcomes))
    Commits(live_settings, group_of(live_settings, "sink")).set([done])
    return outcomes


def test_an_unbound_crawl_keeps_its_database_when_its_rows_are_erased(live_settings):
    with open_store(live_settings, owner=True) as store:
        rows.write(store, [], consumed_outcomes(live_settings), [])
    erase(live_settings, [erasure_of("site", "example.com")])
    assert start(live_settings)


def test_an_unbound_crawl_belongs_to_the_database_with_its_rows(live_settings):
    outcomes = consumed_outcomes(live_settings)
    empty, thief, own = (embedded(live_settings, name) for name in ("empty", "thief", "own"))
    for settings, share in ((thief, outcomes[:2]), (own, outcomes[2:])):
        with open_store(settings, owner=True) as store:
            rows.write(store, [], share, [])
    with pytest.raises(binding.WrongDatabaseError):
        binding.check(empty)
    assert not empty.folder.exists()
    assert [start(each) for each in (empty, thief, own, thief)] == [False, False, True, False]


def test_a_copy_takes_the_databases_place_only_while_it_lacks_nothing(live_settings):
    own, backup, restored = (embedded(live_settings, name) for name in ("own", "backup", "restored"))
    assert start(replace(own, clickhouse=ClickHouse(retention=0)))
    for copy in (backup, restored):
        shutil.copytree(own.folder, copy.folder, symlinks=True)
    assert [start(each) for each in (restored, own, backup, restored)] == [True, False, False, True]

    binding.move(new := embedded(live_settings, "new"))
    assert [start(each) for each in (restored, new)] == [False, True]
    with open_store(new) as store:
        assert retention.in_force(store)["retention"] == 0


def test_sinks_that_start_together_agree_and_stop_if_the_crawl_is_moved(live_settings, tmp_path):
    def race(settings):
        with open_store(settings, owner=True) as store:
            barrier.wait()
            try:
                return binding.bind(settings, store)
            except binding.WrongDatabaseError:
                return None

    barrier = Barrier(4)
    with running_front(tmp_path / "one") as one, running_front(tmp_path / "other") as other:
        servers = [replace(live_settings, clickhouse=ClickHouse(url=each.url)) for each in (one, other)]
        for settings in servers:
            with open_store(settings, owner=True):
                pass
        with ThreadPoolExecutor(4) as threads:
            bound = list(threads.map(race, servers * 2))
        assert [bool(each) for each in bound] in ([True, False] * 2, [False, True] * 2)
        winner = 0 if bound[0] else 1
        binding.move(servers[1 - winner])
        with open_store(servers[winner]) as store, pytest.raises(binding.WrongDatabaseError):
            asyncio.run(asyncio.wait_for(binding.keep_bound(servers[winner], store, bound[winner]), 60))
