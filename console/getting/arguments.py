"""Turns what a program passes to the library into settings and bodies."""

import json
import os
import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from pathlib import Path

from ...schemas.config import load_settings
from ...schemas.errors import InputError
from ...schemas.settings import Settings

FilePath = str | os.PathLike[str]

_OPENS_WITH_A_TAG = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[a-z][a-z0-9-]*[\s>]", re.IGNORECASE)
_URL_OR_FILE = re.compile(
    r"https?://[^\s<]+|[^\s<]+\.(?:x?html?|pdf|docx|pptx|xlsx|md|txt|gz)", re.IGNORECASE
)


def settings_of(config: FilePath | None, values: Mapping[str, object] | None) -> Settings:
    """As a command reads them: the file, then the environment, then `values` in place of `--set`."""
    assignments = [f"{name}={_text(value)}" for name, value in _flat(values or {}).items()]
    return load_settings(None if config is None else Path(config), os.environ, assignments)


def _flat(values: Mapping[str, object]) -> dict[str, object]:
    """A section may be a dictionary of its own, as in the config file."""
    flat: dict[str, object] = {}
    for name, value in values.items():
        flat |= (
            {f"{name}.{key}": each for key, each in value.items()}
            if isinstance(value, Mapping)
            else {name: value}
        )
    return flat


def _text(value: object) -> str:
    return str(value) if isinstance(value, str | os.PathLike) else json.dumps(value, default=str)


def names_a_body(content: object) -> bool:
    """Whether it is a URL or a file's name, which would be read as a text of one word."""
    return isinstance(content, str) and bool(_URL_OR_FILE.fullmatch(content))


def implied_type(body: bytes) -> str:
    """Sniffing knows the tags that a whole page opens with. A program's fragment may open with any."""
    return "text/html" if _OPENS_WITH_A_TAG.match(body) else ""


def body_of(content: object) -> bytes:
    if isinstance(content, str):
        # Text is already decoded, and the mark overrules any charset that the page declares.
        return BOM_UTF8 + content.removeprefix("\ufeff").encode(errors="replace") if content else b""
    if isinstance(content, bytes | bytearray | memoryview):
        return bytes(content)
    raise InputError(f"extract takes a body as bytes or text, not {type(content).__name__}")
