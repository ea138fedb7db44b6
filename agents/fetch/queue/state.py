"""One partition's records, and the indexes over them that make a queue per host.

The indexes exist only in the local copy, and are derived from the records as the log is applied:

    Q host 00 priority order fingerprint     a queued URL
    C host                                   how many of those the host has
    T due key                                a URL that waits for its next try
    W at key                                 a waiting URL by its age, only if queue.max_age is set
    R due key                                a URL that waits for its recrawl
    X due key                                a record to be deleted
    N                                        totals
"""

import struct
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, takewhile
from typing import TypeVar

import msgspec
from confluent_kafka.admin import AdminClient

from ....schemas.messages import MAX_PRIORITY, Purpose
from ....schemas.state.frontier import (
    BUDGET,
    HOST,
    LOGIN,
    OWNER,
    QUOTA,
    ROBOTS,
    SWEPT,
    URL,
    BudgetRecord,
    HostRecord,
    LoginRecord,
    OwnerRecord,
    QuotaRecord,
    RobotsRecord,
    Step,
    SweptRecord,
    UrlRecord,
    decode_record,
)
from ....schemas.urls import host_of
from ....streams.io.statelog import Changes, StateLog

LAYOUT = 1
_AGED_LAYOUT = 1000  # added, so that setting queue.max_age rebuilds a copy that lacks its index
RECRAWLS, RETRIES, AGES, EXPIRIES = b"R", b"T", b"W", b"X"

R = TypeVar("R", bound=msgspec.Struct)

_PLACE = struct.Struct(">IQ")
_NUMBER = struct.Struct(">Q")
_END = b"\xff"
_encode = msgspec.msgpack.Encoder().encode


class Totals(msgspec.Struct):
    queued: int = 0
    retrying: int = 0
    hosts: int = 0


class _Due(msgspec.Struct):
    due: float = 0


def size_of(record: msgspec.Struct) -> int:
    return len(_encode(record))


def _timer(kind: bytes, due: float, key: bytes) -> bytes:
    return kind + _NUMBER.pack(int(due * 1000) + 1) + key


def _entries(key: bytes, value: bytes | None, aged: bool) -> tuple[bytes, ...]:
    if not value:
        return ()
    if not key.startswith(URL):
        due = decode_record(_Due, value).due
        return (_timer(EXPIRIES, due, key),) if due else ()
    record = decode_record(UrlRecord, value)
    if record.step is Step.DONE:
        kind, due = (RECRAWLS, record.schedule.due) if record.schedule else (EXPIRIES, record.due)
        return (_timer(kind, due, key),)
    request = record.request
    for_robots = request.purpose is Purpose.ROBOTS
    if record.step is Step.RETRYING:
        entry = _timer(RETRIES, record.due, key)
    else:
        rank = 0 if for_robots else 1 + MAX_PRIORITY - (request.priority or record.priority or 0)
        rank = 1 if request.purpose is Purpose.ASSET else rank  # A browser is waiting for it.
        entry = b"Q%b\0%b%b" % (host_of(request.url).encode(), _PLACE.pack(rank, record.order), key[1:])
    return (entry, _timer(AGES, request.at, key)) if aged and not for_robots else (entry,)


