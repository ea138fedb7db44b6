"""Runs the functions in `extract.analyses` on a page. One that fails loses its own fields and nothing else."""

import asyncio
import logging
import os
import time
from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import msgspec

from ...infra.processes.hooks import Hooks, find
from ...infra.processes.workers import GivenUp
from ...schemas.settings import Settings

MAX_FIELDS = 200
MAX_BYTES = 256 * 1024
_SETTING = "extract.analyses"
_LOG_EVERY = 60.0

log = logging.getLogger(__name__)


class AnalysedPage(msgspec.Struct, kw_only=True):
    """What a function is given. `page.text` and `page["text"]` are the same."""

    url: str
    host: str
    site: str
    fetched_at: datetime
    headers: dict[str, str]
    meta: dict[str, str]
    html: str
    title: str
    text: str
    markdown: str
    page_type: str
    language: str
    date: str
    author: str
    description: str
    canonical_url: str
    encoding: str
    signature: str
    noindex: bool
    fields: dict[str, str] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self.__struct_fields__:
            raise KeyError(name)
        return getattr(self, name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self.__struct_fields__ else default


class Analyses(Hooks):
    """Raises SettingError, when made or entered, if a function cannot be imported."""

    def __init__(self, settings: Settings, workers: int) -> None:
        extract = settings.extract
        self._hooks = [find(_SETTING, name, extract.folder) for name in dict.fromkeys(extract.analyses)]
        super().__init__(_SETTING, self._hooks, deadline=extract.deadline, size=workers)
        self._failures = Counter[str]()
        self._logged: dict[str, float] = {}
        self.version = "".join(f"+{hook.function}-{hook.digest()}" for hook in self._hooks)

    async def fields_of(self, page: AnalysedPage) -> dict[str, str]:
        for hook in self._hooks:
            try:
                page.fields |= await self.run(hook, page, as_fields)
            except GivenUp as error:
                mend = "; extract.deadline sets the limit" if error.reason == "deadline" else ""
                page.fields[f"error:{hook.name}"] = error.detail + mend
                self._log(hook.name, page.url, error.detail + mend)
        return page.fields

    def _log(self, name: str, url: str, fault: str) -> None:
        self._failures[name] += 1
        if time.monotonic() >= self._logged.get(name, -_LOG_EVERY) + _LOG_EVERY:
            self._logged[name] = time.monotonic()
            count = self._failures[name]
            log.warning("the analysis %s failed on %s (%d so far): %s", name, url or "a file", count, fault)


def check_analyses(settings: Settings) -> None:
    """Raises SettingError unless each can be imported. It blocks, so call it outside an event loop."""

    async def start() -> None:
        async with Analyses(settings, workers=1):
            pass

    if settings.extract.analyses:
        asyncio.run(start())


def as_fields(result: object) -> dict[str, str]:
    """Runs in the worker, so that only plain text ever leaves it."""
    if result is None:
        return {}
    if not isinstance(result, Mapping):
        raise TypeError(f"it returned {type(result).__name__}, not a dict")
    if len(result) > MAX_FIELDS:
        raise ValueError(f"it returned {len(result):,} fields, and the most is {MAX_FIELDS}")
    fields = {_text(name): _text(value) for name, value in result.items()}
    if (size := sum(len(f"{name}{value}".encode()) for name, value in fields.items())) > MAX_BYTES:
        raise ValueError(f"it returned {size:,} bytes, and the most is {MAX_BYTES:,}")
    return fields


def _text(value: object) -> str:
    if not isinstance(value, str):
        encoded = msgspec.json.Encoder(enc_hook=_plain, decimal_format="number").encode(value)
        # A date is a JSON string, and is of more use without its quotes.
        value = msgspec.json.decode(encoded) if encoded.startswith(b'"') else encoded.decode()
    assert isinstance(value, str)
    return value.encode(errors="replace").decode()


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return value.tolist()
    if isinstance(value, str | os.PathLike):  # lxml's strings are a subclass
        return str(value)
    raise TypeError(f"it returned a value of type {type(value).__name__}, which JSON cannot hold")
