"""`parser`: learns and tries parsers on saved pages, and manages those of a crawl."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from ....schemas.errors import InputError, TidecrawlError
from ....schemas.parsers import Layout, Parser, read_parser, site_named
from ....schemas.settings import Settings
from ..options import with_settings
from ..printing import one_line, print_bytes, print_json, print_lines, table

if TYPE_CHECKING:
    from ....agents.parse.worker_messages import Body

parser = typer.Typer(no_args_is_help=True, help="Learn, try, publish and export site parsers.")

Site = Annotated[str, typer.Argument(metavar="SITE")]
_MOST_EXAMPLES = 20


def _body(file: str, settings: Settings, url: str = "") -> "Body":
    from ....agents.parse.worker_messages import Body
    from ....schemas.bodies import pack
    from ...inputs.saved import load_page

    if len(data := load_page(file, settings.fetch.max_bytes)) > settings.fetch.max_bytes:
        raise InputError("it is larger than fetch.max_bytes")
    return Body(url, "text/html", pack(data))


def _parsers_in(file: str) -> list[Parser]:
    from ...inputs.saved import json_values

    if not (found := [read_parser(value, file) for _, value in json_values(file)]):
        raise InputError(f"{file} holds no parser")
    return found


def _examples(file: str, settings: Settings) -> dict[str, list[tuple["Body", str, str]]]:
    """By field: the page, the value, and where it was given."""
    from ...inputs.saved import json_values

    examples = defaultdict(list)
    for count, (line, each) in enumerate(json_values(file), 1):
        place = f"{file}, line {line}"
        if not (
            isinstance(each, dict)
            and isinstance(each.get("file"), str)
            and isinstance(each.get("fields"), dict)
        ):
            raise InputError(f'{place}: write {{"file": PATH, "fields": {{NAME: TEXT}}}}')
        if count > _MOST_EXAMPLES:
            raise InputError(f"{place}: give at most {_MOST_EXAMPLES} examples; two or three are enough")
        beside = Path(file).parent / each["file"]
        try:
            body = _body(str(beside) if beside.is_file() else each["file"], settings)
        except InputError as error:
            raise InputError(f"{place}: {each['file']}: {error}") from None
        for name, value in each["fields"].items():
            if isinstance(value, list | dict | bool):
                raise InputError(f"{place}: the value of {name} must be text, as the page shows it")
            if text := str("" if value is None else value).strip():
                examples[name].append((body, text, place))
    if not examples:
        raise InputError(f"{file} has no example with a value")
    return examples


@parser.command()
@with_settings
def learn(
    settings: Settings,
    examples: Annotated[
        str, typer.Argument(metavar="EXAMPLES", help='JSON lines: {"file": PATH, "fields": {NAME: TEXT}}.')
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the parser.")],
    site: Annotated[str, typer.Option(metavar="SITE", help="The site that it is for.")] = "",
) -> None:
    """Write a parser from two or three saved pages and the values that they show. It needs no services."""
    from ...exporting import save
    from ...runtime.services import say
    from ...shops.parser_worker import ParserWorker
    from ...shops.publishing import as_file

    layout, given = Layout(), _examples(examples, settings)
    with ParserWorker() as bench:
        for name, each in given.items():
            field, missed = bench.call("taught", name, [(body, value) for body, value, _ in each], [])
            for _, value, place in (each[at] for at in missed):
                say(one_line(f"{place}: no selector gives {name} = {value!r}. Copy it as the page has it."))
            if field.selectors:
                layout.fields[name] = field
    if not layout.fields:
        raise InputError("none of the values was found in its page, so no parser was written")
    document = as_file(Parser(site=site and site_named(site), layouts=[layout]))
    read_parser(msgspec.json.decode(document), examples)
    save([document], out, compress=False)
    say(one_line(f"Wrote {out}, with {len(layout.fields)} of {len(given)} fields."))


@parser.command()
@with_settings
def apply(
    settings: Settings,
    file: Annotated[str, typer.Argument(metavar="PARSER")],
    pages: Annotated[list[str], typer.Argument(metavar="FILE...", help="HTML files, or .gz of them.")],
    url: Annotated[str, typer.Option("--url", metavar="URL", help="Where the files come from.")] = "",
) -> None:
    """Apply a parser to saved pages: a JSON line for each. It needs no services."""
    from ....schemas.urls import normalise
    from ...shops.parser_worker import ParserWorker

    chosen, url, unread = _parsers_in(file)[0], url and normalise(url), 0
    with ParserWorker() as bench:
        for page in pages:
            try:
                result = bench.call("values", chosen, _body(page, settings, url))
            except InputError as error:
                result, unread = {"fields": {}, "error": str(error)}, unread + 1
            name = page.encode(errors="replace").decode()
            print_json({"file": name} | (result or {"fields": {}, "error": "no layout applies to it"}))
    if unread:
        raise InputError(f"{unread:,} of {len(pages):,} files could not be read; their lines say why")


@contextmanager
def _in_force(settings: Settings, *, create: bool = False) -> Iterator[tuple[Settings, dict[str, Parser]]]:
    from ....streams.io.control import Control
    from ...runtime.services import connected

    with connected(settings, create=create) as services:
        yield services.settings, Control(services.settings).load().parsers


def _publish(settings: Settings, new: Parser, current: Parser | None) -> None:
    from ...shops.publishing import publish, same

    if same(new, current):
        print_lines([f"{new.site} is unchanged."])
    else:
        version = publish(settings, new, current).version
        print_lines(
            [
                f"{new.site} is at version {version}. For its cached pages: tidecrawl replay parse --site {new.site}"
            ]
        )


@parser.command("import")
@with_settings
def import_parsers(
    settings: Settings, files: Annotated[list[str], typer.Argument(metavar="FILE...")]
) -> None:
    """Publish parsers from files: all of them, or none. They are in force within seconds."""
    from ...shops.publishing import checked

    found: dict[str, Parser] = {}
    for file in files:
        for each in _parsers_in(file):
            try:
                each = checked(each)
            except InputError as error:
                raise InputError(f"{file}: {error}") from None
            if found.setdefault(each.site, each) is not each:
                raise InputError(f"{file}: a second parser for {each.site}. Give one parser several layouts")
    with _in_force(settings, create=True) as (live, current):
        for site, each in found.items():
            _publish(live, each, current.get(site))


@parser.command("export")
@with_settings
def export_parsers(
    settings: Settings,
    site: Annotated[str, typer.Argument(metavar="[SITE]", show_default=False)] = "",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A file for each site, instead of stdout.")
    ] = None,
) -> None:
    """Write the parsers in force, as `parser import` reads them."""
    from ...exporting import save
    from ...shops.publishing import as_file

    with _in_force(settings) as (_, current):
        chosen = [_of(current, site)] if site else [current[name] for name in sorted(current)]
    for each in chosen:
        if out:
            with suppress(OSError):  # saving says what is wrong
                out.mkdir(parents=True, exist_ok=True)
            save([as_file(each)], out / f"{site_named(each.site)}.json", compress=False)
        else:
            print_bytes([as_file(each)])


def _of(current: dict[str, Parser], site: str) -> Parser:
    if (name := site_named(site)) not in current:
        raise InputError(f"{name} has no parser: `tidecrawl parser list` shows those that do")
    return current[name]


def _versions(settings: Settings, live: Settings, site: str) -> list[Parser]:
    from ....infra.store import NoCrawlError, open_store
    from ...shops.publishing import history

    with ExitStack() as stack:
        store = None
        with suppress(NoCrawlError):
            store = stack.enter_context(open_store(settings))
        return history(live, store, site)


def _row(each: Parser) -> list[str]:
    fields = ", ".join(dict.fromkeys(name for _, name, _ in each.all_fields()))
    return [each.site, str(each.version), f"{each.at:%Y-%m-%d %H:%M}" if each.at else "", fields, each.note]


@parser.command("list")
@with_settings
def list_parsers(
    settings: Settings, site: Annotated[str, typer.Argument(metavar="[SITE]", show_default=False)] = ""
) -> None:
    """List the parsers in force, or one site's versions."""
    with _in_force(settings) as (live, current):
        found = (
            _versions(settings, live, site_named(site))
            if site
            else [current[name] for name in sorted(current)]
        )
    print_lines(table([["site", "version", "UTC", "fields", "note"], *map(_row, found)]))


