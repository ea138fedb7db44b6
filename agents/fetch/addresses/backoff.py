"""Decides when to back off from a whole address, and when to recover. Pure: the time is passed in."""

from ....infra.http.response import Failure, Response
from ..politeness.scheduler import Host

_HOSTS_HEARD = 16
_HEARD_FOR = 60.0
_FEWEST_STRAINED = 3
_RECOVER_AFTER = 10.0
_GAP_STEPS = 3  # gaps of 1, 2 and 4 seconds
_OVERLOADED = frozenset({429, 503})


def note_response(host: Host, response: Response, latency: float) -> bool:
    """Updates the host's usual latency. Returns whether the response suggests an overloaded server.

    A host that was always slow, or never answered, says nothing about the server that it shares.
    """
    usual = host.usual_latency
    slowed = bool(usual) and not host.slow and latency > max(3 * usual, usual + 0.5)
    if response.failure is None:
        host.usual_latency = 0.9 * usual + 0.1 * latency if usual else latency
        return slowed or response.status in _OVERLOADED
    return slowed and response.failure is Failure.TIMEOUT


class Backoff:
    """Each step halves the limit. Once that is one, each step doubles a gap between requests."""

    __slots__ = ("_changed_at", "_heard", "_stepped_at", "_strained", "steps")

    def __init__(self) -> None:
        self.steps = 0
        self._heard: dict[str, float] = {}  # the hosts that were last asked, oldest first
        self._strained: set[str] = set()
        self._stepped_at = self._changed_at = 0.0

    @property
    def is_calm(self) -> bool:
        return not (self.steps or self._strained)

    def limit(self, share: int) -> int:
        return max(1, share >> self.steps)

    def gap(self, share: int) -> float:
        beyond = self.steps - share.bit_length()
        return 0.0 if beyond < 0 else 2.0 ** min(beyond, _GAP_STEPS - 1)

    def asked(self, name: str, now: float) -> None:
        """A host counts as well until it answers, since errors come back sooner than pages."""
        self._heard.pop(name, None)
        self._heard[name] = now
        if len(self._heard) > _HOSTS_HEARD:
            self._forget(next(iter(self._heard)))

    def answered(self, name: str, strained: bool, start: float, now: float, share: int) -> None:
        """Each host has one vote, its latest, so that one bad host cannot slow its neighbours."""
        if start < self._stepped_at:  # The request was made under the earlier limit.
            return
        self.asked(name, now)
        if not strained:
            self._strained.discard(name)
            return
        self._strained.add(name)
        if len(self._strained) >= max(_FEWEST_STRAINED, len(self._heard) / 2):
            self.steps = min(self.steps + 1, share.bit_length() + _GAP_STEPS - 1)
            self._stepped_at = self._changed_at = now
            self._strained.clear()

    def tick(self, now: float, share: int) -> None:
        # The wait is long enough for the hosts to vote again at the present pace.
        if self.steps and now >= self._changed_at + _RECOVER_AFTER * (1 + self.gap(share)):
            self.steps, self._changed_at = self.steps - 1, now
        for name in [name for name, at in self._heard.items() if at < now - _HEARD_FOR]:
            self._forget(name)

    def _forget(self, name: str) -> None:
        del self._heard[name]
        self._strained.discard(name)
