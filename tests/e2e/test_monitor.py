"""`/health` and `/metrics` of real stages."""

import contextlib
import random
import socket
import subprocess
import sys
from pathlib import Path

from harness.crawls import until
from tests.support.metrics import get, samples
from tidecrawl.infra.processes.monitor import STAGES, port_of
from tidecrawl.infra.simweb import Host, SimWeb


def free_ports(count):
    """The first of a run, below the ports that local Kafka and the system hand out."""
    while True:
        first = random.randrange(10_000, 19_000)
        with contextlib.suppress(OSError), contextlib.ExitStack() as held:
            for port in range(first, first + count):
                held.enter_context(socket.create_server(("127.0.0.1", port)))
            return first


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
        crawl.call("submit", *(web.url(0, f"/{n}") for n in range(3)))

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