@parser.command()
@with_settings
def rollback(
    settings: Settings,
    site: Site,
    version: Annotated[int | None, typer.Argument(metavar="[VERSION]", show_default=False)] = None,
) -> None:
    """Publish an earlier version again, by default the last but one."""
    from ...shops.publishing import rolled_back

    with _in_force(settings) as (live, current):
        now = _of(current, site)
        _publish(live, rolled_back(_versions(settings, live, now.site), version), now)


@parser.command()
@with_settings
def remove(settings: Settings, site: Site) -> None:
    """Leave a site to the automatic reading, and stop refreshing it. It can be rolled back."""
    with _in_force(settings) as (live, current):
        now = _of(current, site)
        _publish(live, Parser(site=now.site, note="removed"), now)


@parser.command()
@with_settings
def check(settings: Settings) -> None:
    """List the fields that seem broken, and those that wait for an engineer. Status 1 if any is broken."""
    from ....infra.store import open_store
    from ....infra.store.tables import shops

    with _in_force(settings) as (_, current), open_store(settings) as store:
        fields: list[tuple[str, Any]] = [
            (site, each) for site, all in shops.health(store, current).items() for each in all
        ]
    for site, each in current.items():
        asked = ((name, field.request) for _, name, field in each.all_fields() if field.request is not None)
        print_lines(f"{site}  {name}  is asked of an engineer: {note}" for name, note in asked)
    if broken := [
        f"{site}  {each.name}  seems broken: {each.trouble}" for site, each in fields if each.trouble
    ]:
        print_lines(broken)
        raise TidecrawlError("some fields seem broken; the console's Shops page proposes mends")
