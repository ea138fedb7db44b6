"""Notes which hosts have changed, and reports their state for the console."""

from ....schemas.admitted import RobotsAnswer
from ....schemas.bodies import unpack
from ....schemas.outcomes import moment
from ....schemas.policy.rulebook import Rulebook
from ....schemas.state.hosts import Hosts, HostState, RobotsText
from ..politeness.scheduler import Host, Scheduler
from .state import State

EVERY = 5.0
_HOSTS_A_MESSAGE = 500
_ROBOTS_BYTES = 32_000
_ROBOTS_A_MESSAGE = 64_000
_MOST_ROBOTS = 5000


class HostReports:
    def __init__(self, scheduler: Scheduler, state: State, book: Rulebook) -> None:
        self._changed: set[str] = set()
        self._robots: list[RobotsAnswer] = []
        self._scheduler = scheduler
        self._state = state
        self._book = book
        self._taken_at = 0.0

    @property
    def has_news(self) -> bool:
        return bool(self._changed or self._robots)

    def note_change(self, name: str) -> None:
        self._changed.add(name)

    def note_robots(self, answer: RobotsAnswer) -> None:
        if len(self._robots) < _MOST_ROBOTS:
            self._robots.append(answer)

    def take(self, now: float, *, idle: bool) -> Hosts | None:
        """Returns as many changes as fit in one message. If more are left, the next message is due at once."""
        if not self.has_news or not (idle or now >= self._taken_at + EVERY):
            return None
        names = [self._changed.pop() for _ in range(min(len(self._changed), _HOSTS_A_MESSAGE))]
        news = Hosts(at=moment(now), states=[self._state_of(name) for name in names])
        size = 0
        while self._robots and size < _ROBOTS_A_MESSAGE:
            answer = self._robots.pop(0)
            body = unpack(answer.body)[:_ROBOTS_BYTES] if answer.body else b""
            text = body.decode("utf-8-sig", "replace")
            status = 0 if answer.error else answer.status  # a bot check's 200 must not read as no rules
            news.robots.append(RobotsText(origin=answer.origin, status=status, text=text))
            size += len(body) + len(answer.origin) + 40
        self._taken_at = 0 if self.has_news else now
        return news

    def _state_of(self, name: str) -> HostState:
        host = self._scheduler.hosts.get(name) or Host(name)
        rule = self._book.for_host(name, "delay")
        # A reason of the host's own is over once its turn has come.
        address_wait = host.address_wait if host.busy or not host.reason else ""
        return HostState(
            host=name,
            queued=self._state.length(name),
            delay=max(host.delay or 0, (rule and rule.delay) or 0, *(host.crawl_delays or {}).values()),
            slow=host.slow,
            breaker_open=bool(host.health and host.health.open_since),
            until=0 if address_wait else max(host.not_before, host.due or 0),
            reason=address_wait or host.reason,
        )
