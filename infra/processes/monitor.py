"""`/health` and `/metrics` of one stage's process.

They are served from threads, so that a stuck event loop is reported instead of leaving the request to hang.
The stage itself is only read on its loop.
"""

import asyncio
import contextlib
import logging
import re
import socket
import socketserver
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler
from typing import Any, NamedTuple, Protocol

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from ...schemas.errors import SettingError
from ...schemas.settings import Monitor

# Scrape configs hold these numbers: a new stage goes at the end.
STAGES = ("gate", "fetch", "extract", "sink", "bridge", "spider", "parse", "judge", "render")
PORTS_PER_SLOT = 10
LOOP_TIMEOUT = 5.0

log = logging.getLogger(__name__)


class MonitoredStage(Protocol):
    name: str
    counts: Counter[str]
    gauges: dict[str, Callable[[], float]]

    def holds_lease(self) -> bool: ...


class _Snapshot(NamedTuple):
    trouble: str  # empty when healthy
    counts: dict[str, int]
    gauges: dict[str, float]


def port_of(first: int, worker: str) -> int:
    """`worker` starts with its stage and slot, as in `fetch-0`."""
    stage, _, slot = worker.partition(".")[0].rpartition("-")
    port = first + PORTS_PER_SLOT * int(slot) + STAGES.index(stage)
    if port > 65_535:
        raise SettingError(f"monitor.port {first} puts the {stage} stage on port {port}: choose a lower one")
    return port


class Endpoints(socketserver.ThreadingTCPServer):
    """Make it inside the stage's loop. It serves until `close`."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, stage: MonitoredStage, address: str, port: int, timeout: float = LOOP_TIMEOUT) -> None:
        self._stage, self._timeout = stage, timeout
        self._loop = asyncio.get_running_loop()
        self._registry = CollectorRegistry()
        self._process = ProcessCollector(registry=None)
        self._registry.register(self)
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        try:
            super().__init__((address.strip("[]"), port), _Handler)
        except (OSError, TypeError) as error:
            raise SettingError(
                f"the {stage.name} stage cannot serve /health on {address!r}, port {port}: "
                f"{getattr(error, 'strerror', error)}. Change monitor.port or monitor.address"
            ) from None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, path: str) -> tuple[int, str, bytes]:
        if path == "/metrics":
            return 200, CONTENT_TYPE_LATEST, generate_latest(self._registry)
        if path != "/health":
            return 404, "text/plain", b"there are /health and /metrics\n"
        trouble = self._read().trouble
        return 503 if trouble else 200, "text/plain", f"{trouble or 'ok'}\n".encode()

    def collect(self) -> Iterator[Metric]:
        for metric in (*self._process.collect(), *self._own_metrics()):
            labels = {"stage": self._stage.name}
            metric.samples = [sample._replace(labels=labels) for sample in metric.samples]
            yield metric

    def _own_metrics(self) -> Iterator[Metric]:
        snapshot = self._read()
        yield GaugeMetricFamily("tidecrawl_healthy", "1 while /health answers 200.", not snapshot.trouble)
        for name, count in snapshot.counts.items():
            yield CounterMetricFamily(_metric_name(name), f"Count of {name} in this process.", count)
        for name, value in snapshot.gauges.items():
            yield GaugeMetricFamily(_metric_name(name), f"Present {name} in this process.", value)

    def _read(self) -> _Snapshot:
        try:
            return asyncio.run_coroutine_threadsafe(self._snapshot(), self._loop).result(self._timeout)
        except TimeoutError:
            return _Snapshot(f"the event loop has not answered for {self._timeout:g} s", {}, {})

    async def _snapshot(self) -> _Snapshot:
        gauges = {}
        for name, gauge in self._stage.gauges.items():
            with contextlib.suppress(Exception):  # one that cannot be read must not hide the others
                gauges[name] = float(gauge())
        trouble = "no lease: the stage is joining its group, or Kafka does not answer"
        return _Snapshot("" if self._stage.holds_lease() else trouble, dict(self._stage.counts), gauges)

    def handle_error(self, request: Any, client_address: Any) -> None:
        log.debug("a request to the monitor failed", exc_info=True)


class _Handler(BaseHTTPRequestHandler):
    server: Endpoints
    timeout = 10

    def do_GET(self) -> None:
        status, kind, body = self.server.answer(self.path.partition("?")[0])
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _metric_name(name: str) -> str:
    return "tidecrawl_" + re.sub(r"[^A-Za-z0-9_]", "_", name)


def serve(stage: MonitoredStage, settings: Monitor, instance: str) -> None:
    """For the rest of the process's life."""
    port = port_of(settings.port, instance)
    Endpoints(stage, settings.address, port)
    log.info("/health and /metrics are on %s, port %d", settings.address, port)
