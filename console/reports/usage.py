"""What a crawl keeps and where: the figures of `status` that come from disks, topics and ClickHouse."""

import os
import queue
import shutil
import threading
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from ...infra.store import NoCrawlError, open_store
from ...infra.store.engines.embedded import has_database
from ...infra.store.feeds.results import ignored_fields
from ...infra.store.reports.totals import free_bytes, table_sizes
from ...infra.store.tables import retention
from ...infra.store.tables.failures import DeadLetters, Selection, loss_notices
from ...schemas.dead_letters import Dead
from ...schemas.errors import MessageError, TidecrawlError
from ...schemas.labels import LOST
from ...schemas.outcomes import moment
from ...schemas.settings import Settings
from ...streams.admin.offsets import Offsets
from ...streams.admin.topics import Topic
from ...streams.io.codecs import decode
from ...streams.io.follow import Follower
from ...streams.io.lookup import Lookup

_STORE_TIMEOUT = 15.0
_READING_TIME = 5.0


class Stored(Struct, kw_only=True):
    error: str | None = None  # why ClickHouse gave no answer
    tables: dict[str, dict[str, int]] = {}
    retention: dict[str, float] = {}
    free: int | None = None
    dead_letters: int | None = None
    notices: dict[str, int] = {}
    ignored_fields: dict[str, int] = {}


class TopicUse(Struct):
    messages: int
    bytes: int | None  # None on a user's Kafka, since the client has no call that gives a topic's size


class DiskUse(Struct):
    topics: dict[str, TopicUse]
    tables: dict[str, dict[str, int]]
    state: int  # bytes in the data folder, apart from Kafka's and ClickHouse's
    free: int


class Replayable(Struct):
    """Partitions are trimmed one by one, so some responses may be missing until `complete_since`."""

    oldest: datetime | None
    complete_since: datetime | None


def stored(settings: Settings) -> Stored:
    """Answers in bounded time, even if ClickHouse is down, frozen or locked by another command."""
    answers: queue.SimpleQueue[Stored] = queue.SimpleQueue()
    threading.Thread(target=lambda: answers.put(_ask_store(settings)), daemon=True).start()
    try:
        return answers.get(timeout=_STORE_TIMEOUT)
    except queue.Empty:
        return Stored(error=f"no answer in {_STORE_TIMEOUT:.0f} s")


def _ask_store(settings: Settings) -> Stored:
    try:
        if not (settings.clickhouse.url or has_database(settings.folder / "clickhouse")):
            return Stored(dead_letters=0)  # without the cost of starting the engine
        with open_store(settings) as store:
            notices = loss_notices(store)
            return Stored(
                tables=table_sizes(store),
                retention=retention.in_force(store),
                free=free_bytes(store),
                dead_letters=DeadLetters(store, Selection()).count() - len(notices),
                notices=notices,
                ignored_fields=ignored_fields(store),
            )
    except NoCrawlError:
        return Stored(dead_letters=0)
    except TidecrawlError as error:
        return Stored(error=str(error))


def notices_in_kafka(settings: Settings, offset: int) -> dict[str, int]:
    """Notices of loss on `dead` from that offset, as many as can be read in a few seconds."""
    found = {}
    deadline = time.monotonic() + _READING_TIME
    with Follower(settings, Topic.DEAD, 0, offset) as follower:
        for chunk in follower.catch_up():
            for entry in chunk:
                if entry.value and LOST.encode() in entry.value:
                    with suppress(MessageError):
                        if (letter := decode(Dead, entry.value)).lost:
                            found[letter.id] = letter.lost
            if time.monotonic() > deadline:
                break
    return found


def disk_use(settings: Settings, offsets: Offsets, tables: dict[str, dict[str, int]]) -> DiskUse:
    starts, ends = offsets.starts(Topic), offsets.ends(Topic)
    logs = settings.folder / "kafka" / "data"
    topics = {}
    for topic in Topic:
        places = [place for place in ends if place[0] is topic]
        folders = [logs / f"{topic.of(settings)}-{partition}" for _, partition in places]
        topics[topic.value] = TopicUse(
            messages=sum(ends[place] - starts[place] for place in places),
            bytes=None if settings.kafka.servers else sum(map(_size, folders)),
        )
    nearest = next(each for each in (settings.folder, *settings.folder.parents) if each.is_dir())
    state = [each for each in settings.folder.glob("*") if each.name not in ("kafka", "clickhouse")]
    return DiskUse(topics, tables, sum(map(_size, state)), shutil.disk_usage(nearest).free)


def replayable(settings: Settings, offsets: Offsets) -> Replayable:
    starts, ends = offsets.starts([Topic.FETCHED]), offsets.ends([Topic.FETCHED])
    with Lookup(settings) as lookup:
        found = {place: lookup.first_from(place, at) for place, at in starts.items() if at < ends[place]}
    firsts = {place: moment(max(first.at, 0)) for place, first in found.items() if first}
    oldest = min(firsts.values(), default=None)
    return Replayable(oldest, max((at for place, at in firsts.items() if starts[place]), default=oldest))


def _size(folder: Path) -> int:
    """Counts the blocks in use, since Kafka's indexes are sparse files. A file may vanish during the walk."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += Path(parent, name).lstat().st_blocks * 512
    return total
