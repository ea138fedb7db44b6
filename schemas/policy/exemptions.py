"""Exemptions from the address guard. A URL that the operator types may have a non-public address.

An exemption covers one host and port, and only what that seed's own walk asks of it: the seed, and whatever the
server's own pages and redirects lead to. A link or a redirect from anywhere else is not covered.
"""

from msgspec import Struct

from ..messages import FORMAT, Purpose, Request
from ..urls import host_of, origin_of, try_normalise

EXEMPTION = b"allowed-host/"  # a key on `control`, followed by the exemption's name


class AllowedHost(Struct, kw_only=True):
    """On `control`: a seed that the operator typed, which may therefore have a non-public address."""

    v: int = FORMAT
    host: str
    seed: str = ""  # if empty, every URL that is submitted for the host counts as a seed

    @property
    def name(self) -> str:
        return self.seed or self.host

    @property
    def server(self) -> str:
        return server_of(self.seed) if self.seed else self.host


def server_of(url: str) -> str:
    """The host, with its port unless that is the scheme's usual one. So http may redirect to https."""
    return origin_of(url).partition("//")[2]


class Exemptions:
    def __init__(self) -> None:
        self.by_name: dict[str, AllowedHost] = {}
        self._names_by_server: dict[str, set[str]] = {}

    def put(self, name: str, exemption: AllowedHost | None) -> None:
        if old := self.by_name.pop(name, None):
            self._names_by_server[old.server].discard(name)
        if exemption:
            self.by_name[name] = exemption
            self._names_by_server.setdefault(exemption.server, set()).add(name)

    def covers(self, request: Request) -> bool:
        if not self.by_name:
            return False
        server, whole_host = server_of(request.url), host_of(request.url) in self.by_name
        if not (whole_host or self._names_by_server.get(server)):
            return False
        # A page of this server can only have been fetched under the exemption, so what it links to is covered.
        asker = request.reply if request.purpose is Purpose.ROBOTS else request.parent
        if not (start := try_normalise(asker or request.submitted_url)):
            return False
        if any(server_of(url) != server for url in (start, *request.chain)):
            return False
        return bool(asker) or whole_host or start in self.by_name
