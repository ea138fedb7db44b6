"""Takes one partition's hosts through the steps before a request: resolve the name, then wait for a place."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from ....infra.http.addresses import server_of
from ....infra.http.resolver import Resolved
from ....infra.http.response import Response
from ....schemas.state.status import CrowdedAddress
from ..politeness.scheduler import Host
from .backoff import note_response
from .lookups import Lookups
from .places import Claim, Places


@dataclass(slots=True)
class _Turn:
    claim: Claim
    resolved: Resolved | None = None  # None while the name is looked up
    started: bool = False


@dataclass
class AddressTurns:
    _places: Places
    _lookups: Lookups
    _nudge: Callable[[], None]
    on_ready: Callable[[Host, float], None] = field(init=False)  # a host that was refused may now ask again
    on_waiting: Callable[[str], None] = field(init=False)

    def __post_init__(self) -> None:
        self._turns: dict[Host, _Turn] = {}

    @property
    def has_hosts(self) -> bool:
        """Whether any host waits or is about to be asked, so that the crawl must not be taken for finished."""
        return bool(self._turns)

    @property
    def crowded(self) -> list[CrowdedAddress]:
        return self._places.crowded if self._turns else []

    def admit(self, host: Host, now: float) -> bool:
        """Whether the host may be sent a request. If not, `on_ready` is called when it may."""
        if turn := self._turns.get(host):
            turn.started = turn.resolved is not None and not turn.claim.awaited
            return turn.started
        turn = self._turns[host] = _Turn(Claim(host.name, host.slow, partial(self._ready, host)))
        if (known := self._lookups.known(host.name)) is not None:
            turn.started = self._line_up(host, turn, known, now)
        else:
            self._lookups.start(host.name, partial(self._looked_up, host, turn))
        return turn.started

    def resolved(self, host: Host) -> Resolved | None:
        """The addresses at which an admitted host holds places. Its request may connect to no other."""
        return self._turns[host].resolved

    def answered(self, host: Host, response: Response, start: float, now: float) -> None:
        """Frees the host's places. After a failure, its next request may try all its addresses again."""
        strained = note_response(host, response, now - start)
        host.address = response.address if response.status else ""
        self._places.answered(self._turns[host].claim, server_of(response.address), strained, start, now)
        self.leave(host, now)

    def leave(self, host: Host, now: float) -> None:
        if turn := self._turns.pop(host, None):
            self._places.leave(turn.claim, now)

    def leave_unstarted(self, now: float) -> None:
        """For a partition that starts no more visits, whose hosts would keep places from other partitions'."""
        for host in [host for host, turn in self._turns.items() if not turn.started]:
            self.leave(host, now)

    def leave_all(self, now: float) -> None:
        for host in list(self._turns):
            self.leave(host, now)

    def _looked_up(self, host: Host, turn: _Turn, resolved: Resolved) -> None:
        if self._turns.get(host) is turn and self._line_up(host, turn, resolved, time.time()):
            self._ready(host)

    def _line_up(self, host: Host, turn: _Turn, resolved: Resolved, now: float) -> bool:
        turn.resolved = Resolved((host.address,)) if host.address in resolved.addresses else resolved
        claim = turn.claim
        claim.addresses = tuple(sorted(set(map(server_of, turn.resolved.addresses))))
        if self._places.take(claim, now):
            host.address_wait = ""
            return True
        host.address_wait = self._places.crowd_at(claim.awaited).reason
        self.on_waiting(host.name)
        return False

    def _ready(self, host: Host) -> None:
        self.on_ready(host, time.time())
        self._nudge()
