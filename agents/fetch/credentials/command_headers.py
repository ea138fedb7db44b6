"""The headers of `--header`. They stay in the data folder, and a seed carries only a ticket for them.

A ticket is signed for one origin, so that a reader of the topics cannot have the headers sent to a server of theirs.
"""

import hmac
import re
from pathlib import Path
from secrets import token_hex

import msgspec

from ....schemas.errors import SettingError
from ....schemas.settings import Settings
from ....schemas.urls import origin_of
from .private_files import private_folder, write_private
from .secrets import Secrets, from_headers


class CommandHeaders(msgspec.Struct):
    id: str
    key: str
    secrets: Secrets

    @classmethod
    def parse(cls, options: list[str]) -> "CommandHeaders":
        """Raises SettingError."""
        if not all(":" in option for option in options):
            raise SettingError("write --header as 'Name: value', in quotes")
        pairs = [(name.strip(), value) for name, _, value in (option.partition(":") for option in options)]
        return cls(token_hex(8), token_hex(16), from_headers(pairs, "--header"))

    def save(self, settings: Settings) -> None:
        write_private(_path(settings, self.id), msgspec.json.encode(self))

    def ticket(self, url: str) -> str:
        return self.id + hmac.new(self.key.encode(), origin_of(url).encode(), "sha256").hexdigest()[:16]


def redeem(settings: Settings, ticket: str, url: str) -> Secrets:
    """Raises SettingError."""
    if re.fullmatch(r"[0-9a-f]{32}", ticket) and (path := _path(settings, ticket[:16])).is_file():
        saved = msgspec.json.decode(path.read_bytes(), type=CommandHeaders)
        if hmac.compare_digest(saved.ticket(url), ticket):
            return saved.secrets
    raise SettingError("its --header is not in this worker's data folder: give every worker a [[credential]]")


def _path(settings: Settings, id: str) -> Path:
    return private_folder(settings) / f"headers-{id}.json"
