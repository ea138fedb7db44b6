"""The config file's [[credential]] tables, and which requests each one is for. Nothing here reads a secret."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ..errors import SettingError
from ..messages import Purpose, Request
from ..urls import host_of, is_address, origin_of, site_of, target_of, try_normalise


class Credential(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Its values are as the file has them, with each `${VARIABLE}` still in place."""

    host: str = ""  # a name, `name:port`, or an origin
    site: str = ""
    headers: dict[str, str] = {}
    cookies: dict[str, str] | str = ""  # by name, or as the value of a Cookie header
    cookies_file: str = ""
    username: str = ""
    password: str = ""

    def __repr__(self) -> str:
        return f"Credential({self.name})"

    @property
    def name(self) -> str:
        return f"host {self.host}" if self.host else f"site {self.site}"

    @property
    def domain(self) -> str:
        return self.site or host_of(f"{self.host}/" if "://" in self.host else f"http://{self.host}/")

    @property
    def precision(self) -> int:
        """0 for a site, 1 for a host, 2 with a port, and 3 for an origin."""
        return 3 if "://" in self.host else bool(self.host) + (self.host not in ("", self.domain))

    def covers(self, url: str) -> bool:
        if self.site:
            host = host_of(url)
            return host == self.site or (
                host.endswith(f".{self.site}") and site_of(host) == site_of(self.site)
            )
        return self.host in (host_of(url), f"{host_of(url)}:{_port(url)}", origin_of(url))


def read_credentials(file: Path, tables: Any) -> tuple[Credential, ...]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise SettingError(f"{file}: write each credential as a table of its own, under [[credential]]")
    found: dict[str, Credential] = {}
    for number, table in enumerate(tables, 1):
        try:
            credential = _checked(msgspec.convert(table, Credential), file)
        except (ValueError, msgspec.ValidationError) as error:
            raise SettingError(f"{file}, credential {number}: {error}") from None
        if found.setdefault(credential.name, credential) is not credential:
            raise SettingError(f"{file}: two credentials are for the {credential.name}: join them into one")
    return tuple(found.values())


def _checked(credential: Credential, file: Path) -> Credential:
    if bool(credential.host) == bool(credential.site):
        raise ValueError("give either `host` or `site`")
    if not (credential.headers or credential.cookies or credential.cookies_file or credential.username):
        raise ValueError("give `headers`, `cookies`, `cookies_file`, or `username` and `password`")
    if credential.password and not credential.username:
        raise ValueError("`password` needs a `username`")
    if path := credential.cookies_file:
        is_relative = not path.startswith(("~", "${"))
        credential = replace(
            credential, cookies_file=str(file.absolute().parent / path) if is_relative else path
        )
    written = (credential.host or credential.site).strip().removesuffix("/")
    url = try_normalise(written if "://" in written else f"http://{written}")
    if not url or target_of(url) != "/" or set(written) & set("@*${"):
        raise ValueError("write a name such as example.com, with no path, password, variable or wildcard")
    has_port = written.rpartition(":")[2].isdigit() and ":" in written
    if credential.site and ("://" in written or has_port):
        raise ValueError("`site` takes a name alone: use `host` for one scheme or port")
    if credential.site and not is_address(host_of(url)):
        return replace(credential, site=host_of(url))
    host = origin_of(url) if "://" in written else host_of(url) + f":{_port(url)}" * has_port
    return replace(credential, host=host, site="")


def with_credential(credentials: Sequence[Credential], request: Request) -> Request:
    """The request, marked with the name of the credential that it is to be sent with, or of none."""
    if not (credentials or request.credential):
        return request
    covering = [each for each in credentials if each.covers(request.url)]
    best = max(covering, key=lambda each: (each.precision, len(each.site)), default=None)
    name = best.name if best and _may_use(best, request) else ""
    return request if name == request.credential else replace(request, credential=name)


def as_queued(credentials: Sequence[Credential], request: Request) -> Request:
    """The same for a queued request. It keeps a name that the config lacks, so as not to be fetched without it."""
    marked = with_credential(credentials, request)
    is_missing = not marked.credential and all(each.name != request.credential for each in credentials)
    return request if is_missing else marked


def _may_use(credential: Credential, request: Request) -> bool:
    parent, url = try_normalise(request.parent), request.url
    if request.purpose is Purpose.ROBOTS and request.credential != credential.name:
        return False  # Another origin's robots.txt has redirected here.
    # A stranger's page must not be able to make requests as the operator.
    if request.is_embedded and not (parent and all(map(credential.covers, (parent, *request.chain)))):
        return False
    if credential.precision == 3 or (_is_secure(url) and _port(url) == 443):
        return True
    # The operator has not named this origin, so no link or redirect may lead a secret to plain HTTP or another port.
    for earlier in filter(None, (request.seed, parent, *request.chain)):
        if _is_secure(earlier) and not _is_secure(url):
            return False
        if (
            _is_secure(earlier) == _is_secure(url)
            and credential.covers(earlier)
            and _port(earlier) != _port(url)
        ):
            return False
    return True


def _is_secure(url: str) -> bool:
    return url.startswith("https:")


def _port(url: str) -> int:
    port = origin_of(url).rpartition(":")[2]
    return int(port) if port.isdigit() else 443 if _is_secure(url) else 80
