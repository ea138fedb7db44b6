"""Starts the simulated web in a process of its own, so that a busy crawler cannot skew its log."""

import contextlib
import dataclasses
import os
import pickle
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Iterable
from typing import Any, Self

from ...schemas.errors import TidecrawlError
from ...schemas.urls import host_of, normalise
from .exchange import Hit
from .hosts import Host
from .server import Place, address_of, has_many_addresses


class SimWeb:
    """A context manager. Hosts are known by their index in the list.

    Where 127.0.0.1 is the only loopback address, as on macOS, a host with no name gets one. A crawler that
    has `nameserver` in `fetch.nameservers` therefore works everywhere. An endless run sets `keep_log` off.
    """

    def __init__(self, hosts: Iterable[Host], keep_log: bool = True) -> None:
        self.hosts = list(hosts)
        self.nameserver = ""
        self._keep_log = keep_log
        self._places: list[Place] = []
        self._ended: list[Hit] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        addresses = has_many_addresses()
        names = [_name_of(host, index, addresses) for index, host in enumerate(self.hosts)]
        if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
            raise TidecrawlError(f"two simulated hosts are named {repeated[0]}: rename one")
        hosts = [dataclasses.replace(host, name=name) for host, name in zip(self.hosts, names, strict=True)]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__.rpartition(".")[0], str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C must leave it up while the crawler finishes its requests.
        )
        try:
            self._places, dns_port = self._call((hosts, self._keep_log), ("start", ()))
        except BaseException:
            self.__exit__()
            raise
        self.nameserver = f"127.0.0.1:{dns_port}"
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        with contextlib.suppress(BrokenPipeError), self._process:
            pass  # Leaving the block closes the pipes.
        self._process.wait()

    @staticmethod
    def address(index: int) -> str:
        """What a host with no name will get, for its certificate."""
        return address_of(index)

    def host(self, index: int, label: str = "www") -> str:
        """The name or address, as in URLs and the log. `label` stands in for a wildcard."""
        return self._places[index].host.replace("*", label)

    def port(self, index: int) -> int:
        return self._places[index].port

    def url(self, index: int, target: str = "/", label: str = "www") -> str:
        return f"{self._places[index].scheme}://{self.host(index, label)}:{self.port(index)}{target}"

    def replace(self, index: int, host: Host) -> None:
        """Changes how a host answers, and restarts its sequences. Its name, port and TLS stay."""
        with self._lock:
            self._call(("replace", (index, host)))
            self.hosts[index] = host

    @property
    def pid(self) -> int:
        return self._process.pid

    def log(self) -> list[Hit]:
        """Every request so far, in order of arrival, with those in flight."""
        with self._lock:
            ended, in_flight = self._call(("take_log", ()))
            self._ended += ended
            self._ended.sort(key=lambda hit: hit.start)
            return sorted(self._ended + in_flight, key=lambda hit: hit.start)

    def _call(self, *messages: object) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        if requests is None or replies is None or requests.closed:
            raise TidecrawlError("the simulated web has stopped: use it inside its `with` block")
        try:
            requests.write(b"".join(map(pickle.dumps, messages)))
            requests.flush()
            reply = pickle.load(replies)
        except (EOFError, BrokenPipeError):
            raise TidecrawlError("the simulated web's process has ended unexpectedly") from None
        if isinstance(reply, Exception):
            raise TidecrawlError(f"the simulated web failed: {reply}") from reply
        return reply


def _name_of(host: Host, index: int, has_addresses: bool) -> str | None:
    if host.name:
        return host_of(normalise(f"http://{host.name}/"))
    return None if has_addresses else f"host-{index}.test"
