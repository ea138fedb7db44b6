"""`/health` and `/metrics` of one object."""

import asyncio
import contextlib
import socket
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.metrics import get, samples
from tidecrawl.infra.processes.monitor import STAGES, Endpoints, port_of
from tidecrawl.schemas.errors import SettingError


@pytest.fixture
def stage():
    gauges = {"queued": lambda: 7, "broken": lambda: 1 / 0}
    return SimpleNamespace(
        name="fetch", counts=Counter({"odd name": 3}), gauges=gauges, holds_lease=lambda: True
    )


async def test_health_follows_the_lease_and_metrics_the_stage(stage):
    with contextlib.closing(Endpoints(stage, "127.0.0.1", 0, timeout=60)) as server:

        async def ask(path):
            return await asyncio.to_thread(get, server.server_address[1], path)

        assert (await ask("/health?x=1")).status_code == 200
        assert (await ask("/")).status_code == 404
        assert samples(await ask("/metrics"), "fetch")["tidecrawl_healthy"] == 1
        stage.holds_lease = lambda: False
        health, metrics = await ask("/health"), samples(await ask("/metrics"), "fetch")
    assert health.status_code == 503 and "no lease" in health.text
    own = {name: value for name, value in metrics.items() if name.startswith("tidecrawl_")}
    assert own == {"tidecrawl_healthy": 0, "tidecrawl_odd_name_total": 3, "tidecrawl_queued": 7}


async def test_a_stuck_loop_is_unhealthy(stage):
    with contextlib.closing(Endpoints(stage, "127.0.0.1", 0, timeout=0.05)) as server:
        # These calls block the loop.
        health, metrics = (get(server.server_address[1], path) for path in ("/health", "/metrics"))
    await asyncio.sleep(0.01)
    assert health.status_code == 503 and "event loop" in health.text
    assert samples(metrics, "fetch")["tidecrawl_healthy"] == 0


async def test_a_taken_port_is_named(stage):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(SettingError, match=rf"port {port}: .*monitor\.port"):
            Endpoints(stage, "127.0.0.1", port)


@pytest.mark.parametrize(
    ("worker", "port"),
    [
        ("gate-0.a-1.f00d", 9400),
        ("fetch-0", 9401),
        ("extract-0", 9402),
        ("sink-0", 9403),
        ("fetch-12.b.c", 9521),
    ],
)
def test_ports_are_fixed(worker, port):
    assert port_of(9400, worker) == port


def test_a_port_past_the_last_is_refused():
    with pytest.raises(SettingError, match="choose a lower one"):
        port_of(65_535, "sink-0")


def test_every_stage_has_a_port():
    stages = {path.parent.name for path in Path(__file__).parents[2].glob("agents/*/agent.py")}
    assert {"gate", "sink"} <= stages <= set(STAGES)
