"""Runs the functions in `parse.functions`, each of which gives one field of one site."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import msgspec

from ...infra.processes.hooks import Hook, Hooks, find
from ...schemas.errors import SettingError
from ...schemas.parsers import site_named
from ...schemas.settings import Settings

SETTING = "parse.functions"
_LONGEST = 20_000


class Ask(NamedTuple):
    url: str


class Answer(msgspec.Struct):
    url: str
    status: int
    text: str

    def json(self) -> Any:
        return json.loads(self.text)


class ProductPage(msgspec.Struct, kw_only=True):
    """What a function is given. With an `answer`, it has no `html`, and its `product` only a `sku`."""

    url: str
    product: dict[str, Any]
    html: str = ""
    answer: Answer | None = None

    def ask(self, url: str) -> Ask:
        return Ask(str(url))


class Functions:
    """Raises SettingError, when made or entered, if one cannot be imported."""

    def __init__(self, settings: Settings) -> None:
        self.by_site: dict[str, dict[str, Hook]] = defaultdict(dict)
        for entry in settings.parse.functions:
            if not (parts := re.fullmatch(r"\s*([^/=\s]+)/([^=]+?)\s*=\s*(.+)", entry)):
                raise SettingError(f"{SETTING}: write {entry!r} as SITE/FIELD=module:function")
            self.by_site[site_named(parts[1])][parts[2]] = find(SETTING, parts[3], settings.extract.folder)
        hooks = list({hook: None for each in self.by_site.values() for hook in each.values()})
        self._pool = Hooks(SETTING, hooks, deadline=settings.extract.deadline, size=1) if hooks else None
        self.version = _version(hooks)
        self.version_by_site = {site: _version(fields.values()) for site, fields in self.by_site.items()}

    async def __aenter__(self) -> Self:
        if self._pool:
            await self._pool.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._pool:
            await self._pool.__aexit__()

    async def run(self, hook: Hook, page: ProductPage) -> Ask | str | list[str]:
        """Raises GivenUp."""
        assert self._pool
        result: Ask | str | list[str] = await self._pool.run(hook, page, as_value)
        return result


def _version(hooks: Iterable[Hook]) -> str:
    return "".join(f"+{hook.function}-{hook.digest()}" for hook in dict.fromkeys(hooks))


def as_value(result: object) -> Ask | str | list[str]:
    """Runs in the worker, so that only plain text ever leaves it."""
    if isinstance(result, Ask):
        return result
    if isinstance(result, list | tuple):
        return [_text(each) for each in result[:200]]
    return _text(result)


def _text(value: object) -> str:
    text = "" if value is None else json.dumps(value) if isinstance(value, bool | dict) else str(value)
    if len(text) > _LONGEST:
        raise ValueError(f"it returned {len(text):,} characters, and the most is {_LONGEST:,}")
    return text.encode(errors="replace").decode()
