"""Finds the URLs in a message of someone else's format."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

import msgspec

from ...schemas.credentials import hide_credentials
from ...schemas.errors import InputError, MessageError, SettingError
from ...schemas.messages import Lineage, Outcome, Submission
from ...schemas.policy.jobs import job_name
from ...schemas.settings import Settings
from ...streams.admin.sources import parse_start
from ...streams.admin.topics import Topic
from ..admission.admit import admit
from ..admission.salvage import refused_line, salvage
from ..admission.submissions import parse_json
from .paths import FieldPath
from .registry import Registry

_NO_URL = object()


class Reader:
    """Making one checks all of `source.*`, and raises SettingError."""

    def __init__(self, settings: Settings) -> None:
        source = settings.source
        if not source.topics:
            raise SettingError("the bridge stage has nothing to read: set source.topics")
        for name in source.topics:
            if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name):
                raise SettingError(
                    f"source.topics: {name!r} is not a topic's name: letters, digits, . _ or -"
                )
            if name in {topic.of(settings) for topic in Topic}:
                raise SettingError(f"source.topics: {name} is this crawl's own topic, so leave it out")
        parse_start(source.start)
        self._url = FieldPath("source.url_path", source.url_path)
        self._meta: dict[str, FieldPath] = {}
        for field in source.meta:
            named = re.fullmatch(r"([^=\[]+)=(.*)", field)
            name, path = (named[1].strip(), named[2].strip()) if named else (field, field)
            if name in self._meta:
                raise SettingError(f"source.meta: two fields are named {name!r}: write one as name=path")
            self._meta[name] = FieldPath("source.meta", path)
        address = source.schema_registry
        self._registry = Registry(address, settings.kafka.ca_file) if address else None

    def read(self, value: bytes, place: str) -> Iterator[Submission]:
        """Each URL, with a `refusal` if it is of no use. Ids come from `place`, so a redelivery counts once."""
        try:
            urls, meta = self._fields(value)
            lines = [self._line(url, meta) for url in urls]
        except MessageError as error:
            shown = salvage(value.decode(errors="replace")).url
            lines = [refused_line(Submission(url=shown), "bad_line", str(error))]
        for index, line in enumerate(lines):
            line.tidecrawl = Lineage(id=f"{place}-{index}")
            yield line

    def _line(self, url: Any, meta: dict[str, str]) -> Submission:
        line = Submission(url=url.strip() if isinstance(url, str) else "", meta=meta)
        try:
            line.job = job_name(meta.get("job", ""))
        except InputError as error:
            return refused_line(line, "bad_line", f"{error}: check source.meta")
        if not isinstance(url, str):
            found = f"{self._url.text} holds {hide_credentials(str(url))[:100]}, which is not text"
            problem = f"it has no URL at {self._url.text}" if url is _NO_URL else found
            return refused_line(line, "bad_line", f"{problem}: check source.url_path")
        # The gate writes no dead letter for a bad URL that has a lineage, so bad URLs are caught here.
        if isinstance(refusal := admit(line, "", 0), Outcome):
            return refused_line(line, refusal.reason, refusal.detail)
        return line

    def _fields(self, value: bytes) -> tuple[list[Any], dict[str, str]]:
        if value.startswith(b"\0"):
            if self._registry is None:
                raise MessageError("it looks like Avro: set source.schema_registry")
            document = self._registry.decode(value)
        else:
            try:
                text = value.removeprefix(BOM_UTF8).decode().strip()
            except UnicodeDecodeError as error:
                raise MessageError(f"not UTF-8 at byte {error.start}") from None
            if not text:
                raise MessageError("the message is empty")
            if not text.startswith(("{", "[", '"')):
                return [line for line in text.split("\n") if line.strip()], {}
            document = parse_json(text)
        if isinstance(document, str):
            return [document], {}
        found = self._url.find(document)
        urls = [url for each in found for url in (each if isinstance(each, list) else [each])]
        fields = {name: path.find(document) for name, path in self._meta.items()}
        return urls or [_NO_URL], {name: _text(v[0] if len(v) == 1 else v) for name, v in fields.items() if v}


def _text(value: Any) -> str:
    try:
        plain = msgspec.to_builtins(value)  # Avro's times, decimals and bytes become text
        return plain if isinstance(plain, str) else msgspec.json.encode(plain).decode()
    except (TypeError, ValueError, RecursionError) as error:
        raise MessageError(f"a field of source.meta cannot be written as text: {error}") from None
