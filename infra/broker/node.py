"""One Kafka process (KRaft, broker and controller in one) and the folder that it runs in.

Any process can watch or stop a node, whoever launched it. The Java process inherits a lock on
`running.lock`, which tells whether this very folder has a live node, even when the folder is a copy.
`broker.json` has its pid and start time, which are checked before any signal.
"""

import base64
import json
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil
from filelock import lock_descriptor

from ...schemas.errors import ServiceError
from ...schemas.settings import MIB, Settings
from ..processes.locks import is_held
from .runtime import Runtime, java_environment

HOST = "127.0.0.1"
START_LIMIT = 600.0  # recovering a large log after a crash reads all that was not flushed
STOP_LIMIT = 60.0

Properties = Mapping[str, str | int]


class PortTakenError(ServiceError):
    pass


class Record(msgspec.Struct):
    """What `broker.json` holds. The ports outlive the process."""

    port: int = 0
    controller_port: int = 0
    pid: int = 0
    started: float = 0.0
    stopping: bool = False


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError:
            return False
    return True


def free_port(*besides: int) -> int:
    """A port below the ephemeral range, where no outgoing connection takes it during a restart."""
    for port in random.SystemRandom().sample(range(20_000, 32_000), 500):
        if port not in besides and is_free(port):
            return port
    raise ServiceError(f"Found no free port on {HOST} for Kafka. Check that the loopback interface is up.")


def new_cluster_id() -> str:
    # An id must not begin with a dash, which a zero first byte rules out.
    return base64.urlsafe_b64encode(b"\0" + uuid.uuid4().bytes[1:]).decode().rstrip("=")


def node_properties(settings: Settings, port: int, controller_port: int) -> dict[str, str | int]:
    """A lone node on loopback. Override keys for other listeners or more nodes."""
    largest = settings.kafka.max_message_bytes
    roomy = min(largest + MIB, 2**31 - 1)
    return {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@{HOST}:{controller_port}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://{HOST}:{port},CONTROLLER://{HOST}:{controller_port}",
        "auto.create.topics.enable": "false",
        "message.max.bytes": largest,
        "replica.fetch.max.bytes": roomy,
        "socket.request.max.bytes": max(roomy, 100 * MIB),
        # There is no replica to recover from, so bound what a power cut can take.
        "log.flush.interval.ms": 1000,
        "log.flush.scheduler.interval.ms": 1000,
        "offsets.topic.num.partitions": 1,
        "offsets.topic.replication.factor": 1,
        # A crawl that rests for longer than the default week must not read its topics again.
        "offsets.retention.minutes": 10 * 365 * 24 * 60,
        "transaction.state.log.num.partitions": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        "share.coordinator.state.topic.replication.factor": 1,
        "share.coordinator.state.topic.min.isr": 1,
        "group.initial.rebalance.delay.ms": 0,
        "group.min.session.timeout.ms": 1000,
        # After kill -9 the controller refuses the new process until the old one's session has expired.
        "broker.session.timeout.ms": 4000,
        "broker.heartbeat.interval.ms": 1000,
        # A lone voter needs no heartbeat records, each of which costs an fsync.
        "metadata.max.idle.interval.ms": 0,
        "log.cleaner.dedupe.buffer.size": 32 * MIB,
        # By default Kafka looks every five minutes, in which a crawl can write many times a small cache.max_bytes.
        "log.retention.check.interval.ms": 5000,
        "log.initial.task.delay.ms": 5000,
        "log.segment.bytes": max(roomy, 128 * MIB),
        "num.network.threads": 2,
        "num.io.threads": 3,
        "background.threads": 3,
        "group.coordinator.threads": 1,
        "metric.reporters": "",
    }