class State:
    def __init__(self, log: StateLog) -> None:
        self.log = log
        self.totals = Totals()
        self.on_queued: Callable[[str, bytes], None] = lambda host, place: None
        # Deleted keys slow a seek until they are compacted away, so scans start where the last one ended.
        self._earliest = {kind: kind for kind in (RECRAWLS, RETRIES, AGES, EXPIRIES)}
        self._order = 0
        self._aged = bool(log.settings.queue.max_age)
        self._cap = log.settings.queue.max_per_host or float("inf")
        # The hosts that are over queue.max_per_host, each with a place at or after the end of its queue.
        self.overfull: dict[str, bytes] = {}

    async def open(self, admin: AdminClient) -> None:
        await self.log.open(admin, self._index, LAYOUT + self._aged * _AGED_LAYOUT)
        if stored := self.log.applied(b"N"):
            self.totals = decode_record(Totals, stored)
        await self.log.catch_up()

    def next_order(self) -> int:
        self._order = max(self._order + 2, time.time_ns())
        return self._order

    def _get(self, kind: type[R], key: bytes) -> R | None:
        value = self.log.get(key)
        return None if value is None else decode_record(kind, value)

    def url(self, fingerprint: bytes) -> UrlRecord | None:
        return self._get(UrlRecord, URL + fingerprint)

    def robots(self, origin: str) -> RobotsRecord | None:
        return self._get(RobotsRecord, ROBOTS + origin.encode())

    def host(self, name: str) -> HostRecord | None:
        return self._get(HostRecord, HOST + name.encode())

    def budget(self, account: str) -> BudgetRecord | None:
        return self._get(BudgetRecord, BUDGET + account.encode())

    def quota(self, name: bytes) -> QuotaRecord | None:
        return self._get(QuotaRecord, QUOTA + name)

    def login(self, name: str) -> LoginRecord | None:
        return self._get(LoginRecord, LOGIN + name.encode())

    def swept(self) -> SweptRecord | None:
        return self._get(SweptRecord, SWEPT)

    def owner(self) -> OwnerRecord | None:
        return self._get(OwnerRecord, OWNER)

    def durable_owner(self) -> OwnerRecord | None:
        """What other workers see, whatever this one has yet to deliver."""
        value = self.log.applied(OWNER)
        return None if value is None else decode_record(OwnerRecord, value)

    def put_url(self, fingerprint: bytes, record: UrlRecord | None) -> None:
        self.log.put(URL + fingerprint, _encode(record) if record else None)

    def put_robots(self, origin: str, record: RobotsRecord | None) -> None:
        self.log.put(ROBOTS + origin.encode(), _encode(record) if record else None)

    def put_host(self, name: str, record: HostRecord | None) -> None:
        self.log.put(HOST + name.encode(), _encode(record) if record else None)

    def put_budget(self, account: str, record: BudgetRecord) -> None:
        self.log.put(BUDGET + account.encode(), _encode(record))

    def put_quota(self, name: bytes, record: QuotaRecord) -> None:
        self.log.put(QUOTA + name, _encode(record))

    def put_login(self, name: str, record: LoginRecord) -> None:
        self.log.put(LOGIN + name.encode(), _encode(record))

    def put_swept(self, record: SweptRecord) -> None:
        self.log.put(SWEPT, _encode(record))

    def put_owner(self, record: OwnerRecord) -> None:
        self.log.put(OWNER, _encode(record))

    def length(self, host: str) -> int:
        stored = self.log.applied(b"C" + host.encode())
        return _NUMBER.unpack(stored)[0] if stored else 0

    def hosts(self, after: str, limit: int) -> list[str]:
        """Hosts with a queue, in the order of their names. Notes those that are past the cap."""
        names = []
        for key, length in islice(self.log.scan(b"C" + after.encode() + b"\0"), limit):
            if not key.startswith(b"C"):
                break
            names.append(key[1:].decode())
            if _NUMBER.unpack(length)[0] > self._cap:
                self.overfull[names[-1]] = _END
        return names

    def queue(self, host: str, cursor: bytes, limit: int) -> Iterator[tuple[bytes, bytes]]:
        """The first of a host's queue from `cursor` on, as (place, fingerprint)."""
        return self._places(host, cursor, min(limit, self.length(host)), backwards=False)

    def tail(self, host: str, limit: int) -> Iterator[tuple[bytes, bytes]]:
        """The last of a host's queue, backwards, as (place, fingerprint)."""
        return self._places(host, self.overfull.get(host, _END) + _END * 17, limit, backwards=True)

    def _places(self, host: str, start: bytes, limit: int, backwards: bool) -> Iterator[tuple[bytes, bytes]]:
        prefix = b"Q%b\0" % host.encode()
        for key, _ in islice(self.log.scan(prefix + start, backwards=backwards), limit):
            if not key.startswith(prefix):
                return
            yield key[len(prefix) : -16], key[-16:]

    def rotate_overfull(self, host: str, cursor: bytes) -> None:
        """Notes where the host's queue now ends, and puts the host last, so that hosts are cut in turn."""
        del self.overfull[host]
        self.overfull[host] = cursor

    def retry_cursor(self, due: float) -> bytes:
        """Where `retrying` starts for the URLs that are due after that time."""
        return _timer(RETRIES, due, b"")

    def retrying(self, cursor: bytes) -> Iterator[tuple[bytes, bytes]]:
        """The URLs that wait aside, from `cursor` on, as (cursor, fingerprint)."""
        for key, _ in self.log.scan(max(cursor, self._earliest[RETRIES])):
            if key >= RETRIES + _END:
                return
            yield key, key[-16:]

    def next_timer(self, kind: bytes) -> float | None:
        first = self._earliest[kind] = next(self.log.scan(self._earliest[kind]), (kind + _END,))[0]
        if not first.startswith(kind) or first == kind + _END:
            self._earliest[kind] = kind + _END
            return None
        return float(_NUMBER.unpack_from(first, 1)[0] / 1000)

    def timers(self, kind: bytes, now: float, limit: int) -> list[bytes]:
        """The keys of records whose time has come. Their newest values may say otherwise."""
        due = self.next_timer(kind)
        if due is None or due > now:
            return []
        end = _timer(kind, now, b"")
        entries = takewhile(lambda entry: entry[0] < end, self.log.scan(self._earliest[kind]))
        return [key[1 + _NUMBER.size :] for key, _ in islice(entries, limit)]

    def is_due(self, key: bytes, now: float) -> bool:
        record = self._get(_Due, key)
        return record is not None and 0 < record.due <= now

    def _index(self, changes: Iterable[tuple[bytes, bytes | None, bytes | None]]) -> Changes:
        # The end marks keep a scan of one index from stepping through the deleted keys of the next.
        index: Changes = {kind + _END: b"" for kind in self._earliest}
        lengths: dict[bytes, int] = {}
        firsts: dict[bytes, bytes] = {}
        for key, old, new in changes:
            before, after = _entries(key, old, self._aged), _entries(key, new, self._aged)
            for entries, others, change in ((before, after, -1), (after, before, 1)):
                for entry in entries:
                    if entry in others:
                        continue
                    index[entry] = b"" if change > 0 else None
                    kind = entry[:1]
                    if kind == b"Q":
                        host, _, place = entry[1:-16].partition(b"\0")
                        lengths[host] = lengths.get(host, 0) + change
                        if change > 0 and place < firsts.get(host, _END):
                            firsts[host] = place
                        continue
                    self.totals.retrying += change if kind == RETRIES else 0
                    if change > 0:
                        self._earliest[kind] = min(self._earliest[kind], entry)
        for host, change in lengths.items():
            name = host.decode()
            was = self.length(name)
            index[b"C" + host] = _NUMBER.pack(was + change) if was + change else None
            self.totals.queued += change
            self.totals.hosts += bool(was + change) - bool(was)
            if was + change <= self._cap:
                self.overfull.pop(name, None)
            elif host in firsts or name not in self.overfull:
                self.overfull[name] = _END
            if host in firsts:
                self.on_queued(name, firsts[host])
        index[b"N"] = _encode(self.totals)
        return index
