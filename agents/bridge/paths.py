"""Paths into a decoded message: the part of JSONPath (RFC 9535) with names, indexes and `[*]`."""

import re
from typing import Any

from ...schemas.errors import SettingError

_STEP = re.compile(
    r"""\.(?P<name>[^.\[\]*\s]+)|\[(?P<index>-?\d{1,9})\]|\[(?P<quote>["'])(?P<key>.*?)(?P=quote)\]|\[\*\]|\.\*"""
)


class FieldPath:
    def __init__(self, setting: str, text: str) -> None:
        self.text = text
        self._steps: list[str | int | None] = []  # None is every element
        rest = text[1:] if re.match(r"\$($|[.\[])", text) else text if text.startswith("[") else f".{text}"
        while rest:
            if not (step := _STEP.match(rest)):
                raise SettingError(
                    f"{setting}: {text!r} is not a path such as url, payload.links[*].href or ['page.url']"
                )
            self._steps.append(int(step["index"]) if step["index"] else step["name"] or step["key"])
            rest = rest[step.end() :]

    def find(self, document: Any) -> list[Any]:
        """Every value there, nulls apart."""
        values = [document]
        for step in self._steps:
            values = [child for value in values for child in _children(value, step)]
        return [value for value in values if value is not None]


def _children(value: Any, step: str | int | None) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values()) if step is None else [value.get(step)]
    if isinstance(value, list) and not isinstance(step, str):
        return value if step is None else value[step : step + 1 or None]
    return []
