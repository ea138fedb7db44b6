"""The local indexes that find the other requests for a URL. A stream without jobs or duplicates has none.

    D leader order key     a waiter: a duplicate that waits for the record `leader`
    K leader               how many waiters that has
    V leader               it has waiters and no request of its own, so they are released
    S main key             the keys of the jobs' records that still want something of that URL

Being released is derived from the records, and not written, so no crash can leave a waiter behind.
"""

import struct
from itertools import islice

from ....schemas.state.frontier import URL, Step, UrlRecord, decode_record
from ....streams.io.statelog import Changes, StateLog
from ..queue.dedup import key_of
from .keys import lane_of

_NUMBER = struct.Struct(">Q")
_KEY_SIZE = 16


def _wants_url(record: UrlRecord | None) -> bool:
    if record is None or record.leader or not lane_of(record.request):
        return False
    return record.step is not Step.DONE or bool(record.early_walks)


def _split(keys: bytes | None) -> list[bytes]:
    return [keys[start : start + _KEY_SIZE] for start in range(0, len(keys), _KEY_SIZE)] if keys else []


class WaiterIndex:
    def __init__(self, log: StateLog) -> None:
        self.released: dict[bytes, None] = {}
        self._log = log
        self._changes: dict[bytes, int] = {}  # in the number of each leader's waiters

    def load(self) -> None:
        self.released = {leader: None for leader, _ in self._log.under(b"V")}

    def waiters(self, leader: bytes, limit: int) -> list[bytes]:
        """In the order of their arrival."""
        entries = islice(self._log.under(b"D" + leader), min(limit, self._count(leader)))
        return [entry[-_KEY_SIZE:] for entry, _ in entries]

    def job_records(self, main_key: bytes) -> list[bytes]:
        return _split(self._log.applied(b"S" + main_key))

    def _count(self, leader: bytes) -> int:
        stored = self._log.applied(b"K" + leader)
        return _NUMBER.unpack(stored)[0] if stored else 0

    def note(self, index: Changes, key: bytes, old: UrlRecord | None, new: UrlRecord | None) -> None:
        for record, change in ((old, -1), (new, 1)):
            if record and record.leader and record.step is Step.SHARING:
                entry = b"D%b%b%b" % (record.leader, _NUMBER.pack(record.order), key)
                index[entry] = b"" if change > 0 else None
                self._changes[record.leader] = self._changes.get(record.leader, 0) + change
        if _wants_url(old) != (wants := _wants_url(new)) and (record := new if wants else old):
            entry = b"S" + key_of(record.request)
            keys = set(_split(index[entry] if entry in index else self._log.applied(entry)))
            index[entry] = b"".join(sorted(keys | {key} if wants else keys - {key})) or None

    def release(self, index: Changes, idle: dict[bytes, bool]) -> None:
        """`idle` has the records that have just changed, and whether each is now without a request."""
        changes, self._changes = self._changes, {}
        for leader in {**changes, **idle}:
            before = self._count(leader)
            count = before + changes.get(leader, 0)
            if count != before:
                index[b"K" + leader] = _NUMBER.pack(count) if count else None
            if count and (idle[leader] if leader in idle else self._is_idle(leader)):
                index[b"V" + leader], self.released[leader] = b"", None
            elif leader in self.released:
                index[b"V" + leader] = None
                del self.released[leader]

    def _is_idle(self, key: bytes) -> bool:
        stored = self._log.applied(URL + key)
        return stored is None or decode_record(UrlRecord, stored).step is Step.DONE
