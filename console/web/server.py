"""Starts and stops the console."""

import errno
import ipaddress
import logging
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from waitress.server import create_server

from ...schemas.errors import SettingError
from ...schemas.settings import Console
from ..runtime.services import Services
from .app import MAX_UPLOAD, make_app
from .backend import Backend

_SHORTEST_TOKEN = 16


@contextmanager
def listening(console: Console) -> Iterator[socket.socket]:
    """Call it before starting anything else, so that a wrong address is reported at once."""
    if console.token and len(console.token) < _SHORTEST_TOKEN:
        raise SettingError(
            f"console.token has fewer than {_SHORTEST_TOKEN} characters: try `openssl rand -hex 16`"
        )
    try:
        address = ipaddress.ip_address("127.0.0.1" if console.address == "localhost" else console.address)
    except ValueError:
        raise SettingError(
            f"console.address: {console.address!r} is not an address such as 127.0.0.1"
        ) from None
    if not (address.is_loopback or console.token):
        raise SettingError(
            f"console.address {address} can be reached from other machines, so it needs a token: "
            "set TIDECRAWL_CONSOLE__TOKEN"
        )
    with _bound(address, console.port) as listener:
        yield listener


def _bound(address: ipaddress.IPv4Address | ipaddress.IPv6Address, port: int) -> socket.socket:
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        return socket.create_server((str(address), port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and port == Console().port:
            return _bound(address, 0)
        raise SettingError(
            f"the console cannot listen on {address} port {port}: {error.strerror}. Change console.port"
        ) from None


@contextmanager
def serving(listener: socket.socket, services: Services, *, has_sink: bool) -> Iterator[None]:

    logging.getLogger("waitress").setLevel(logging.ERROR)
    address, port = listener.getsockname()[:2]
    with closing(Backend(services, has_sink=has_sink)) as backend:
        server: Any = create_server(
            make_app(backend, port),
            sockets=[listener.dup()],
            threads=6,
            max_request_body_size=2 * MAX_UPLOAD,
            asyncore_use_poll=True,
            ident="tidecrawl",
        )
        thread = threading.Thread(target=_run, args=[server], name="console", daemon=True)
        thread.start()
        host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(
            address, f"[{address}]" if ":" in address else address
        )
        print(f"Console: http://{host}:{port}/", file=sys.stderr, flush=True)
        try:
            yield
        finally:
            server.trigger.pull_trigger(server.close)
            server.task_dispatcher.shutdown(timeout=2)


def _run(server: Any) -> None:
    with suppress(OSError):  # Stopping the server closes its sockets while it polls them.
        server.run()
