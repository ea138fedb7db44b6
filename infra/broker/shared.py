"""One broker per data folder, shared by the commands that use the folder at the same time.

Each user holds `users.lock` shared. Joining, leaving and restarting happen under `control.lock`:
whoever finds no broker starts one, and whoever leaves no other user behind stops it.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from msgspec.structs import replace

from ...schemas.errors import ServiceError, SettingError
from ...schemas.settings import Settings
from ..folders import make_private
from ..processes.locks import is_held, locked, locked_shared
from .node import HOST, Node, PortTakenError, free_port, is_free, node_properties, wait_until
from .runtime import find_runtime

PORT_TRIES = 4


class Broker:
    """The Kafka of a crawl. `settings.kafka.servers` says where it is."""

    def __init__(self, settings: Settings, node: Node | None = None, port: int = 0) -> None:
        self.settings = settings
        self.local = node is not None
        self._node = node
        self._port = port

    def revive(self) -> bool:
        """Restart a dead local broker on the same port, and wait for it. True if this call did so."""
        node = self._node
        if node is None or node.running():
            return False
        with _file_errors(node), locked(node.folder / "control.lock"):
            if self._node is None or node.running():
                return False
            _start(node, self.settings, self._port, "Stop the program that took it, or run tidecrawl again.")
        return True


@contextmanager
def kafka_for(settings: Settings) -> Iterator[Broker]:
    """The user's brokers if the settings name any, or else the data folder's local one, running."""
    if settings.kafka.servers:
        yield Broker(settings)
        return
    node = Node(settings.folder / "kafka")
    control, users = node.folder / "control.lock", node.folder / "users.lock"
    with _file_errors(node):
        make_private(node.folder)
    membership = ExitStack()
    broker, joined = None, False
    try:
        with _file_errors(node), locked(control, waiting="Waiting for local Kafka to start or stop"):
            alone = not is_held(users, shared=True)
            membership.enter_context(locked_shared(users))
            joined = True
            port = _join(node, settings, alone)
        # The local broker speaks plain text, whatever the settings keep for another one.
        kafka = replace(settings.kafka, servers=f"{HOST}:{port}", protocol="plaintext")
        broker = Broker(replace(settings, kafka=kafka), node, port)
        yield broker
    finally:
        if broker:
            broker._node = None  # a late revive() would start a broker that nobody stops
        if joined:
            with membership, _file_errors(node), locked(control):
                membership.close()
                if not is_held(users, shared=True):
                    node.stop()


def _join(node: Node, settings: Settings, alone: bool) -> int:
    """Make sure that the folder's broker is up, and return its port."""
    wanted, last = settings.local.port, node.record().port
    if wanted and last and wanted != last:
        if not alone:
            raise SettingError(
                f"local.port is {wanted}, but another command runs the Kafka of {settings.folder} "
                f"on port {last}. Leave local.port unset, or stop that command."
            )
        node.stop()
    if _adopt(node):
        return last
    if not alone and last:
        _start(node, settings, last, "Stop the program that took it, or the other commands on this folder.")
    elif wanted:
        _start(node, settings, wanted, "Choose another local.port, or leave it unset for any free one.")
    else:
        _start(node, settings)
    return node.record().port


def _adopt(node: Node) -> bool:
    """Whether a broker that another command started is there and ready."""
    if not wait_until(lambda: not node.running() or node.process() is not None, 5):
        raise ServiceError(
            f"The Kafka in {node.folder} is run from another machine or container. "
            "Stop it there, or choose another folder with --data."
        )
    if node.running():
        try:
            node.wait_ready()
        except ServiceError:
            if node.running():
                raise
    # A broker whose last user was killed while stopping it is on its way out.
    if node.record().stopping:
        node.stop()
    return node.running()


def _start(node: Node, settings: Settings, fixed_port: int = 0, advice: str = "") -> None:
    runtime = find_runtime(settings.local)
    last = node.record()
    for tries_left in reversed(range(PORT_TRIES)):
        # A dying broker lets go of its lock a moment before its port.
        if fixed_port and not wait_until(lambda: is_free(fixed_port), 1):
            cause = "is in use" if fixed_port >= 1024 else "is in use or reserved for root"
            raise ServiceError(
                f"Local Kafka cannot listen on {HOST}:{fixed_port}: the port {cause}. {advice}"
            )
        port = fixed_port or _keep_or_pick(last.port)
        controller_port = _keep_or_pick(last.controller_port, port)
        properties = node_properties(settings, port, controller_port)
        node.format(runtime, properties)
        node.launch(runtime, properties, port, controller_port, settings.local.heap)
        try:
            node.wait_ready()
            return
        except PortTakenError:
            if not tries_left:
                raise


def _keep_or_pick(port: int, *besides: int) -> int:
    return port if port and port not in besides and is_free(port) else free_port(*besides)


@contextmanager
def _file_errors(node: Node) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ServiceError(
            f"Cannot run local Kafka in {node.folder}: {error}. "
            "Check the folder's owner and free space, or choose another with --data."
        ) from error