class Node:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._child: subprocess.Popen[bytes] | None = None

    def record(self) -> Record:
        try:
            return msgspec.json.decode((self.folder / "broker.json").read_bytes(), type=Record)
        except (FileNotFoundError, msgspec.DecodeError):
            return Record()

    def running(self) -> bool:
        if self._child and self._child.poll() is not None:
            self._child = None
        return is_held(self.folder / "running.lock")

    def process(self) -> psutil.Process | None:
        record = self.record()
        if record.pid > 0 and self.running():
            with suppress(psutil.Error):
                process = psutil.Process(record.pid)
                if abs(_start_time(process) - record.started) < 0.005:
                    return process
        return None

    def format(
        self, runtime: Runtime, properties: Properties, cluster_id: str = "", arguments: Sequence[str] = ()
    ) -> None:
        """Make the `data` folder, unless it exists. It appears whole or not at all."""
        data = self.folder / "data"
        if data.is_dir() and any(data.iterdir()):
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        for stale in self.folder.glob("formatting-*"):
            shutil.rmtree(stale, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix="formatting-", dir=self.folder) as name:
            work = Path(name)
            _configure(work, properties)
            command = [*runtime.command(), "kafka.tools.StorageTool", "format", "--config=server.properties"]
            result = subprocess.run(
                [*command, f"--cluster-id={cluster_id or new_cluster_id()}", *arguments],
                cwd=work,
                env=java_environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                check=False,
            )
            if result.returncode:
                raise ServiceError(f"Kafka could not format {data}:\n{_last_lines(result.stdout)}")
            (work / "data").rename(data)

    def launch(
        self, runtime: Runtime, properties: Properties, port: int, controller_port: int, heap: int = 512 * MIB
    ) -> None:
        """Start the process without waiting for it, as a quorum's nodes need. The ports are recorded."""
        if self.running():
            raise ServiceError(f"Kafka is already running in {self.folder}.")
        _configure(self.folder, properties)
        options = [f"-Xmx{heap // MIB}m", "-Xms64m", "-XX:+ExitOnOutOfMemoryError"]
        options += ["-Djava.awt.headless=true", "-Djava.net.preferIPv4Stack=true"]
        options += ["-Dlog4j2.configurationFile=log4j2.properties", "-Dlog4j2.disableJmx=true"]
        command = [*runtime.command(*options), "kafka.Kafka", "server.properties"]
        with (self.folder / "running.lock").open("ab") as lock, (self.folder / "java.log").open("wb") as log:
            lock_descriptor(lock.fileno())
            # The shell becomes Java only once its pid is on record, so no crash leaves an unknown broker.
            self._child = subprocess.Popen(
                ["/bin/sh", "-c", 'read -r go && exec "$@"', "kafka", *command],
                cwd=self.folder,
                env=java_environment(),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,  # Ctrl-C must reach the stages first
            )
        assert self._child.stdin
        with self._child.stdin as gate:
            pid = self._child.pid
            self._save(Record(port, controller_port, pid, _start_time(psutil.Process(pid))))
            gate.write(b"go\n")

    def wait_ready(self) -> None:
        """Waits for this node's log to say that it started, since another broker could answer on the port."""
        output = self.folder / "java.log"
        wait_until(lambda: not self.running() or b"Kafka Server started" in _end_of(output), START_LIMIT)
        if self.running() and b"Kafka Server started" in _end_of(output):
            return
        cause = f"was not ready after {START_LIMIT:.0f} s" if self.running() else "stopped while starting"
        log = _end_of(self.folder / "broker.log") + _end_of(output)
        kind = PortTakenError if b"java.net.BindException" in log else ServiceError
        raise kind(f"Local Kafka {cause}. The end of its logs in {self.folder}:\n{_last_lines(log)}")

    def stop(self) -> None:
        """Ask for a clean stop, and kill the process if it takes too long."""
        process = self.process()
        if not process:
            return
        record = self.record()
        with suppress(OSError):  # a full disk must not keep the broker up
            self._save(msgspec.structs.replace(record, stopping=True))
        with suppress(psutil.NoSuchProcess):
            process.terminate()
            if not wait_until(lambda: not self.running(), STOP_LIMIT):
                process.kill()
                wait_until(lambda: not self.running(), STOP_LIMIT)
        if self._child:
            self._child.wait()
            self._child = None
        with suppress(OSError):
            self._save(Record(record.port, record.controller_port))

    def _save(self, record: Record) -> None:
        draft = self.folder / "broker.json.new"
        draft.write_bytes(msgspec.json.encode(record) + b"\n")
        draft.replace(self.folder / "broker.json")


def _configure(folder: Path, properties: Properties) -> None:
    # A relative log.dirs survives a move of the folder, and a comma in its path.
    pairs = {**properties, "log.dirs": "data"}.items()
    # JSON's escapes are those of a Java properties file, which is not UTF-8.
    lines = [f"{key}={json.dumps(str(value))[1:-1]}\n" for key, value in pairs]
    (folder / "server.properties").write_text("# Rewritten at each start.\n" + "".join(lines), "ascii")
    shutil.copyfile(Path(__file__).with_name("log4j2.properties"), folder / "log4j2.properties")


def _start_time(process: psutil.Process) -> float:
    # Linux counts from boot, and its idea of the boot time moves when the clock is set.
    return float(process.create_time() - (psutil.boot_time() if sys.platform == "linux" else 0))


def wait_until(condition: Callable[[], bool], limit: float) -> bool:
    deadline = time.monotonic() + limit
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.03)
    return True


def _end_of(path: Path) -> bytes:
    with suppress(FileNotFoundError), path.open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - 65_536))
        return file.read()
    return b""


def _last_lines(log: bytes) -> str:
    """The last messages, without the stack frames that would crowd out the cause."""
    lines = [line for line in log.decode(errors="replace").splitlines() if line.strip() and line[0] != "\t"]
    return "\n".join(f"  {line[:500]}" for line in lines[-12:])
