import asyncio
import contextlib
import shutil

import pytest

from harness.crawls import until
from tidecrawl.schemas.errors import ServiceError
from tidecrawl.streams.admin.topics import Topic, ensure_topics, partition_counts
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.outbox import Outbox
from tidecrawl.streams.io.statelog import StateLog
from tidecrawl.streams.io.submitter import Submitter

STATE = Topic.FRONTIER_STATE


class Owner:
    """Opens partition 0, with an index from each value to its key."""

    def __init__(self, settings, folder):
        self.settings = settings
        self.folder = folder
        self.copy = folder / f"{STATE}-0"
        self.admin = clients.connect(settings)
        self.indexed = []

    def index(self, changes):
        found = {}
        for key, old, new in changes:
            self.indexed.append(key)
            found |= {b"V" + old: None} if old else {}
            found |= {b"V" + new: key} if new else {}
        return found

    @contextlib.asynccontextmanager
    async def opened(self, layout=1):
        self.indexed.clear()
        log = StateLog(self.settings, Outbox(self.settings), STATE, 0, self.folder)
        await log.open(self.admin, self.index, layout)
        await log.catch_up()
        self.writer = asyncio.create_task(log.write_forever(lambda: asyncio.sleep(0)))
        try:
            yield log
        finally:
            self.writer.cancel()
            log.close()

    async def write(self, *rounds):
        async with self.opened() as log:
            for changes in rounds:
                for key, value in changes.items():
                    log.put(key, value)
                await log.sync()

    def write_as_another(self, changes):
        with Submitter(self.settings) as submitter:
            for key, value in changes.items():
                submitter.send(STATE, key, value, 0)

    def make_topic_again(self):
        name = STATE.of(self.settings)
        self.admin.delete_topics([name])[name].result()
        until(lambda: STATE not in partition_counts(self.admin, self.settings))
        ensure_topics(self.admin, self.settings)


@pytest.fixture
def owner(live_settings, tmp_path):
    return Owner(live_settings, tmp_path / "state")


def contents(log):
    return dict(log.scan(b"A"))


async def test_a_put_is_read_at_once_and_applied_only_when_delivered(owner):
    async with owner.opened() as log:
        log.put(b"a", b"1")
        assert (log.get(b"a"), log.applied(b"a")) == (b"1", None)
        await log.sync()
        assert contents(log) == {b"a": b"1", b"V1": b"a"}
        log.put(b"a", None)
        assert (log.get(b"a"), log.applied(b"a")) == (None, b"1")
        await log.sync()
        assert contents(log) == {}


async def test_a_sound_copy_reads_only_what_is_new(owner):
    await owner.write({b"a": b"1"})
    owner.write_as_another({b"b": b"2"})
    async with owner.opened() as log:
        assert contents(log) == {b"a": b"1", b"b": b"2", b"V1": b"a", b"V2": b"b"}
    assert owner.indexed == [b"b"]


def garble(pattern):
    def harm(folder):
        files = list(folder.glob(pattern))
        assert files
        for file in files:
            file.write_bytes(b"\xff" * file.stat().st_size)

    return harm


def replace_with_file(folder):
    shutil.rmtree(folder)
    folder.write_text("not a folder")


HARMS = {
    "deleted": shutil.rmtree,
    "a file in its place": replace_with_file,
    "garbled manifest": garble("MANIFEST-*"),
    "garbled tables": garble("*.sst"),
    "garbled throughout": garble("*"),
    "marked as damaged": lambda folder: (folder / "DAMAGED").touch(),
}


async def test_a_harmed_copy_is_rebuilt(owner):
    await owner.write({b"a": b"1", b"b": b"2"}, {b"a": b"3", b"b": None})
    for name, harm in HARMS.items():
        harm(owner.copy)
        async with owner.opened() as log:
            assert contents(log) == {b"a": b"3", b"V3": b"a"}, name
        assert b"a" in owner.indexed, name


async def test_a_copy_with_another_layout_is_rebuilt(owner):
    await owner.write({b"a": b"1"})
    async with owner.opened(layout=2):
        assert owner.indexed == [b"a"]


async def test_a_copy_that_may_have_missed_deletions_is_rebuilt(owner, monkeypatch):
    await owner.write({b"a": b"1"})
    monkeypatch.setattr("tidecrawl.streams.io.statelog.TOMBSTONE_LIFE", 0)
    async with owner.opened():
        assert owner.indexed == []  # however old, it has missed nothing
    owner.write_as_another({b"b": b"2"})
    async with owner.opened():
        assert owner.indexed == [b"a", b"b"]


async def test_a_copy_of_a_topic_that_was_made_again_is_dropped(owner):
    await owner.write({b"a": b"1"})
    owner.make_topic_again()
    owner.write_as_another({b"b": b"2", b"c": b"3"})
    async with owner.opened() as log:
        assert contents(log) == {b"b": b"2", b"c": b"3", b"V2": b"b", b"V3": b"c"}


async def test_a_topic_made_again_under_a_writer_ends_it(owner):
    await owner.write({b"a": b"1", b"b": b"2"})
    async with owner.opened() as log:
        owner.make_topic_again()
        log.put(b"c", b"3")
        with pytest.raises(ServiceError, match="made again"):
            await asyncio.wait_for(owner.writer, 60)


async def test_anothers_writes_between_ours_are_applied_in_the_logs_order(owner):
    async with owner.opened() as log:
        log.put(b"a", b"1")
        await log.sync()
        owner.write_as_another({b"a": None, b"b": b"2", b"c": b"3"})
        log.put(b"b", b"4")
        await log.sync()
        assert contents(log) == {b"b": b"4", b"c": b"3", b"V4": b"b", b"V3": b"c"}


async def test_a_refused_write_is_an_outage_and_is_not_applied(owner):
    async with owner.opened() as log:
        log.put(b"a", bytes(owner.settings.kafka.max_message_bytes + 1))
        with pytest.raises(ServiceError, match="size limit"):
            await owner.writer
        assert contents(log) == {}
