"""How fast things have come lately."""

import math
import time


class Throughput:
    """A count that fades, so that what came `memory` seconds ago weighs about a third."""

    def __init__(self, memory: float) -> None:
        self._memory = memory
        self._count = self._then = 0.0

    def add(self, count: int) -> None:
        now = time.monotonic()
        self._count = count + self._count * math.exp((self._then - now) / self._memory)
        self._then = now

    def a_second(self) -> float:
        self.add(0)
        return self._count / self._memory
