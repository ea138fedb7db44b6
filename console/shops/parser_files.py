"""Parsers as files: reading and writing them, learning one from saved pages, and trying one on saved pages."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...agents.parse.worker_messages import Body
from ...schemas.bodies import pack
from ...schemas.errors import InputError
from ...schemas.parsers import Layout, Parser, read_parser, site_named
from ...schemas.settings import Settings
from ...schemas.urls import normalise
from ..inputs.saved import json_values, load_whole
from .parser_worker import ParserWorker

_MOST_EXAMPLES = 20


class Applied(NamedTuple):
    file: str
    values: dict[str, Any] | None  # `fields`, and any `records`; None if no layout applies
    error: str = ""  # why the file could not be read


class _Example(NamedTuple):
    page: Body
    value: str
    place: str  # its file and line


def read_parsers(file: str, encoding: str | None = None) -> list[Parser]:
    if not (found := [read_parser(value, file) for _, value in json_values(file, encoding)]):
        raise InputError(f"{file} holds no parser")
    return found


def as_file(parser: Parser) -> bytes:
    """The time is left out, so that an unchanged parser is an unchanged file."""
    document = {name: value for name, value in msgspec.to_builtins(parser).items() if value and name != "at"}
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def learn_parser(
    settings: Settings,
    examples: str,
    *,
    site: str = "",
    encoding: str | None = None,
    tell: Callable[[str], None] = lambda note: None,
) -> tuple[Parser, int]:
    """Returns the parser, and the number of fields that the file of examples names."""
    layout, given = Layout(), _read_examples(settings, examples, encoding)
    with ParserWorker() as worker:
        for name, shown in given.items():
            field, missed = worker.call("taught", name, [(each.page, each.value) for each in shown], [])
            for _, value, place in (shown[at] for at in missed):
                tell(f"{place}: no selector gives {name} = {value!r}. Copy it as the page has it.")
            if field.selectors:
                layout.fields[name] = field
    if not layout.fields:
        raise InputError("none of the values was found in its page, so no parser was written")
    parser = Parser(site=site and site_named(site), layouts=[layout])
    read_parser(msgspec.json.decode(as_file(parser)), examples)  # raises if its file could not be read back
    return parser, len(given)


def apply_parser(
    settings: Settings, parser: Parser, files: Iterable[str], *, url: str = ""
) -> Iterator[Applied]:
    """`url` is where the files come from."""
    url = url and normalise(url)
    with ParserWorker() as worker:
        for file in files:
            try:
                yield Applied(file, worker.call("values", parser, _load(settings, file, url)))
            except InputError as error:
                yield Applied(file, None, str(error))


def _load(settings: Settings, file: str, url: str = "") -> Body:
    return Body(url, "text/html", pack(load_whole(file, settings.fetch.max_bytes)))


def _read_examples(settings: Settings, file: str, encoding: str | None) -> dict[str, list[_Example]]:
    """By the name of their field."""
    examples = defaultdict(list)
    for count, (line, each) in enumerate(json_values(file, encoding), 1):
        place = f"{file}, line {line}"
        match each:
            case {"file": str(path), "fields": dict(fields)}:
                if count > _MOST_EXAMPLES:
                    raise InputError(
                        f"{place}: give at most {_MOST_EXAMPLES} examples; two or three are enough"
                    )
            case _:
                raise InputError(f'{place}: write {{"file": PATH, "fields": {{NAME: TEXT}}}}')
        beside = Path(file).parent / path
        try:
            page = _load(settings, str(beside) if beside.is_file() else path)
        except InputError as error:
            raise InputError(f"{place}: {path}: {error}") from None
        for name, value in fields.items():
            if isinstance(value, list | dict | bool):
                raise InputError(f"{place}: the value of {name} must be text, as the page shows it")
            if text := str("" if value is None else value).strip():
                examples[name].append(_Example(page, text, place))
    if not examples:
        raise InputError(f"{file} has no example with a value")
    return examples
