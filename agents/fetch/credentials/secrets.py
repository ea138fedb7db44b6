"""Turns a [[credential]] table or `--header` options into what is sent. No error shows a value."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from ....schemas.errors import SettingError
from ....schemas.messages import Cookie
from ....schemas.policy.credential_scopes import Credential
from .cookie_files import read_cookie_file

_VARIABLE = re.compile(r"\$\{([^}]*)\}")
_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_VALUE = re.compile(r"[\t -~\x80-\xff]*")
_FRAMING = re.compile(
    r"host|connection|keep-alive|content-length|transfer-encoding|te|upgrade|expect|accept-encoding|range|if-.*"
)
_PUBLIC = re.compile(
    r"accept(-.*)?|user-agent|from|referer|origin|dnt|cache-control|pragma|content-type|x-requested-with|sec-.*"
    r"|(.*-)?(version|language|locale|currency)"
)


class Secrets(Struct, frozen=True, kw_only=True):
    """Values hold their bytes as Latin-1."""

    headers: dict[str, str] = {}  # by lower-case name, without Cookie
    cookies: dict[str, str] = {}  # for every URL that the credential covers
    saved_cookies: list[Cookie] = []  # from a cookies.txt, each with its own domain, path and expiry

    def __repr__(self) -> str:
        return "Secrets()"

    def __or__(self, other: "Secrets") -> "Secrets":
        return Secrets(
            headers=self.headers | other.headers,
            cookies=self.cookies | other.cookies,
            saved_cookies=self.saved_cookies + other.saved_cookies,
        )

    @property
    def private_headers(self) -> dict[str, str]:
        """Without those, such as Accept-Language, that say nothing of who is asking."""
        return {name: value for name, value in self.headers.items() if not _PUBLIC.fullmatch(name)}

    @property
    def is_login(self) -> bool:
        return bool(self.private_headers or self.cookies or self.saved_cookies)


def secrets_of(credential: Credential) -> Secrets:
    """Reads the environment and the cookie file. Raises SettingError."""
    where = f"the [[credential]] for the {credential.name}"
    cookies, headers = credential.cookies, list(credential.headers.items())
    if isinstance(cookies, dict):
        cookies = "; ".join(f"{name}={value}" for name, value in cookies.items())
    secrets = from_headers([*headers, ("cookie", cookies)] if cookies else headers, where)
    if credential.username:
        if "authorization" in secrets.headers:
            raise SettingError(f"{where} has both `username` and an Authorization header: keep one")
        pair = os.fsencode(_expand(f"{credential.username}:{credential.password}", where))
        secrets |= Secrets(headers={"authorization": f"Basic {b64encode(pair).decode()}"})
    if credential.cookies_file:
        path = Path(_expand(credential.cookies_file, where)).expanduser()
        secrets |= Secrets(saved_cookies=read_cookie_file(path, credential))
    return secrets


def from_headers(written: Iterable[tuple[str, str]], where: str) -> Secrets:
    """Raises SettingError."""
    headers, cookies = {}, {}
    for name, template in written:
        if not _NAME.fullmatch(name):
            raise SettingError(f"{where}: a header's name has a character that HTTP forbids")
        if _FRAMING.fullmatch(name.lower()):
            raise SettingError(f"{where}: tidecrawl sets the header {name} itself")
        value = os.fsencode(_expand(template, where).strip()).decode("latin-1")
        if not (value and _VALUE.fullmatch(value)):
            raise SettingError(f"{where}: the value of {name} must be one line, and not empty")
        if name.lower() != "cookie":
            headers[name.lower()] = value
            continue
        for pair in filter(str.strip, value.split(";")):
            key, equals, text = pair.partition("=")
            if not equals:
                raise SettingError(f"{where}: write cookies as name=value; name=value")
            cookies[key.strip()] = text.strip()
    return Secrets(headers=headers, cookies=cookies)


def _expand(template: str, where: str) -> str:
    def value_of(match: re.Match[str]) -> str:
        if not re.fullmatch(r"[A-Za-z_]\w*", match[1]):
            raise SettingError(f"{where}: write a variable as ${{NAME}}, with letters, digits and _ alone")
        if not (value := os.environ.get(match[1], "").strip("\r\n")):
            raise SettingError(
                f"{where} needs the environment variable {match[1]}, which is not set or is empty"
            )
        return value

    return _VARIABLE.sub(value_of, template)
