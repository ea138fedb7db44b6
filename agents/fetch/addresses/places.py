"""A worker's places at each server address, and the lines of hosts that wait for one. Pure: no I/O and no clock.

A freed place goes straight to the first in line, so a host that has just had its turn cannot take it again.
"""

import heapq
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from ....schemas.state.status import CrowdedAddress
from .backoff import Backoff

_MOST_REPORTED = 10


@dataclass(slots=True, eq=False)
class Claim:
    """One request's need of a place at every address that it may connect to."""

    name: str
    slow: bool
    granted: Callable[[], None]  # called when it has all its places, if it had to wait
    # Every claim takes its places in sorted order, so no two can wait for each other.
    addresses: tuple[str, ...] = ()
    held: int = 0

    @property
    def awaited(self) -> str:
        return self.addresses[self.held] if self.held < len(self.addresses) else ""


class _Address:
    __slots__ = ("backoff", "fast_line", "free_at", "held", "held_by_slow", "slow_line")

    def __init__(self) -> None:
        self.backoff = Backoff()
        self.held = self.held_by_slow = 0
        self.free_at = 0.0
        self.fast_line: OrderedDict[Claim, int] = OrderedDict()  # with each claim's ticket
        self.slow_line: OrderedDict[Claim, int] = OrderedDict()

    @property
    def waiting(self) -> int:
        return len(self.fast_line) + len(self.slow_line)

    def line(self, slow: bool) -> OrderedDict[Claim, int]:
        return self.slow_line if slow else self.fast_line

    def has_room(self, slow: bool, share: int, now: float) -> bool:
        limit = self.backoff.limit(share)
        # Hosts that hang would otherwise come to hold every place.
        if slow and self.held_by_slow >= max(1, limit // 2):
            return False
        return self.held < limit and now >= self.free_at

    def next_in_line(self, share: int, now: float) -> Claim | None:
        lines = [
            line for slow in (False, True) if (line := self.line(slow)) and self.has_room(slow, share, now)
        ]
        if not lines:
            return None
        return min(lines, key=lambda line: next(iter(line.values()))).popitem(last=False)[0]

    def hold(self, claim: Claim) -> None:
        self.held += 1
        self.held_by_slow += claim.slow
        claim.held += 1


class Places:
    def __init__(self, cap: int) -> None:
        self.crowded: list[CrowdedAddress] = []  # the longest lines at the last tick
        self._cap = self._share = cap
        self._addresses: dict[str, _Address] = {}
        self._tickets = count()

    def share_out(self, owned: int, partitions: int) -> None:
        """Rounding down keeps the sum of all workers' shares within the cap."""
        self._share = max(1, self._cap * owned // partitions)

    @property
    def is_over_share(self) -> bool:
        return any(address.held > self._share for address in self._addresses.values())

    def take(self, claim: Claim, now: float) -> bool:
        """Whether the claim has all its places. If not, it stands in a line."""
        while name := claim.awaited:
            address = self._addresses.get(name) or self._addresses.setdefault(name, _Address())
            line = address.line(claim.slow)
            if line or address.fast_line or not address.has_room(claim.slow, self._share, now):
                line[claim] = next(self._tickets)
                return False
            address.hold(claim)
        for name in claim.addresses:
            self._addresses[name].backoff.asked(claim.name, now)
        return True

    def answered(self, claim: Claim, peer: str, strained: bool, start: float, now: float) -> None:
        """`peer` is the address that was connected to. If that is unknown, the answer counts at all of them."""
        for name in (peer,) if peer in claim.addresses else claim.addresses:
            address = self._addresses[name]
            address.backoff.answered(claim.name, strained, start, now, self._share)
            if gap := address.backoff.gap(self._share):
                address.free_at = now + gap

    def leave(self, claim: Claim, now: float) -> None:
        """Gives up the claim's places, and its place in a line."""
        if claim.awaited:
            del self._addresses[claim.awaited].line(claim.slow)[claim]
        held, claim.addresses, claim.held = claim.addresses[: claim.held], (), 0
        for name in held:
            address = self._addresses[name]
            address.held -= 1
            address.held_by_slow -= claim.slow
            self._let_in(name, address, now)

    def tick(self, now: float) -> None:
        """Recovers from back-offs, and fills the places that time or a larger share has opened."""
        for name, address in list(self._addresses.items()):
            address.backoff.tick(now, self._share)
            self._let_in(name, address, now)
        waiting = [(each.waiting, name) for name, each in self._addresses.items() if each.waiting]
        self.crowded = [self.crowd_at(name) for _, name in heapq.nlargest(_MOST_REPORTED, waiting)]

    def crowd_at(self, name: str) -> CrowdedAddress:
        address = self._addresses[name]
        limit, backed_off = address.backoff.limit(self._share), address.backoff.steps > 0
        return CrowdedAddress(address=name, hosts=address.waiting, limit=limit, backed_off=backed_off)

    def _let_in(self, name: str, address: _Address, now: float) -> None:
        while address.waiting and (claim := address.next_in_line(self._share, now)):
            address.hold(claim)
            if self.take(claim, now):
                claim.granted()
        if not (address.held or address.waiting) and address.backoff.is_calm:
            del self._addresses[name]
