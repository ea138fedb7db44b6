"""One partition of a compacted topic, with a local copy in RocksDB.

The topic is the truth. The copy holds only what the broker has taken, in the log's order, with the offset in the
same write batch, so it can be deleted at any time and is rebuilt. Faust's own tables cannot be written from a
timer, have no range scan, and can be ahead of their changelog after a crash.
"""

import asyncio
import logging
import shutil
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

import msgspec
from confluent_kafka import TopicCollection
from confluent_kafka.admin import AdminClient
from rocksdict import (
    BlockBasedIndexType,
    BlockBasedOptions,
    Cache,
    DBCompressionType,
    Options,
    Rdict,
    WriteBatch,
    WriteOptions,
)

from ...schemas.errors import MessageError, ServiceError
from ...schemas.settings import MIB, Settings
from ..admin.topics import TOMBSTONE_LIFE, Topic
from .clients import TIMEOUT, kafka_errors
from .follow import Entry, Follower
from .outbox import Outbox

_POSITION = b"\x00position"

log = logging.getLogger(__name__)

Changes = dict[bytes, bytes | None]
Indexer = Callable[[Iterable[tuple[bytes, bytes | None, bytes | None]]], Changes]
"""From (key, old value, new value) to local keys that change with them. Those start with a capital letter."""


class _Position(msgspec.Struct):
    topic_id: str
    layout: int
    offset: int
    at: float  # when the copy was last known to be abreast of the log


@cache
def _block_cache() -> Cache:
    return Cache(128 * MIB)


def _open(folder: Path) -> Rdict:
    table = BlockBasedOptions()
    table.set_block_cache(_block_cache())
    table.set_bloom_filter(10, False)
    # In the shared cache, and in small pieces, so that their memory does not grow with the queue.
    table.set_index_type(BlockBasedIndexType.two_level_index_search())
    table.set_partition_filters(True)
    table.set_cache_index_and_filter_blocks(True)
    table.set_pin_top_level_index_and_filter(True)
    table.set_pin_l0_filter_and_index_blocks_in_cache(True)
    options = Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_block_based_table_factory(table)
    options.set_write_buffer_size(8 * MIB)
    options.set_max_write_buffer_number(2)
    options.set_max_bytes_for_level_base(64 * MIB)
    options.set_compression_type(DBCompressionType.lz4())
    options.set_keep_log_file_num(2)
    options.set_max_log_file_size(MIB)
    folder.mkdir(parents=True, exist_ok=True)
    return Rdict(str(folder), options)


