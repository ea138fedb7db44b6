"""Turns what a program passes to the library into settings and bodies."""

import json
import os
from codecs import BOM_UTF8
from collections.abc import Mapping
from pathlib import Path

from ...schemas.config import load_settings
from ...schemas.errors import InputError
from ...schemas.settings import Settings

FilePath = str | os.PathLike[str]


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


def body_of(content: object) -> bytes:
    if isinstance(content, str):
        # Text is already decoded, and the mark overrules any charset that the page declares.
        return BOM_UTF8 + content.removeprefix("\ufeff").encode(errors="replace") if content else b""
    if isinstance(content, bytes | bytearray | memoryview):
        return bytes(content)
    raise InputError(f"extract takes a body as bytes or text, not {type(content).__name__}")
