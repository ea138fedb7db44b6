"""How a simulated host is declared, and how a name finds one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from .behaviours import Article, Status
from .exchange import Behaviour

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Tls:
    """PEM files. The key may be in the certificate's file."""

    cert: str | Path
    key: str | Path | None = None
    legacy: bool = False
    """Speaks TLS 1.0 only."""


@dataclass(frozen=True)
class Host:
    """With no name it gets a 127.x.y.z address of its own. A name, such as `*.shop.test`, is on 127.0.0.1.

    A route is a whole target, a path whatever its query, or a prefix that ends in `*`, tried in that order.
    """

    name: str | None = None
    latency: float = 0.0
    robots: Behaviour = field(default_factory=lambda: Status(404))
    routes: Mapping[str, Behaviour] = field(default_factory=dict)
    default: Behaviour = field(default_factory=Article)
    tls: Tls | None = None
    alias: str | None = None
    """For a host with no name: a name that resolves to its address."""

    def behaviour(self, target: str) -> Behaviour:
        path = target.partition("?")[0]
        if exact := self.routes.get(target) or self.routes.get(path):
            return exact
        if path == "/robots.txt":
            return self.robots
        prefixes = [route for route in self.routes if route.endswith("*") and target.startswith(route[:-1])]
        return self.routes[max(prefixes, key=len)] if prefixes else self.default


def look_up(names: Mapping[str, _Value], name: str) -> _Value | None:
    """The entry for the name itself, or else for the closest wildcard above it."""
    if name in names:
        return names[name]
    while name := name.partition(".")[2]:
        if f"*.{name}" in names:
            return names[f"*.{name}"]
    return None
