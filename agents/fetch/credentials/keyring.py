"""Finds a request's secrets, and keeps the cookies that their host sets, in a private file and in no message."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ....infra.http.cookies import cookie_header, cookies_after, cookies_for
from ....infra.http.response import Response
from ....schemas.errors import SettingError
from ....schemas.messages import Cookie, Purpose, Request
from ....schemas.policy.credential_scopes import Credential, with_credential
from ....schemas.settings import Settings
from ....schemas.urls import host_of, origin_of
from .command_headers import redeem
from .echoes import secret_values, without_echoes
from .expiry import is_login_form, login_demand, sent_to_login, warn_of_expiry
from .private_files import private_folder, write_private
from .secrets import Secrets, secrets_of


@dataclass
class Session:
    """One request's use of its credentials."""

    secrets: Secrets
    _file: Path
    _credentials: Sequence[Credential]

    def __post_init__(self) -> None:
        self._sent = self._load()

    def headers(self, request: Request) -> dict[str, str]:
        """A cookie that the server has set replaces a configured one of the same name."""
        url, secrets = request.url, self.secrets
        given = [Cookie(name, value, host_of(url)) for name, value in secrets.cookies.items()]
        cookies: list[Cookie] = []
        for source in (self._sent, given, secrets.saved_cookies, request.cookies):
            names = {cookie.name for cookie in cookies}
            cookies += [cookie for cookie in cookies_for(source, url) if cookie.name not in names]
        return secrets.headers | ({"cookie": cookie_header(cookies, url)} if cookies else {})

    def receive(self, request: Request, response: Response) -> tuple[Response, str]:
        """Returns the response without its cookies and without any secret, and how it demands a login, if it does."""
        before = self._load()  # Another host of the site may have set a cookie meanwhile.
        after = cookies_after(before, request.url, response)
        headers = [header for header in response.headers if header[0] != "set-cookie"]
        values = secret_values(self.secrets, [*self._sent, *after])
        # A password that is part of the host's name is in every URL anyway, and links need it.
        values = {value for value in values if value not in host_of(request.url)}
        response = without_echoes(replace(response, headers=headers), values)
        is_login = self.secrets.is_login
        demand = login_demand(request.url, response, request.chain, self._credentials) if is_login else ""
        if demand and request.purpose is Purpose.ASSET and response.status == 401:
            warn_of_expiry(host_of(request.url))  # An app's own page is often served without a login.
        # A refusal often starts an anonymous session, whose cookie would hide the operator's.
        if after != before and not demand:
            write_private(self._file, msgspec.json.encode(after))
        return response, demand if request.purpose is Purpose.PAGE else ""

    def _load(self) -> list[Cookie]:
        with suppress(FileNotFoundError, msgspec.DecodeError):  # A power cut can leave the file empty.
            return msgspec.json.decode(self._file.read_bytes(), type=list[Cookie])
        return []


class Keyring:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._credentials = {each.name: each for each in settings.credential}
        self._read: dict[str, Secrets] = {}

    def demand_elsewhere(self, request: Request, response: Response) -> str:
        """For a request without credentials: tells if one that had a login was redirected to this login page."""
        if not (request.chain and request.purpose is Purpose.PAGE):
            return ""
        first = with_credential(self._settings.credential, replace(request, url=request.chain[0], chain=[]))
        with suppress(SettingError):
            if (session := self.session(first, {})) and session.secrets.is_login:
                form = "it redirects to a login form on another host" if is_login_form(response) else ""
                return sent_to_login(request.chain, request.url) or form
        return ""

    def _configured(self, name: str) -> Secrets:
        if name not in self._credentials:
            raise SettingError(
                f"it was queued with a [[credential]] for the {name}: give --config, and resend it"
            )
        if name not in self._read:
            self._read[name] = secrets_of(self._credentials[name])
        return self._read[name]

    def session(self, request: Request, authorization: dict[str, str]) -> Session | None:
        """`authorization` is the header from a seed's `user:password@`. Raises SettingError."""
        if not request.identity:
            return None
        secrets = Secrets()
        if request.credential:
            secrets = self._configured(request.credential)
        secrets |= Secrets(headers={name.lower(): value for name, value in authorization.items()})
        if ticket := request.own_login.rpartition("/")[2].partition("~")[2]:
            secrets |= redeem(self._settings, ticket, request.url)
        # The secrets are part of the name, so renewed ones start a new session.
        owner = msgspec.json.encode([request.credential or origin_of(request.url), secrets])
        name = f"session-{blake2b(owner, digest_size=16).hexdigest()}.json"
        return Session(secrets, private_folder(self._settings) / name, self._settings.credential)
