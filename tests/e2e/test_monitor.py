"""`/health` and `/metrics`, of one object and of real stages."""

import asyncio
import contextlib
import random
import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness.crawls import until
from tidecrawl.infra.monitor import STAGES, Endpoints, port_of
from tidecrawl.infra.simweb import Host, SimWeb
from tidecrawl.schemas.errors import SettingError


def get(port, path):
    return httpx.get(f"http://127.0.0.1:{port}{path}", timeout=60, trust_env=False)


def samples(response, stage):
    found = [sample for family in text_string_to_metric_families(response.text) for sample in family.samples]
    assert all(sample.labels == {"stage": stage} for sample in found)
    return {sample.name: sample.value for sample in found}


def free_ports(count):
    """The first of a run, below the ports that local Kafka and the system hand out."""
    while True:
        first = random.randrange(10_000, 19_000)
        with contextlib.suppress(OSError), contextlib.ExitStack() as held:
            for port in range(first, first + count):
                held.enter_context(socket.create_server(("127.0.0.1", port)))
            return first


@pytest.fixture
def stage():
    gauges = {"queued": lambda: 7, "broken": lambda: 1 / 0}
    return SimpleNamespace(
        name="fetch", counts=Counter({"odd name": 3}), gauges=gauges, holds_lease=lambda: True
    )


async def test_health_follows_the_lease_and_metrics_the_stage(stage):
    with contextlib.closing(Endpoints(stage, "127.0.0.1", 0, patience=60)) as server:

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
    with contextlib.closing(Endpoints(stage, "127.0.0.1", 0, patience=0.05)) as server:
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


def test_real_stages_are_watched(crawl):
    def check():
        script = Path(__file__).parents[2] / "infra/deploy/healthcheck.py"
        return subprocess.run(
            [sys.executable, script], env=crawl.environment(), capture_output=True
        ).returncode

    first, names = free_ports(len(STAGES)), STAGES[:4]
    crawl.settings |= {"monitor.port": first, "kafka.password": "s3cret-word"}
    assert check() == 1
    with SimWeb([Host()]) as web:
        running = crawl.start("run")
        until(
            lambda: all(f"{name}: /health and /metrics" in running.stderr for name in names), "the endpoints"
        )
        crawl.run("submit", *(web.url(0, f"/{n}") for n in range(3)))

        def metrics(name):
            return samples(get(port_of(first, f"{name}-0"), "/metrics"), name)

        until(lambda: metrics("extract").get("tidecrawl_messages_total") == 3, "three pages", every=0.5)
        assert metrics("fetch")["tidecrawl_requests_total"] == len(web.log())
        until(lambda: check() == 0, "the container's health check")
        for port, name in enumerate(names, first):
            assert f"{name}: /health and /metrics are on 127.0.0.1, port {port}" in running.stderr
            assert "s3cret" not in get(port, "/metrics").text + get(port, "/health").text + running.stderr
            assert metrics(name)["process_resident_memory_bytes"] > 0
        running.stage("extract").suspend()
        assert check() == 1
