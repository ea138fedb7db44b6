"""Paths into a decoded message: JSONPath (RFC 9535), where `$.` is optional and a name may hold `-` or `@`."""

import json
import re
from typing import Any

import jsonpath

from ...schemas.errors import SettingError

_STEP = re.compile(r"""\[(?:"[^"]*"|'[^']*'|[^\]])*+\]|\.([^.\[\]*\s]+)""")


class FieldPath:
    def __init__(self, setting: str, text: str) -> None:
        self.text = text
        steps = text[1:] if re.match(r"\$($|[.\[])", text) else text if text.startswith("[") else f".{text}"
        quoted = _STEP.sub(lambda step: json.dumps([step[1]]) if step[1] else step[0], steps)
        try:
            self._path = jsonpath.compile(f"${quoted}", strict=True)
        except jsonpath.JSONPathError:
            raise SettingError(
                f"{setting}: {text!r} is not a path such as url, payload.links[*].href or ['page.url']"
            ) from None

    def find(self, document: Any) -> list[Any]:
        """Every value at the path, except nulls."""
        return [value for value in self._path.findall(document) if value is not None]
