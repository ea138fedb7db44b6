"""Which hosts belong in the slow lane, where they cannot take every slot. Pure."""

from ....schemas.settings import Lanes
from ....schemas.state.frontier import Health

_SLOW = 3


def note_latency(health: Health, latency: float, settings: Lanes, *, timed_out: bool) -> None:
    """In after one timeout or about three slow responses, and out after three fast ones."""
    change = _SLOW if timed_out else 1 if latency >= settings.slow_after else -1
    health.slowness = max(0, min(_SLOW, health.slowness + change))
    health.slow = health.slowness == _SLOW or (health.slow and health.slowness > 0)
