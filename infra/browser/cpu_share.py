"""The account by which the starts of pages are paced."""

_BURST = 2.0
"""The CPU seconds that an idle browser may save up."""
_HEADROOM = 0.15
"""The share of the machine that must stand idle before the rest counts as unwanted."""


class CpuShare:
    def __init__(self, share: float, cores: int) -> None:
        self._share, self._cores = share, cores
        self._credit = _BURST

    @property
    def overdrawn(self) -> bool:
        return self._credit < 0

    def record(self, seconds: float, used: float, idle: float) -> None:
        """In the last `seconds` the browser used `used` CPU seconds, and `idle` CPU seconds went unused."""
        capacity = seconds * self._cores
        unwanted = used + idle - _HEADROOM * capacity
        self._credit = min(_BURST, self._credit + max(self._share * capacity, unwanted) - used)