class StateLog:
    def __init__(
        self, settings: Settings, outbox: Outbox, topic: Topic, partition: int, folder: Path
    ) -> None:
        self.settings = settings
        self._outbox = outbox
        self._topic = topic
        self._partition = partition
        self._folder = folder / f"{topic}-{partition}"
        self._damaged = self._folder / "DAMAGED"
        self._db: Rdict | None = None
        self._fresh: Changes = {}  # put, and not yet sent
        self._sent: Changes = {}  # sent, and not yet applied
        # A look-up costs more as the copy grows, so applying a put does not repeat the one that led to it.
        self._last_read: tuple[bytes, bytes | None] = (b"", None)
        self._replaced: Changes = {}
        self._fresh_applied = asyncio.Event()
        self._sent_applied = asyncio.Event()
        self._dirty = asyncio.Event()
        self._applying = asyncio.Lock()

    async def open(self, admin: AdminClient, index: Indexer, layout: int) -> None:
        """Opens the copy, or an empty one if it cannot be trusted. `layout` is the version of the indexes."""
        self._index = index
        topic_id, end = await asyncio.to_thread(self._describe, admin)
        self._position = _Position(topic_id, layout, 0, time.time())
        if fault := self._try_copy(end):
            log.warning("rebuilding %s from Kafka: %s", self._folder, fault)
            self.close()
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder.unlink(missing_ok=True)
            try:
                self._db = _open(self._folder)
            except Exception as error:  # rocksdict raises nothing more exact
                raise ServiceError(f"cannot open {self._folder}: {error}") from None

    def _describe(self, admin: AdminClient) -> tuple[str, int]:
        name = self._topic.of(self.settings)
        with kafka_errors(f"cannot describe {name}"):
            topic = admin.describe_topics(TopicCollection([name]), request_timeout=TIMEOUT)[name].result()
        with Follower(self.settings, self._topic, self._partition) as follower:
            return str(topic.topic_id), follower.end()

    def _try_copy(self, end: int) -> str:
        if self._damaged.exists():
            return "it was found damaged"
        try:
            self._db = _open(self._folder)
            stored = self._db.get(_POSITION)
            if stored is None:
                return "it has no position" if next(self.scan(b""), None) else ""
            position = msgspec.msgpack.decode(stored, type=_Position)
        except Exception as error:
            return str(error)
        if position.topic_id != self._position.topic_id or position.offset > end:
            return "the topic is not the one that it was made from"
        if position.layout != self._position.layout:
            return "another version of tidecrawl made it"
        if position.offset < end and time.time() - position.at > TOMBSTONE_LIFE * 0.9:
            return "it is so old that it may have missed deletions"
        self._position = position
        return ""

    def close(self) -> None:
        db, self._db = self._db, None
        if db is not None:
            try:
                db.close()
            except Exception as error:
                log.warning("could not save %s, which will catch up from Kafka: %s", self._folder, error)

    @property
    def _copy(self) -> Rdict:
        if self._db is None:
            raise ServiceError(f"{self._folder} is closed")
        return self._db

    def _broken(self, error: Exception) -> ServiceError:
        if "No space left" not in str(error) and self._folder.is_dir():
            self._damaged.touch()
        return ServiceError(
            f"the local state in {self._folder} failed, and will be rebuilt from Kafka: {error}"
        )

    def get(self, key: bytes) -> bytes | None:
        """The newest value, delivered or not."""
        if key in self._fresh:
            return self._fresh[key]
        if key in self._sent:
            return self._sent[key]
        self._last_read = key, self.applied(key)
        return self._last_read[1]

    def is_settled(self, key: bytes) -> bool:
        """Whether the indexes reflect the key's newest value."""
        return key not in self._fresh and key not in self._sent

    def applied(self, key: bytes) -> bytes | None:
        copy = self._copy
        try:
            value: bytes | None = copy.get(key)
        except Exception as error:
            raise self._broken(error) from None
        return value

    def scan(self, start: bytes, *, backwards: bool = False) -> Iterator[tuple[bytes, bytes]]:
        """Applied keys from `start` on, in order. Drop it before the next await."""
        cursor = self._copy.iter()
        try:
            (cursor.seek_for_prev if backwards else cursor.seek)(start)
            step = cursor.prev if backwards else cursor.next
            while cursor.valid():
                yield cursor.key(), cursor.value()
                step()
            cursor.status()
        except Exception as error:
            raise self._broken(error) from None

    def under(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """As `scan`, for the keys that have the prefix. They are given without it, and so is `start`."""
        for key, value in self.scan(prefix + start):
            if not key.startswith(prefix):
                return
            yield key[len(prefix) :], value

    def put(self, key: bytes, value: bytes | None) -> None:
        if self._last_read[0] == key and key not in self._sent:
            self._replaced[key] = self._last_read[1]
        self._fresh[key] = value
        self._dirty.set()

    async def sync(self) -> None:
        """Returns when all that was put before is delivered and applied."""
        if self._fresh:
            await self._fresh_applied.wait()
        elif self._sent:
            await self._sent_applied.wait()

    async def write_forever(self, permission: Callable[[], Awaitable[None]]) -> None:
        name = self._topic.of(self.settings)
        while True:
            await self._dirty.wait()
            await permission()
            self._dirty.clear()
            self._sent, self._fresh = self._fresh, {}
            self._sent_applied, self._fresh_applied = self._fresh_applied, asyncio.Event()
            parcel, known = self._outbox.parcel(), self._position.offset
            for key, value in self._sent.items():
                parcel.send_bytes(name, key, value, self._partition)
            try:
                await parcel.delivered()
            except MessageError as error:
                raise ServiceError(str(error)) from None
            if min(parcel.offsets) < known:
                raise self._broken(ServiceError(f"{name} was cut short, or deleted and made again"))
            async with self._applying:
                start, end = self._position.offset, self._position.offset + len(self._sent)
                if min(parcel.offsets) == start and max(parcel.offsets) == end - 1:
                    self._apply(self._sent, end)
                else:  # an earlier owner's last writes came between ours
                    await self._read_rest()
            self._sent = {}
            self._sent_applied.set()

    async def catch_up(self) -> None:
        """Applies what others have written."""
        async with self._applying:
            await self._read_rest()

    async def _read_rest(self) -> None:
        while True:
            follower = Follower(self.settings, self._topic, self._partition, self._position.offset)
            chunks = follower.catch_up()
            while entries := await asyncio.to_thread(_next_chunk, chunks):
                self._apply(
                    {entry.key: entry.value for entry in entries}, entries[-1].offset + 1, abreast=False
                )
            await asyncio.to_thread(follower.close)
            if entries is not None:
                self._apply({}, max(follower.position, self._position.offset))
                return

    def _apply(self, changes: Changes, offset: int, *, abreast: bool = True) -> None:
        old, self._last_read = self._replaced, (b"", None)
        indexes = self._index(
            (key, old.pop(key) if key in old else self.applied(key), value) for key, value in changes.items()
        )
        batch = WriteBatch(raw_mode=True)
        for key, value in (*changes.items(), *indexes.items()):
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        self._position.offset = offset
        if abreast:
            self._position.at = time.time()
        batch.put(_POSITION, msgspec.msgpack.encode(self._position))
        unlogged = WriteOptions()  # the topic is the write-ahead log
        unlogged.disable_wal = True  # type: ignore[assignment, method-assign]
        copy = self._copy
        try:
            copy.write(batch, unlogged)
        except Exception as error:
            raise self._broken(error) from None


def _next_chunk(chunks: Iterator[list[Entry]]) -> list[Entry] | None:
    """Empty at the end, and None if the broker is away."""
    try:
        return next(chunks, [])
    except ServiceError as error:
        log.warning("%s; trying again", error)
        time.sleep(1)
        return None
