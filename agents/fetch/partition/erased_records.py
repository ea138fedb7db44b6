"""Removes from one partition's records what they know of erased URLs. The rules drop those that are queued."""

from hashlib import blake2b
from itertools import islice, takewhile

import msgspec

from ....schemas.policy.rulebook import Rulebook
from ....schemas.state.frontier import ROBOTS, URL, Step, UrlRecord, decode_record
from ....schemas.urls import host_of
from ..queue.queued_rules import requeued
from ..queue.state import State

_CLEARED = b"e"  # the key of the record that says for which erasures the partition is clear
_END = bytes([URL[0] + 1])
_AT_ONCE = 500
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 600.0


class _Cleared(msgspec.Struct):
    digest: bytes


class ErasedRecords:
    """Goes through all the records, a little at a time, until a whole pass meets none that is still in use."""

    def __init__(self, state: State, book: Rulebook) -> None:
        self._state, self._book = state, book
        self._known = 0  # how many erasures there were when the passes began
        self._digest = b""
        self._cursor: bytes | None = None
        self._in_use = False
        self._due, self._pause = 0.0, _FIRST_PAUSE

    def step(self, now: float) -> None:
        """Does a little of the work."""
        if len(self._book.erasures) != self._known:
            self._begin()
        if self._cursor is None or now < self._due:
            return
        records = takewhile(lambda entry: entry[0] < _END, self._state.log.scan(self._cursor))
        entries = list(islice(records, _AT_ONCE))
        for key, value in entries:
            if key.startswith(URL):
                self._clear_url(key, decode_record(UrlRecord, value))
            elif key.startswith(ROBOTS):
                self._clear_robots(key[1:].decode())
        if len(entries) == _AT_ONCE:
            self._cursor = entries[-1][0] + b"\0"
        elif self._in_use:
            self._cursor, self._in_use = ROBOTS, False
            self._due, self._pause = now + self._pause, min(2 * self._pause, _LONGEST_PAUSE)
        else:
            self._cursor = None
            self._state.log.put(_CLEARED, msgspec.msgpack.encode(_Cleared(self._digest)))

    def _begin(self) -> None:
        self._known = len(self._book.erasures)
        self._digest = blake2b(" ".join(sorted(self._book.erasures.by_id)).encode(), digest_size=16).digest()
        stored = self._state.log.get(_CLEARED)
        is_clear = stored and decode_record(_Cleared, stored).digest == self._digest
        self._cursor, self._in_use = None if is_clear else ROBOTS, False
        self._due, self._pause = 0.0, _FIRST_PAUSE

    def _clear_url(self, key: bytes, record: UrlRecord) -> None:
        """Only a finished record is deleted, since any other is owed an outcome."""
        if not self._book.erasures.of_url(record.request.url):
            return
        is_settled = self._state.log.is_settled(key)
        if is_settled and record.step is Step.DONE:
            self._state.put_url(key[1:], None)
            return
        self._in_use = True
        if (
            is_settled and record.step is Step.RETRYING
        ):  # Its job must not wait for a try that will never come.
            self._state.put_url(key[1:], requeued(record, self._book))

    def _clear_robots(self, origin: str) -> None:
        if self._book.erasures.of_host(host_of(origin)):
            self._state.put_robots(origin, None)
