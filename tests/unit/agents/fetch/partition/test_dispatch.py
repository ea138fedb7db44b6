import asyncio
import math
import time
from types import SimpleNamespace

import pytest

from tidecrawl.agents.fetch.partition.dispatch import Dispatcher
from tidecrawl.agents.fetch.politeness.pressure import BackPressure
from tidecrawl.agents.fetch.politeness.scheduler import Scheduler
from tidecrawl.schemas.settings import Settings


class Partition:
    """A real scheduler with hosts that are due, the unconnected ones for longer. It notes what is started."""

    active = is_owned = True
    visits = slow_visits = ()

    def __init__(self, cold, connected):
        self.started = []
        scheduler, now = Scheduler(1), time.time()
        for name in connected:
            scheduler.wake(scheduler.host(name), now - 2)
            host = scheduler.take(now - 2)
            host.last_end = math.inf  # its connection never goes stale, however slowly the test runs
            scheduler.release(host, now - 2, now - 2, asked=True)
        for name in cold:
            scheduler.wake(scheduler.host(name), now - 60)

        def next_visit(now, **lanes):
            host = scheduler.take(now, **lanes)
            return host and SimpleNamespace(name=host.name, slow=False, record=True)

        self.frontier = SimpleNamespace(
            batches=SimpleNamespace(may_have=lambda kind: False),
            next_due=lambda **lanes: scheduler.next_due(**lanes) or math.inf,
            next_visit=next_visit,
        )

    def start(self, visit):
        self.started.append(visit.name)


@pytest.mark.parametrize(
    ("ration", "started"),
    [
        (math.inf, ["cold.com", "a.com", "b.com"]),
        (3, ["a.com", "b.com", "cold.com"]),
        (1, ["a.com"]),
        (0, []),
    ],
)
async def test_a_ration_goes_to_connected_hosts_first_and_is_not_overspent(ration, started):
    pressure, partition = BackPressure(Settings()), Partition(["cold.com"], ["a.com", "b.com"])
    pressure.left = ration
    dispatcher = Dispatcher(Settings(), pressure)
    running = asyncio.create_task(dispatcher.run([partition]))
    for _ in range(10):
        dispatcher.nudge()
        await asyncio.sleep(0)
    running.cancel()
    assert partition.started == started
    assert (dispatcher.limit() == "pressure") == (ration < math.inf)
