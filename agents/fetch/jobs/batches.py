"""Hands out the batches of URLs that end without a turn at their hosts. One of each kind is under way at a time."""

from collections.abc import Set
from enum import Enum, auto

from ..queue.caps import Caps
from ..queue.queued_rules import Sweep
from ..queue.skips import Skip
from .cancelling import CancelledUrls
from .sharing import Sharing


class Batch(Enum):
    SHARED = auto()  # duplicates
    CUT = auto()  # by the caps, or by new rules
    CANCELLED = auto()


class Batches:
    def __init__(self, sharing: Sharing, caps: Caps, sweep: Sweep, cancelled: CancelledUrls) -> None:
        self._sharing, self._caps, self._sweep, self._cancelled = sharing, caps, sweep, cancelled
        self._under_way: set[Batch] = set()
        self._worth_trying: set[Batch] = set()

    def may_have(self, kind: Batch) -> bool:
        return kind in self._worth_trying and kind not in self._under_way

    def note_sharers(self) -> None:
        if self._sharing.has_work:
            self._worth_trying.add(Batch.SHARED)

    def tick(self) -> None:
        self.note_sharers()
        if self._caps.are_set or self._sweep.is_running:
            self._worth_trying.add(Batch.CUT)
        if self._cancelled.jobs:
            self._worth_trying.add(Batch.CANCELLED)

    def take(self, kind: Batch, busy: Set[bytes], now: float) -> list[Skip]:
        if kind in self._under_way:
            return []
        goes_on = False
        if kind is Batch.SHARED:
            skips = self._sharing.next_batch(busy, now)
            goes_on = self._sharing.has_answers
        elif kind is Batch.CANCELLED:
            skips = self._cancelled.next_batch(busy)
        else:
            skips = self._caps.cuts(busy, now)
            if not skips and self._sweep.is_due(now):
                skips = self._sweep.step(busy, now)
            goes_on = self._sweep.is_due(now)
        if skips:
            self._under_way.add(kind)
        (self._worth_trying.add if skips or goes_on else self._worth_trying.discard)(kind)
        return skips

    def end(self, kind: Batch) -> None:
        self._under_way.discard(kind)

    @property
    def has_work(self) -> bool:
        return self._sweep.is_running or self._sharing.has_work or bool(self._cancelled.jobs)
