"""The local indexes that say what each job holds in one partition. A stream without jobs has none.

J job                  its counts
L job 00 host          the length of its lane at that host
P job 00 due key       one of its URLs that waits for its next try
"""

import struct
from collections.abc import Callable, Iterator
from itertools import islice

import msgspec

from ....schemas.state.frontier import Step, UrlRecord, decode_record
from ....streams.io.statelog import Changes, StateLog
from .keys import lane_of

END = b"\xff"
_NUMBER = struct.Struct(">Q")


class JobCounts(msgspec.Struct, array_like=True):
    queued: int = 0
    retrying: int = 0
    sharing: int = 0
    hosts: int = 0


class Lane(msgspec.Struct, gc=False):
    length: int = 0
    cursor: bytes = b""  # no place in it sorts before this
    end: bytes = END  # nor after this


class LaneIndex:
    def __init__(self, log: StateLog) -> None:
        self.jobs: dict[str, JobCounts] = {}
        # Only hosts with a job's URL are here. Their lanes are in the order of their turns, and "" is no job's.
        self.hosts: dict[str, dict[str, Lane]] = {}
        self._log = log
        self._changed: set[str] = set()

    def load(self, length: Callable[[str], int]) -> None:
        for name, counts in self._log.under(b"J"):
            self.jobs[name.decode()] = decode_record(JobCounts, counts)
        for name, stored in self._log.under(b"L"):
            job, _, host = name.decode().partition("\0")
            self.hosts.setdefault(host, {})[job] = Lane(_NUMBER.unpack(stored)[0])
        for host, lanes in self.hosts.items():
            if rest := length(host) - sum(lane.length for lane in lanes.values()):
                lanes[""] = Lane(rest)

    def hosts_of(self, job: str, after: str, limit: int) -> list[str]:
        """In the order of their names."""
        most = min(limit, self.jobs[job].hosts if job in self.jobs else 0)
        entries = self._log.under(b"L%b\0" % job.encode(), after.encode() + b"\0")
        return [host.decode() for host, _ in islice(entries, most)]

    def retrying(self, job: str, cursor: bytes, limit: int) -> Iterator[tuple[bytes, bytes]]:
        """The job's URLs that wait aside, the soonest first, as (cursor, key)."""
        entries = self._log.under(b"P%b\0" % job.encode(), cursor)
        return ((entry, entry[-16:]) for entry, _ in islice(entries, min(limit, self.jobs[job].retrying)))

    def next_retry(self, job: str) -> float | None:
        return next((float(_NUMBER.unpack_from(entry)[0]) for entry, _ in self.retrying(job, b"", 1)), None)

    def count(self, index: Changes, key: bytes, record: UrlRecord, change: int) -> None:
        """Takes a record's old value out of the indexes, with a `change` of -1, or puts its new one in."""
        if record.step is Step.DONE or not (job := lane_of(record.request)):
            return
        counts = self._counts(job)
        if record.step is Step.QUEUED:
            counts.queued += change
        elif record.step is Step.SHARING:
            counts.sharing += change
        else:
            counts.retrying += change
            entry = b"P%b\0%b%b" % (job.encode(), _NUMBER.pack(int(record.due)), key)
            index[entry] = b"" if change > 0 else None

    def resize(self, index: Changes, host: str, job: str, change: int, first: bytes, total: int) -> None:
        """`first` is the lane's first new place, or END. `total` is the host's length before this change."""
        if (lanes := self.hosts.get(host)) is None:
            lanes = self.hosts[host] = {"": Lane(total)} if total else {}
        lane = lanes.get(job) or lanes.setdefault(job, Lane(cursor=END))
        if job:
            self._counts(job).hosts += bool(lane.length + change) - bool(lane.length)
            stored = _NUMBER.pack(lane.length + change) if lane.length + change else None
            index[b"L%b\0%b" % (job.encode(), host.encode())] = stored
        lane.length += change
        if first != END:
            lane.cursor, lane.end = min(lane.cursor, first), END
        if not lane.length:
            del lanes[job]
            if not any(lanes):
                del self.hosts[host]

    def _counts(self, job: str) -> JobCounts:
        self._changed.add(job)
        return self.jobs.get(job) or self.jobs.setdefault(job, JobCounts())

    def store_counts(self, index: Changes) -> None:
        while self._changed:
            job = self._changed.pop()
            if self.jobs[job] == JobCounts():
                del self.jobs[job]
            index[b"J" + job.encode()] = msgspec.msgpack.encode(self.jobs[job]) if job in self.jobs else None
